"""The speech-and-eating paper's event F1, as an `evaluate` module."""

from collections.abc import Iterable, Sequence
from typing import Any

import datasets
import evaluate
from datasets import List, Value

from chew_hub.metrics.events import Event, EventCounts
from chew_hub.metrics.offline import OfflineMetric


def _bare(recordings: Iterable[Iterable[Event]]) -> list[list[Event]]:
    return [
        [{key: e[key] for key in ("start", "end", "label")} for e in own if "text" not in e]
        for own in recordings
    ]


class EventF1(OfflineMetric):
    """`EventF1().compute(predictions=[...], references=[...])`, with a list of events for each recording.

    A pipeline's `events` can be passed as they are; words are left out.
    """

    def _info(self) -> evaluate.MetricInfo:
        events = List({"start": Value("float64"), "end": Value("float64"), "label": Value("string")})
        return evaluate.MetricInfo(
            description="F1 of each label, their mean, F1 regardless of label, and the median timing error.",
            citation="",
            features=datasets.Features(predictions=events, references=events),
        )

    def add_batch(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> None:
        """Adds the events of some recordings."""
        super().add_batch(predictions=_bare(predictions), references=_bare(references), **kwargs)

    def _compute(
        self, *, predictions: Sequence[Sequence[Event]], references: Sequence[Sequence[Event]]
    ) -> dict[str, Any]:
        recordings = zip(predictions, references, strict=True)
        return EventCounts.joined(EventCounts.of(*recording) for recording in recordings).scores()
