"""A recording's labelled windows, and the runs that they form."""

from dataclasses import dataclass, field

import numpy as np

from chew_hub.result import Segment, Window, rounded, stretch
from chew_hub.signal.gaps import runs
from chew_hub.signal.windows import WindowGrid


@dataclass(frozen=True)
class Timeline:
    """A label and a score for each window of `grid`. `traces` are signals at TRACE_RATE from its start.

    With `cuts`, they are for the stretches between those times instead, as a user's marks need.
    """

    grid: WindowGrid
    labels: np.ndarray
    scores: np.ndarray
    traces: dict[str, np.ndarray] = field(default_factory=dict)
    cuts: np.ndarray | None = None

    @property
    def edges(self) -> np.ndarray:
        """Label i lasts from `edges[i]` to `edges[i + 1]`."""
        return self.grid.edges if self.cuts is None else self.cuts

    def windows(self) -> list[Window]:
        """As a result lists them."""
        starts = self.grid.starts
        numbers = np.round([starts, starts + self.grid.window_s, self.scores], 4).tolist()
        return [
            {"start": start, "end": end, "label": label, "score": score}
            for start, end, score, label in zip(*numbers, self.labels.tolist(), strict=True)
        ]

    def segments(self, *labels: str, joined_as: str | None = None) -> list[Segment]:
        """Each unbroken run of one of `labels`; or of any of them, under the label `joined_as`."""
        edges, is_wanted = self.edges, np.isin(self.labels, labels)
        return [
            {
                **stretch(edges[first], edges[last], joined_as or self.labels[first]),
                "score": rounded(self.scores[first:last].mean()),
            }
            for first, last in runs(is_wanted if joined_as else self.labels)
            if is_wanted[first]
        ]
