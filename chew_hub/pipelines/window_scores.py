"""The scores and traces of the windows that decoding still needs: a few numbers for each."""

import tempfile
import weakref
from typing import IO, NamedTuple

import numpy as np

from chew_hub.decoding.windows import WindowScores

_MOST_HELD_BYTES = 2**24


class ScoredSpan(NamedTuple):
    """Consecutive windows. `traces` have time on their last axis, from the first one's start."""

    windows: range
    scores: WindowScores
    traces: dict[str, np.ndarray]


class ScoredSpans:
    """Spans in order. Long traces wait on disk, and only the parts with events in them are read again."""

    def __init__(self, samples_per_hop: int) -> None:
        self.samples_per_hop, self._spans = samples_per_hop, list[ScoredSpan]()
        self._files: dict[str, IO[bytes]] = {}
        self._held_bytes = self._written = 0

    def add(self, span: ScoredSpan) -> None:
        """Takes the next span."""
        self._spans.append(span)
        self._held_bytes += sum(trace.nbytes for trace in span.traces.values())
        if self._held_bytes > _MOST_HELD_BYTES:
            self._write(len(self._spans) - 1)

    def joined_from(self, first: int) -> ScoredSpan:
        """The spans as one, without the windows before `first`, which are forgotten."""
        spans, traces = self._spans, {}
        skipped, columns = first - spans[0].windows.start, zip(*(span.scores for span in spans), strict=True)
        for name, last in spans[-1].traces.items():
            parts = [*(self._own(span, name) for span in spans[self._written : -1]), last]
            trace = np.concatenate(parts, -1)
            if file := self._files.pop(name, None):
                np.moveaxis(trace, -1, 0).copy().tofile(file)
                mapped = np.asarray(np.memmap(file, last.dtype, "c"))
                trace = np.moveaxis(mapped.reshape(-1, *last.shape[:-1]), 0, -1)
            traces[name] = trace[..., skipped * self.samples_per_hop :]
        scores = WindowScores._make(np.concatenate(column)[skipped:] for column in columns)
        self._spans = [ScoredSpan(range(first, spans[-1].windows.stop), scores, traces)]
        self._held_bytes = self._written = 0
        return self._spans[0]

    def _own(self, span: ScoredSpan, name: str) -> np.ndarray:
        """Spans overlap, so all but the last stop where the next begins."""
        return span.traces[name][..., : len(span.windows) * self.samples_per_hop]

    def _write(self, stop: int) -> None:
        for span in self._spans[self._written : stop]:
            for name in list(span.traces):
                if name not in self._files:
                    self._files[name] = tempfile.TemporaryFile()  # noqa: SIM115
                    weakref.finalize(self, self._files[name].close)
                np.moveaxis(self._own(span, name), -1, 0).copy().tofile(self._files[name])
                del span.traces[name]
        self._held_bytes, self._written = 0, stop
