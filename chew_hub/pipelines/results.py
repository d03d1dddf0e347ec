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

    def segments(self, *labels: str) -> list[Result]:
        """Each unbroken run of one of `labels`."""
        edges = self.grid.edges
        return [
            stretch(
                edges[first], edges[last], self.labels[first], score=rounded(self.scores[first:last].mean())
            )
            for first, last in runs(self.labels)
            if self.labels[first] in labels
        ]
