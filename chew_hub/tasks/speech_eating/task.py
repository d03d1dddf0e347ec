"""The speech-eating task's measures, report and recipes."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from transformers import AutoConfig

from chew_hub.measures import (
    CHEW_COUNT,
    CHEWING_RATE,
    CHEWING_TIME,
    Measure,
    Row,
    counted,
    duration,
    labelled,
    ratio_of,
    summed,
    time_under,
    total,
)
from chew_hub.models import EventHeadConfig
from chew_hub.pipelines.base import RecordingPipeline
from chew_hub.readers.studies.shizuoka import TEST_PEOPLE
from chew_hub.recording import Recording
from chew_hub.result import CHEW, SPEECH, SWALLOW, Result, Stretch
from chew_hub.task import Demo, Task
from chew_hub.tasks.speech_eating.pipeline import SpeechEatingPipeline

_PER_SWALLOW = ratio_of("chew_count", "swallow_count")


def _where_earned(rows: Sequence[Row], column: str) -> Row:
    """A recording that has swallows but no ratio comes from a checkpoint that has not earned one."""
    return _PER_SWALLOW([row for row in rows if row[column] is not None or not row["swallow_count"]], column)


class SpeechEating(Task):
    """Words, chews and swallows from one microphone."""

    name, pipeline_class = "speech-eating", SpeechEatingPipeline
    builders: ClassVar = {"study": "audio", "simulated": "simulated-audio"}
    paper_test_people = TEST_PEOPLE
    own_measures = (
        CHEWING_TIME,
        CHEW_COUNT,
        CHEWING_RATE,
        total(
            "swallow_count",
            "swallows",
            "Swallows heard.",
            "Swallows",
            lambda result: labelled(result["events"], SWALLOW),
            SWALLOW,
        ),
        Measure(
            "chews_per_swallow",
            "ratio",
            "`chew_count` / `swallow_count`. `None` unless the model was fine-tuned on labelled swallows, "
            "or the marks were corrected.",
            "Chews per swallow",
            _where_earned,
            of_day=_PER_SWALLOW,
            needs=(CHEW, SWALLOW),
        ),
        time_under(SPEECH, "Time talking, with pauses under 0.3 s. Anyone's voice counts.", "Talking", True),
        Measure(
            "event_counts",
            "count",
            "Events of each label.",
            "",
            summed,
            lambda r: r["events"],
            ("events_{}",),
        ),
    )

    def recipes(self) -> Mapping[str, Any]:
        from chew_hub.tasks.speech_eating.bundled_ctc_recipe import BundledJointCtc
        from chew_hub.tasks.speech_eating.bundled_recipe import BundledSpeechEating
        from chew_hub.tasks.speech_eating.head_recipe import HeadRecipe
        from chew_hub.tasks.speech_eating.paper_recipe import JointCtcRecipe

        return {
            "head": HeadRecipe,
            "paper": JointCtcRecipe,
            "bundled": BundledSpeechEating,
            "bundled-ctc": BundledJointCtc,
        }

    def fine_tuning(self, checkpoint: str) -> Any:
        recipes = self.recipes()
        if isinstance(AutoConfig.from_pretrained(checkpoint), EventHeadConfig):
            return recipes["head"](start=checkpoint, recogniser="own")
        return recipes["paper"](start=checkpoint)

    def demo(self, pipe: RecordingPipeline, seed: int) -> Demo:
        from chew_hub.tasks.speech_eating.demo import demo

        return demo(pipe, seed)

    def answer(self, result: Result) -> str:
        *others, last = (counted(count, label) for label, count in result["summary"]["event_counts"].items())
        talking = duration(result["summary"]["speech_s"])
        return f"{', '.join(others)}{' and ' * bool(others)}{last}, with {talking} of talking"

    def figures(self, result: Result, recording: Recording | None, timezone: str | None) -> dict[str, Any]:
        from chew_hub.report import plot_transcript

        heading = f"The first {'words, ' * ('text' in result)}chews and swallows"
        return {heading: plot_transcript(result, recording, timezone)} if result["events"] else {}

    def transcript_heading(self, result: Result) -> str:
        return "Transcript" if "text" in result else "Chews and swallows (speech was not transcribed)"

    def marks(self, result: Result) -> Sequence[Stretch]:
        return labelled(result["events"], SWALLOW)
