"""How the speech-eating recipes answer cross-validation."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import datasets
import numpy as np

from chew_hub.decoding.frames import RATE
from chew_hub.metrics.cer import CharacterErrorRate
from chew_hub.metrics.event_f1 import EventF1
from chew_hub.metrics.events import metronome
from chew_hub.result import CHEW, CHEW_PLACES, SPEECH, SWALLOW
from chew_hub.simulation.clips import Clip
from chew_hub.task import pipeline_for
from chew_hub.training.fitting import column
from chew_hub.training.speech.corpus import LABELLERS, Corpus
from chew_hub.training.studies import describe_study
from chew_hub.training.study_recipe import Outcome, StudyRecipe


def reference_of(clip: Clip) -> dict[str, Any]:
    """`events` is None where their times are not known."""
    events = [interval._asdict() for interval in clip.intervals if interval.label != SPEECH]
    return {"text": clip.text, "events": events if clip.is_timed else None, "duration_s": clip.duration_s}


def hear_clips(pipe: Any, clips: Iterable[Clip], **options: Any) -> Outcome:
    """Each clip's truth, and what the pipeline finds in it with `options`."""
    truth, predicted = [], []
    for clip in clips:
        result = pipe(clip.samples, sampling_rate=RATE, transcribe=bool(clip.text), **options)
        truth.append(reference_of(clip))
        predicted.append(
            {"text": result.get("text", ""), "events": [e for e in result["events"] if "text" not in e]}
        )
    return truth, predicted


class SpeechRecipe(StudyRecipe):
    """A recipe that is scored by event F1 and character error rate."""

    guess_name = "metronome"

    @staticmethod
    def describe(study: datasets.Dataset) -> str:
        untimed = np.array([not own for own in study.with_format(None)["intervals"]])
        is_model_labelled = np.isin(column(study, "label")[untimed], list(LABELLERS)).any()
        return describe_study(study, "sound") + ", with model-labelled event times" * bool(is_model_labelled)

    def predict(self, model: Any, extractor: Any, study: datasets.Dataset) -> Outcome:
        # A label that training never met is scored as missed, and is no reason to stop.
        named = {interval["label"] for own in study.with_format(None)["intervals"] for interval in own}
        named |= {word for label in study.unique("label") for word in (label or "").split()}
        kept = {*model.config.labels, CHEW, SWALLOW, *(named - set(CHEW_PLACES))}
        return hear_clips(
            pipeline_for(model, extractor), Corpus.of(study, extractor, kept).clips, **self.decoding()
        )

    def decoding(self) -> dict[str, Any]:
        return {}

    def score(self, truth: list[Any], predicted: list[Any]) -> dict[str, Any]:
        pairs = list(zip(truth, predicted, strict=True))
        timed = [(true["events"], found["events"]) for true, found in pairs if true["events"] is not None]
        said = [(true["text"].casefold(), found["text"].casefold()) for true, found in pairs if true["text"]]
        scores: dict[str, Any] = {}
        for metric, own, nothing in ((EventF1, timed, []), (CharacterErrorRate, said, "")):
            references, predictions = zip(*(own or [(nothing, nothing)]), strict=True)
            scores |= metric().compute(references=list(references), predictions=list(predictions))
        return scores

    def guess(self, seen: list[Any], truth: list[Any]) -> list[Any]:
        """The commonest event at its typical pace, all the time, and no words."""
        events = [true["events"] for true in seen if len(true["events"] or ()) > 1]
        if not events:
            return [{"text": "", "events": []}] * len(truth)
        label = Counter(event["label"] for own in events for event in own).most_common(1)[0][0]
        period_s = max(
            0.1, np.median(np.concatenate([np.diff([event["start"] for event in own]) for own in events]))
        )
        return [{"text": "", "events": metronome(true["duration_s"], period_s, label)} for true in truth]
