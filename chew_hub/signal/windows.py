"""Overlapping windows: where they lie, which time each stands for, and their training labels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chew_hub.recording import Interval

_SLACK_S = 1e-3


@dataclass(frozen=True)
class WindowGrid:
    """Windows of `window_s` every `hop_s`, as many as fit in `duration_s`; or only `first` to `stop`."""

    duration_s: float
    window_s: float
    hop_s: float
    first: int = 0
    stop: int | None = None

    @property
    def _fitting(self) -> int:
        return max(0, int((self.duration_s + _SLACK_S - self.window_s) // self.hop_s) + 1)

    def __len__(self) -> int:
        return (self._fitting if self.stop is None else self.stop) - self.first

    def part(self, first: int, stop: int) -> "WindowGrid":
        return WindowGrid(self.duration_s, self.window_s, self.hop_s, first, stop)

    @property
    def starts(self) -> np.ndarray:
        return np.arange(self.first, self.first + len(self)) * self.hop_s

    @cached_property
    def edges(self) -> np.ndarray:
        """Window i stands for `edges[i]` to `edges[i + 1]`, so that no second is counted twice."""
        edges = (
            np.arange(self.first, self.first + len(self) + 1) * self.hop_s + (self.window_s - self.hop_s) / 2
        )
        if self.first == 0:
            edges[0] = 0
        if self.first + len(self) == self._fitting:
            edges[-1] = self.duration_s
        return edges

    def labels(
        self,
        intervals: Sequence[Interval],
        interruptions: Collection[str] = (),
        exclusion_s: float = 0.0,
        margin_s: float = 0.0,
    ) -> np.ndarray:
        """Each window's label, or "" unless it lies wholly under one label and touches no other.

        An interval labelled with one of `interruptions` unlabels the windows within `exclusion_s` of it.
        The first and last `margin_s` of a window are disregarded.
        """
        starts, ends = self.starts + margin_s, self.starts + self.window_s - margin_s
        labels = np.full(len(self), "", object)
        touched = np.full(len(self), "", object)
        doubtful = np.zeros(len(self), bool)
        for start, end, label in _joined(intervals):
            zone = exclusion_s if label in interruptions else 0
            near = slice(
                np.searchsorted(ends, start - zone + _SLACK_S),
                np.searchsorted(starts, end + zone - _SLACK_S),
            )
            doubtful[near] |= label in interruptions or (touched[near] != "") & (touched[near] != label)
            touched[near] = label
            labels[np.searchsorted(starts, start - _SLACK_S) : np.searchsorted(ends, end + _SLACK_S)] = label
        labels[doubtful] = ""
        return labels


def _joined(intervals: Sequence[Interval]) -> list[Interval]:
    joined: list[Interval] = []
    for interval in sorted(intervals, key=lambda interval: (interval.label, interval.start)):
        if joined and joined[-1].label == interval.label and interval.start <= joined[-1].end + _SLACK_S:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, interval.end))
        else:
            joined.append(interval)
    return joined
