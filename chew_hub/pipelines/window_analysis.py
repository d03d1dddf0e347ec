"""A window-labelling task on a recording that is still growing."""

from typing import TYPE_CHECKING

import numpy as np

from chew_hub.decoding.chews import Chew
from chew_hub.models.configuration import MISSING, OTHER
from chew_hub.pipelines.window_scores import Gathered
from chew_hub.recording import Recording
from chew_hub.result import Result, Timeline, Totals
from chew_hub.signal.windows import WindowGrid

if TYPE_CHECKING:
    from chew_hub.pipelines.windows import WindowPipeline

# Windows seen after one before it is final, and before it: with labels in runs, and without.
_AHEAD_AND_BEHIND = {True: (24, 120), False: (2, 20)}
# Samples at the model's rate that a resampler needs after the last one used, and at most before the first.
_RESAMPLING_AHEAD, _RESAMPLING_BEHIND = 48, 800
_LONGEST_SEGMENT_S, _MOST_SIDES = 4 * 3600, 86_400
# A chew's peak moves a little as more is seen, and must then be neither lost nor told twice.
_CHEW_SLACK_S, _SAME_CHEW = 0.3, 0.55


class WindowFollower:
    def __init__(self, pipe: "WindowPipeline", size: int | None = None) -> None:
        self.pipe, self.extractor, self.size = pipe, pipe.feature_extractor, size
        config, self.gathered = pipe.model.config, Gathered(pipe)
        self.ahead, self.behind = _AHEAD_AND_BEHIND[bool(config.gate_switch_cost or config.kind_switch_cost)]
        slowest = min(self.extractor.sampling_rates.values())
        self._after_s = self.extractor.context_s + _RESAMPLING_AHEAD / slowest
        self._before_s = self.extractor.context_s + _RESAMPLING_BEHIND / slowest
        self.final, self.totals, self._last_chew_s = 0, Totals(), -np.inf
        self._moments: dict[str, np.ndarray] = {}
        # The final windows and chews whose segment may yet go on.
        self._open_labels: list[str] = []
        self._open_scores: list[float] = []
        self._open_chews: list[Chew] = []
        self._last_active = -1

    @property
    def delay_s(self) -> float:
        return (self.pipe.live_step + self.ahead - 1) * self.extractor.hop_s + self._after_s

    @property
    def wanted_s(self) -> float:
        return self.final * self.extractor.hop_s + self.extractor.window_s + self.delay_s

    @property
    def needed_from_s(self) -> float:
        return self.gathered.count * self.extractor.hop_s - self._before_s

    def advance(self, recording: Recording, reached_s: float | None) -> Result:
        """What has become final with samples up to `reached_s`; or, with None, all that is left."""
        extractor, grid = self.extractor, self.extractor.grid(recording)
        count = len(
            grid if reached_s is None else WindowGrid(reached_s - self._after_s, grid.window_s, grid.hop_s)
        )
        parts: Result = {"windows": [], "segments": [], "events": []}
        for span in extractor.spans(recording, self.size, range(self.gathered.count, count)):
            self._moments = {
                name: own + self._moments.get(name, 0) for name, own in extractor.moments(span).items()
            }
            self.gathered.add(span, extractor.with_moments(self._moments))
            # At the end of the stream, the last windows are settled together.
            known = self.gathered.count if reached_s else min(self.gathered.count, count - 1)
            while (stop := self.final + self.pipe.live_step) + self.ahead <= known:
                self._settle(recording, grid, stop, stop + self.ahead, parts)
        if reached_s is None:
            self._settle(recording, grid, count, count, parts)
        if self._moments:
            recording = recording.with_notes(
                "standardised by the stream so far; calibrate to use the wearer's own statistics"
            )
        del self.totals.is_left[:-_MOST_SIDES]
        return self.pipe.summarised(self.gathered.with_notes(recording), parts, self.totals)

    def _settle(self, recording: Recording, grid: WindowGrid, stop: int, seen: int, parts: Result) -> None:
        around = self.gathered.timeline(recording, grid.part(max(0, self.final - self.behind), seen))
        own = slice(self.final - around.grid.first, stop - around.grid.first)
        new = Timeline(recording, grid.part(self.final, stop), around.labels[own], around.scores[own], {})
        labels, edges, chews = new.labels.tolist(), new.grid.edges, []
        if is_active := not set(labels) <= {OTHER, MISSING}:
            self._last_active = stop
        if is_active or self._last_active == self.final:
            for chew in self.pipe.chews(around):
                apart_s = _SAME_CHEW * chew.period if chew.time < edges[0] + _CHEW_SLACK_S else 0
                is_new = chew.time > self._last_chew_s + apart_s
                if is_new and edges[0] - _CHEW_SLACK_S <= chew.time < edges[-1]:
                    chews.append(chew)
            self._last_chew_s = chews[-1].time if chews else self._last_chew_s
        self.final = stop
        self._open_labels += labels
        self._open_scores += new.scores.tolist()
        self._open_chews += chews
        segments = self._close(recording, grid, len(labels), is_last=stop == seen)
        self.totals.add(new, segments, len(chews))
        parts["windows"] += new.windows()
        parts["events"] += map(self.pipe.event, chews)
        parts["segments"] += segments

    def _close(self, recording: Recording, grid: WindowGrid, added: int, is_last: bool) -> list[Result]:
        """The segments that nothing later can change."""
        labels, first = self._open_labels, self.final - len(self._open_labels)
        has_settled = (
            self.final - self._last_active
        ) * grid.hop_s > self.pipe.settling_s or self._last_active <= first
        if is_last or has_settled or len(labels) * grid.hop_s > _LONGEST_SEGMENT_S:
            count = len(labels)
        else:
            changes = [
                at for at in range(max(1, len(labels) - added), len(labels)) if labels[at] != labels[at - 1]
            ]
            count = 0 if self.pipe.settling_s or not changes else changes[-1]
        segments: list[Result] = []
        if count and self._last_active > first:
            closed = Timeline(
                recording,
                grid.part(first, first + count),
                np.array(labels[:count]),
                np.array(self._open_scores[:count]),
                {},
            )
            segments = self.pipe.segments(closed, self._open_chews)
            end_s = closed.grid.edges[-1]
            self._open_chews = [chew for chew in self._open_chews if chew.time >= end_s]
        del labels[:count], self._open_scores[:count]
        return segments
