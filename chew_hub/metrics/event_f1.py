"""The speech-and-eating paper's event F1, as an `evaluate` module."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import datasets
import evaluate
import numpy as np
from datasets import List, Value

from chew_hub.metrics.offline import OfflineMetric

# Seconds by which a labelled interval is widened. Any other event is allowed what a chew is.
ALLOWANCES_S = {"chew": 0.05, "swallow": 0.01}
NO_EVENT = "none"
Event = Mapping[str, Any]


def match_events(predicted: Sequence[Event], labelled: Sequence[Event]) -> list[tuple[int, int]]:
    """As many one-to-one pairs of overlapping events as there can be, as (predicted, labelled) indices."""
    spans = [
        [
            (event["start"] - allowance(event), event["end"] + allowance(event), index)
            for index, event in enumerate(events)
        ]
        for events, allowance in (
            (predicted, lambda event: 0.0),
            (labelled, lambda event: ALLOWANCES_S.get(event["label"], ALLOWANCES_S["chew"])),
        )
    ]
    # Whichever interval ends first takes the open interval of the other side that ends soonest.
    moments = sorted(
        (time, is_end, side, span[1], span[2])
        for side, own in enumerate(spans)
        for span in own
        for is_end, time in enumerate((span[0] - 1e-9, span[1]))
    )
    waiting: list[dict[int, float]] = [{}, {}]
    pairs = []
    for _, is_end, side, end, index in moments:
        others = waiting[1 - side]
        if not is_end:
            waiting[side][index] = end
        elif waiting[side].pop(index, None) is not None and others:
            others.pop(partner := min(others, key=others.__getitem__))
            pairs.append((partner, index) if side else (index, partner))
    return pairs


def metronome(duration_s: float, period_s: float, label: str) -> list[dict[str, Any]]:
    """The baseline that does not listen."""
    return [
        {"start": t, "end": t, "label": label} for t in np.arange(period_s / 2, duration_s, period_s).tolist()
    ]


def _middle(event: Event) -> float:
    return (event["start"] + event["end"]) / 2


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
        found, wanted, hits = Counter[str](), Counter[str](), Counter[str]()
        confusion: dict[str, Counter[str]] = defaultdict(Counter)
        errors_s = []
        for predicted, labelled in zip(predictions, references, strict=True):
            found.update(event["label"] for event in predicted)
            wanted.update(event["label"] for event in labelled)
            for label in {event["label"] for event in labelled}:
                hits[label] += len(
                    match_events(*([e for e in own if e["label"] == label] for own in (predicted, labelled)))
                )
            pairs = match_events(predicted, labelled)
            errors_s += [abs(_middle(predicted[guess]) - _middle(labelled[truth])) for guess, truth in pairs]
            named = {truth: predicted[guess]["label"] for guess, truth in pairs}
            for index, event in enumerate(labelled):
                confusion[event["label"]][named.get(index, NO_EVENT)] += 1
            confusion[NO_EVENT].update(
                Counter(event["label"] for event in predicted) - Counter(named.values())
            )
        labels = sorted(wanted)
        f1 = {label: 2 * hits[label] / (found[label] + wanted[label]) for label in labels}
        columns = [*sorted({*found, *wanted}), NO_EVENT]
        return {
            "macro_f1": float(np.mean(list(f1.values()))) if f1 else None,
            "precision": {label: hits[label] / max(1, found[label]) for label in labels},
            "recall": {label: hits[label] / wanted[label] for label in labels},
            "f1": f1,
            "any_label_f1": 2 * len(errors_s) / (found.total() + wanted.total()) if wanted else None,
            "timing_error_s": float(np.median(errors_s)) if errors_s else None,
            "confusion": {
                row: {name: confusion[row][name] for name in columns} for row in [*labels, NO_EVENT]
            },
        }
