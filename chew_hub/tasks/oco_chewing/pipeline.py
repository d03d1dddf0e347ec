"""Chews, chewing rate and meals, from windows of jaw motion."""

from dataclasses import replace
from typing import Any

import numpy as np

from chew_hub.decoding.chews import EDGE_SCORE, Peak, find_chews, motion_trace, with_edge_chews
from chew_hub.decoding.cycles import TRACE_RATE, Cycles
from chew_hub.decoding.jaw_cycles import jaw_cycles
from chew_hub.decoding.meals import find_meals, meals_at
from chew_hub.decoding.paper_cycles import paper_cycles
from chew_hub.decoding.timeline import Timeline
from chew_hub.marks import painted
from chew_hub.models.feature_extraction import Features, Span
from chew_hub.models.jaw import JawConfig
from chew_hub.pipelines.corrections import Vocabulary
from chew_hub.pipelines.window_analysis import WindowAnalysis
from chew_hub.pipelines.windows import WindowPipeline
from chew_hub.recording import Interval, Recording
from chew_hub.result import CHEW, MEAL, Parts, Segment, Summary, rounded
from chew_hub.sensors.inertial import GravityCheck
from chew_hub.signal.gait import without_gait
from chew_hub.signal.gaps import true_runs
from chew_hub.signal.windows import WindowGrid
from chew_hub.tasks.oco_chewing.takes import doubt_takes


class OcoChewingAnalysis(WindowAnalysis):
    """Its segments are meals."""

    live_step = 4
    _eating_s = 0.0

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._gravity = GravityCheck()
        self._chews: list[Peak] = []
        self._taken_in = np.zeros(0, int)

    def advance(self, recording: Recording, reached_s: float | None) -> Parts:
        # A stream's first seconds can be too still to show that it is an IMU's.
        if reached_s and "imu" in self.extractor.sampling_rates:
            self._gravity.so_far(recording.streams["oco"], reached_s)
        return super().advance(recording, reached_s)

    def trace(self, span: Span, features: Features) -> dict[str, np.ndarray]:
        return {
            name: motion_trace(excerpt.samples[:, excerpt.inside], self.extractor.sampling_rates[name])
            for name, excerpt in span.excerpts.items()
        }

    def decoded(self, grid: WindowGrid) -> Timeline:
        timeline = super().decoded(grid)

        def cycles_in(part: slice) -> Cycles:
            trace = timeline.traces["oco"][:, part]
            if self.config.chew_counter == "paper":
                return paper_cycles(trace, self.config)
            if "imu" in timeline.traces:
                trace = without_gait(trace, timeline.traces["imu"][:, part], TRACE_RATE)
            return jaw_cycles(trace, self.config)

        if self.settings.gate_threshold >= EDGE_SCORE:
            self._chews = find_chews(timeline, self.config.chewing_labels, cycles_in)
            return timeline
        widened, self._chews = with_edge_chews(timeline, self.config.chewing_labels, cycles_in, self.config)
        self._taken_in = np.flatnonzero(widened.labels != timeline.labels)
        return widened

    def probabilities(self) -> np.ndarray:
        table = super().probabilities()
        kinds = table[self._taken_in, :-1]
        table[self._taken_in, :-1] = EDGE_SCORE * kinds / kinds.sum(1, keepdims=True)
        table[self._taken_in, -1] = 1 - EDGE_SCORE
        return table

    def peaks(self, recording: Recording, timeline: Timeline) -> list[Peak]:
        return self._chews

    def segments(self, timeline: Timeline, peaks: list[Peak]) -> list[Segment]:
        return find_meals(timeline, self.config.chewing_labels, peaks, self.config)

    @property
    def vocabulary(self) -> Vocabulary:
        return replace(super().vocabulary, events=[CHEW], has_meals=True)

    def marked_segments(self, timeline: Timeline, peaks: list[Peak], meals: list[Interval]) -> list[Segment]:
        labels = painted(meals, timeline.grid.duration_s, timeline.edges)[1]
        return meals_at(timeline, true_runs(labels == MEAL), self.config.chewing_labels, peaks)

    @property
    def settling_s(self) -> float:
        return self.config.meal_pause_s + self.config.meal_live_bridge_s

    def summary(self, recording: Recording, new: Parts) -> Summary:
        self._eating_s += sum(meal["duration_s"] - meal["missing_s"] for meal in new["segments"])
        return {"eating_s": rounded(self._eating_s), **self.chewing_summary()}


class OcoChewingPipeline(WindowPipeline):
    """Finds chewing, chews and meals in the jaw motion that smart glasses record."""

    config_class = JawConfig
    analysis_class = OcoChewingAnalysis
    doubt_takes = staticmethod(doubt_takes)
