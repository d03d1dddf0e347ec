"""What a model makes of a recording's spans, kept as a few numbers for each window."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from chew_hub.decoding.cycles import TRACE_RATE
from chew_hub.decoding.windows import Evidence, decode
from chew_hub.models.feature_extraction import Span, WindowFeatureExtractor
from chew_hub.recording import Recording
from chew_hub.result import Timeline
from chew_hub.signal.windows import WindowGrid

if TYPE_CHECKING:
    from chew_hub.pipelines.windows import WindowPipeline


class _Piece(NamedTuple):
    windows: range
    evidence: Evidence
    traces: dict[str, np.ndarray]


class Gathered:
    def __init__(self, pipe: "WindowPipeline") -> None:
        self.pipe, self.model = pipe, pipe.model.eval() if pipe.model.training else pipe.model
        self._pieces: list[_Piece] = []
        self._live: dict[str, np.ndarray] = {}

    @property
    def count(self) -> int:
        return self._pieces[-1].windows.stop if self._pieces else 0

    def add(self, span: Span, extractor: WindowFeatureExtractor) -> None:
        features = extractor.extract(span, self.pipe.device)
        evidence = Evidence.of(
            self.model.calibrated(self.model.encode(**features)), features["usable"].cpu().numpy()
        )
        self._pieces.append(_Piece(span.windows, evidence, self.pipe.trace(span)))
        for name, excerpt in span.excerpts.items():
            self._live[name] = excerpt.live.max(0)[excerpt.slots] | self._live.get(name, False)

    def with_notes(self, recording: Recording) -> Recording:
        for name, stream in recording.streams.items():
            if dead := np.array(stream.channels)[~self._live[name]].tolist():
                recording = recording.with_notes(f"{name}: no signal in {', '.join(dead)}")
        return recording

    def keep_from(self, first: int) -> None:
        """Joins the pieces into one, without the windows before `first`."""
        pieces, per_hop = self._pieces, round(self.pipe.feature_extractor.hop_s * TRACE_RATE)
        skipped = first - pieces[0].windows.start
        evidence = Evidence._make(
            np.concatenate(own)[skipped:] for own in zip(*(piece.evidence for piece in pieces), strict=True)
        )
        # Spans overlap, so all but the last stop where the next begins.
        traces = {
            name: np.concatenate(
                [*(p.traces[name][..., : len(p.windows) * per_hop] for p in pieces[:-1]), last], -1
            )[..., skipped * per_hop :]
            for name, last in pieces[-1].traces.items()
        }
        self._pieces = [_Piece(range(first, self.count), evidence, traces)]

    def timeline(self, recording: Recording, grid: WindowGrid) -> Timeline:
        """Labels the windows of `grid`, and forgets those before it."""
        self.keep_from(grid.first)
        _, evidence, traces = self._pieces[0]
        labels, scores = decode(Evidence._make(values[: len(grid)] for values in evidence), self.model.config)
        return Timeline(recording, grid, labels, scores, traces)
