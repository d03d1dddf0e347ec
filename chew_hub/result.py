"""The pieces of a result, as plain JSON-ready values."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from chew_hub.recording import Recording
from chew_hub.signal.gaps import runs
from chew_hub.signal.windows import WindowGrid

Result = dict[str, Any]


def rounded(value: float) -> float:
    return round(float(value), 4)


def ratio(numerator: float | None, denominator: float | None) -> float | None:
    return rounded(numerator / denominator) if denominator and numerator is not None else None


def stretch(start: float, end: float, label: str, **more: Any) -> Result:
    """A window, a segment or an event."""
    return {"start": rounded(start), "end": rounded(end), "label": str(label), **more}


@dataclass(frozen=True)
class Timeline:
    """A recording's labelled windows, and the low-rate traces that its task took along the way."""

    recording: Recording
    grid: WindowGrid
    labels: np.ndarray
    scores: np.ndarray
    traces: dict[str, np.ndarray]

    def windows(self) -> list[Result]:
        columns = zip(self.grid.starts.tolist(), self.labels.tolist(), self.scores.tolist(), strict=True)
        return [
            stretch(t, t + self.grid.window_s, label, score=rounded(score)) for t, label, score in columns
        ]

    def segments(self, *labels: str, joined_as: str | None = None) -> list[Result]:
        """Each unbroken run of one of `labels`; or of any of them, under the label `joined_as`."""
        edges, is_wanted = self.grid.edges, np.isin(self.labels, labels)
        return [
            stretch(
                edges[first],
                edges[last],
                joined_as or self.labels[first],
                score=rounded(self.scores[first:last].mean()),
            )
            for first, last in runs(is_wanted if joined_as else self.labels)
            if is_wanted[first]
        ]


@dataclass
class Totals:
    """What a summary is made from. It adds up, so a live result keeps it as it goes."""

    by_label_s: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    counts: Counter[str] = field(default_factory=Counter)
    in_meals_s: float = 0.0
    chews_in_bouts: int = 0
    is_left: bytearray = field(default_factory=bytearray)  # For each window that has a side.

    def seconds(self, *labels: str) -> float:
        return rounded(sum(self.by_label_s.get(label, 0) for label in labels))

    def add(self, timeline: Timeline, segments: list[Result], chews: int) -> None:
        lengths = np.diff(timeline.grid.edges)
        for label in set(timeline.labels.tolist()):
            self.by_label_s[label] += lengths[timeline.labels == label].sum()
        self.counts["chew"] += chews
        self.in_meals_s += sum(part["duration_s"] - part["missing_s"] for part in segments if "bouts" in part)
        is_left = timeline.labels == "left"
        self.is_left += is_left[is_left | (timeline.labels == "right")].tobytes()
