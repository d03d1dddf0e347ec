"""The oco-chewing task's measures, report and recipes."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from chew_hub.marks import labelled_runs, marks_in
from chew_hub.measures import (
    CHEW_COUNT,
    CHEWING_RATE,
    CHEWING_TIME,
    LABEL_TIMES,
    SECONDS,
    Measure,
    counted,
    duration,
    labelled,
    total,
)
from chew_hub.pipelines.base import RecordingPipeline
from chew_hub.recording import Recording
from chew_hub.result import MEAL, MISSING, Result, Stretch
from chew_hub.task import Demo, Task
from chew_hub.tasks.oco_chewing.pipeline import OcoChewingPipeline


def _seen_of_meals(result: Result) -> list[Stretch]:
    marks = (mark for mark in marks_in(result) if mark.label in (MEAL, MISSING))
    return labelled(labelled_runs(marks, result["summary"]["duration_s"]), MEAL)


class OcoChewing(Task):
    """Chews and meals from smart glasses."""

    name, pipeline_class = "oco-chewing", OcoChewingPipeline
    builders: ClassVar = {"study": "ocosense", "simulated": "simulated-ocosense"}
    own_measures = (
        total("eating_s", SECONDS, "Time in meals, with their pauses.", "Eating", _seen_of_meals, MEAL),
        CHEWING_TIME,
        CHEW_COUNT,
        CHEWING_RATE,
        Measure("dominant_rate_hz", "chews/s", "Of a meal: its rhythm, which missed chews do not lower."),
        Measure("bout_count", "count", "Of a meal: its unbroken runs of chewing."),
        LABEL_TIMES,
    )

    def recipes(self) -> Mapping[str, Any]:
        from chew_hub.tasks.oco_chewing.bundled_recipe import BundledOcoChewing
        from chew_hub.tasks.oco_chewing.paper_recipe import OcoRecipe

        return {"paper": OcoRecipe, "bundled": BundledOcoChewing}

    def demo(self, pipe: RecordingPipeline, seed: int) -> Demo:
        from chew_hub.tasks.oco_chewing.demo import demo

        return demo(pipe, seed)

    def answer(self, result: Result) -> str:
        summary, count = result["summary"], len(result["segments"])
        meals = f"{counted(count, 'meal')} lasting {duration(summary['eating_s'])}" if count else "No meal"
        chews, rate = summary["chew_count"], summary["chewing_rate_hz"]
        if not (chews or summary["chewing_s"]):
            return f"{meals} and no chewing was found"
        return f"{meals}, and {counted(chews, 'chew')}" + (f" at {rate:.2f} a second" if rate else "")

    def figures(self, result: Result, recording: Recording | None, timezone: str | None) -> dict[str, Any]:
        from chew_hub.report import plot_chewing_rate

        return {"Chewing rate": plot_chewing_rate(result, recording, timezone)} if result["events"] else {}

    def marks(self, result: Result) -> Sequence[Stretch]:
        return result["segments"]

    def meals(self, result: Result) -> Sequence[Stretch]:
        return result["segments"]
