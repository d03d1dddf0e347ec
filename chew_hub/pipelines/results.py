"""The pieces of a result, as plain JSON-ready values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from chew_hub.recording import Recording
from chew_hub.signal.gaps import runs
from chew_hub.signal.windows import WindowGrid

Result = dict[str, Any]


def rounded(value: float) -> float:
    return round(float(value), 4)


def ratio(numerator: float, denominator: float) -> float | None:
    return rounded(numerator / denominator) if denominator else None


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

    def seconds(self, *labels: str) -> float:
        return rounded(np.diff(self.grid.edges)[np.isin(self.labels, labels)].sum())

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
