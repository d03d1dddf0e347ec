"""The chinese-cuisine task's measures, report and recipes."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from transformers import AutoConfig

from chew_hub.marks import runs_in
from chew_hub.measures import ROWS, RUNS, SECONDS, Measure, Row, counted, duration, summed, total
from chew_hub.models import BiteNetConfig
from chew_hub.pipelines.base import RecordingPipeline
from chew_hub.recording import Recording
from chew_hub.result import BITE, Result, Stretch, ratio
from chew_hub.task import Demo, Task
from chew_hub.tasks.chinese_cuisine.pipeline import ChineseCuisinePipeline


def _bites_per_min(rows: Sequence[Row], column: str) -> Row:
    """Over the recordings whose bites were counted."""
    known = [row for row in rows if row["bite_count"] is not None]
    minutes = sum(row["eating_s"] + row["drinking_s"] for row in known) / 60
    return {column: ratio(sum(row["bite_count"] for row in known), minutes)}


class ChineseCuisine(Task):
    """Eating, bites and foods from a wrist, after CuisineSense."""

    name, pipeline_class = "chinese-cuisine", ChineseCuisinePipeline
    builders: ClassVar = {"study": "watch", "simulated": "simulated-cuisinesense", "download": "cuisinesense"}
    own_measures = (
        total(
            "eating_s",
            SECONDS,
            "Time under any food label that is not a drink.",
            "Eating",
            lambda result: [dish for dish in result["segments"] if not dish["is_drink"]],
            RUNS,
        ),
        total(
            "drinking_s",
            SECONDS,
            "Time under a label in the config's `drinks`: drink, milk tea, tea, water or coffee.",
            "Drinking",
            lambda result: [dish for dish in result["segments"] if dish["is_drink"]],
            RUNS,
        ),
        total(
            "bite_count",
            "bites",
            "One for each carry of food or drink to the mouth. None if the checkpoint finds no bites.",
            "Bites",
            lambda result: result["events"],
            BITE,
        ),
        Measure(
            "bites_per_min",
            "bites/min",
            "Eating speed: bites, divided by the time eating or drinking.",
            "Bites a minute",
            _bites_per_min,
            is_headline=True,
            needs=(BITE, RUNS),
        ),
        Measure("foods", SECONDS, "Time under each label found.", "", summed, runs_in, ("food_{}_s",)),
        Measure(
            "meals",
            ROWS,
            "Segments within 5 minutes of one another, each with its `start`, `end`, `eating_s`, "
            "`drinking_s`, `bite_count` and `bites_per_min`. In other tables than meals.csv, their count.",
            "Meals",
            summed,
            lambda result: result["summary"]["meals"],
        ),
    )

    def recipes(self) -> Mapping[str, Any]:
        from chew_hub.tasks.chinese_cuisine.bundled_recipe import BundledCuisine
        from chew_hub.tasks.chinese_cuisine.paper_recipe import CuisineSenseRecipe
        from chew_hub.tasks.chinese_cuisine.wrist_recipe import WristRecipe

        return {"wrist": WristRecipe, "paper": CuisineSenseRecipe, "bundled": BundledCuisine}

    def fine_tuning(self, checkpoint: str) -> Any:
        from chew_hub.tasks.chinese_cuisine.wrist_recipe import BiteNetFineTuning

        is_bite_net = isinstance(AutoConfig.from_pretrained(checkpoint), BiteNetConfig)
        return BiteNetFineTuning(checkpoint) if is_bite_net else None

    def demo(self, pipe: RecordingPipeline, seed: int) -> Demo:
        from chew_hub.tasks.chinese_cuisine.demo import demo

        return demo(pipe, seed)

    def answer(self, result: Result) -> str:
        summary = result["summary"]
        if not (foods := summary["foods"]):
            bites = summary["bite_count"]
            return counted(bites, "bite") if bites else "No eating or drinking was found"
        eating, drinking = (duration(summary[key]) for key in ("eating_s", "drinking_s"))
        times = f"{eating} of eating and {drinking} of drinking"
        if count := summary["bite_count"]:
            times += f", in {counted(count, 'bite')} at {summary['bites_per_min']:.1f} a minute"
        return f"{times}; the longest was {max(foods, key=foods.get)}"

    def figures(self, result: Result, recording: Recording | None, timezone: str | None) -> dict[str, Any]:
        from chew_hub.report import plot_foods

        return (
            {"Foods through the day": plot_foods(result, recording, timezone)} if result["segments"] else {}
        )

    def marks(self, result: Result) -> Sequence[Stretch]:
        return result["events"]

    def meals(self, result: Result) -> Sequence[Mapping[str, Any]]:
        return result["summary"]["meals"]
