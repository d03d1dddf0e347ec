"""Matching found events to labelled ones."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from chew_hub.metrics.counts import confusion, label_scores
from chew_hub.result import middle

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


@dataclass
class EventCounts:
    """What event scores are made from, over any number of recordings. `pairs` count (labelled, found)."""

    found: Counter[str] = field(default_factory=Counter)
    wanted: Counter[str] = field(default_factory=Counter)
    hits: Counter[str] = field(default_factory=Counter)
    pairs: Counter[tuple[str, str]] = field(default_factory=Counter)
    errors_s: list[float] = field(default_factory=list)

    @classmethod
    def of(cls, predicted: Sequence[Event], labelled: Sequence[Event]) -> "EventCounts":
        """Of one recording."""
        counts = cls(Counter(e["label"] for e in predicted), Counter(e["label"] for e in labelled))
        pairs, is_one_kind = match_events(predicted, labelled), len(counts.found + counts.wanted) == 1
        for label in counts.wanted:
            own = ([event for event in side if event["label"] == label] for side in (predicted, labelled))
            counts.hits[label] = len(pairs if is_one_kind else match_events(*own))
        counts.errors_s = [abs(middle(predicted[guess]) - middle(labelled[truth])) for guess, truth in pairs]
        named = {truth: predicted[guess]["label"] for guess, truth in pairs}
        counts.pairs.update((e["label"], named.get(index, NO_EVENT)) for index, e in enumerate(labelled))
        counts.pairs.update(
            {(NO_EVENT, name): n for name, n in (counts.found - Counter(named.values())).items()}
        )
        return counts

    @classmethod
    def joined(cls, parts: Iterable["EventCounts"]) -> "EventCounts":
        """Of several."""
        whole = cls()
        for part in parts:
            whole.found += part.found
            whole.wanted += part.wanted
            whole.hits += part.hits
            whole.pairs += part.pairs
            whole.errors_s += part.errors_s
        return whole

    def scores(self) -> dict[str, Any]:
        """F1 of each labelled kind, their mean, F1 regardless of label, and the median timing error."""
        labels, marks = sorted(self.wanted), self.found.total() + self.wanted.total()
        columns = [*sorted({*self.found, *self.wanted}), NO_EVENT]
        return label_scores(self.hits, self.found, self.wanted) | {
            "any_label_f1": 2 * len(self.errors_s) / marks if labels else None,
            "timing_error_s": float(np.median(self.errors_s)) if self.errors_s else None,
            "confusion": confusion(self.pairs, [*labels, NO_EVENT], columns),
        }


def count_error(recordings: Iterable[EventCounts], label: str) -> float:
    """The mean size of the error in count, as a share of the labelled one, where there are any labelled."""
    return float(
        np.mean([abs(own.found[label] / own.wanted[label] - 1) for own in recordings if own.wanted[label]])
    )
