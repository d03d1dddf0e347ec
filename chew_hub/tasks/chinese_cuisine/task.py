"""The chinese-cuisine task's measures, report and recipes."""

from collections.abc import Mapping
from typing import Any, ClassVar

from chew_hub.measures import SECONDS, Measure, duration, runs_in, summed, total
from chew_hub.pipelines.base import RecordingPipeline
from chew_hub.recording import Recording
from chew_hub.result import Result
from chew_hub.task import Demo, Task
from chew_hub.tasks.chinese_cuisine.pipeline import ChineseCuisinePipeline


class ChineseCuisine(Task):
    """Foods from a watch and glasses, after CuisineSense."""

    name, pipeline_class = "chinese-cuisine", ChineseCuisinePipeline
    builders: ClassVar = {"study": "watch", "simulated": "simulated-cuisinesense", "download": "cuisinesense"}
    own_measures = (
        total(
            "eating_s",
            SECONDS,
            "Time under any food label that is not a drink.",
            "Eating",
            lambda result: [dish for dish in result["segments"] if not dish["is_drink"]],
        ),
        total(
            "drinking_s",
            SECONDS,
            "Time under a label in the config's `drinks`: drink, milk tea, tea, water or coffee.",
            "Drinking",
            lambda result: [dish for dish in result["segments"] if dish["is_drink"]],
        ),
        Measure("foods", SECONDS, "Time under each label found.", "", summed, runs_in, ("food_{}_s",)),
    )

    def recipes(self) -> Mapping[str, Any]:
        from chew_hub.tasks.chinese_cuisine.paper_recipe import CuisineSenseRecipe
        from chew_hub.tasks.chinese_cuisine.wrist_recipe import WristRecipe

        return {"wrist": WristRecipe, "paper": CuisineSenseRecipe}

    def demo(self, pipe: RecordingPipeline, seed: int) -> Demo:
        from chew_hub.tasks.chinese_cuisine.demo import demo

        return demo(pipe, seed)

    def answer(self, result: Result) -> str:
        if not (foods := result["summary"]["foods"]):
            return "No eating or drinking was found"
        eating, drinking = (duration(result["summary"][key]) for key in ("eating_s", "drinking_s"))
        return f"{eating} of eating and {drinking} of drinking; the longest was {max(foods, key=foods.get)}"

    def figures(self, result: Result, recording: Recording | None, timezone: str | None) -> dict[str, Any]:
        from chew_hub.report import plot_foods

        return (
            {"Foods through the day": plot_foods(result, recording, timezone)} if result["segments"] else {}
        )
