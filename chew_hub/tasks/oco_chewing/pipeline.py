"""Chews, chewing rate and meals, from windows of jaw motion."""

import numpy as np

from chew_hub.decoding.chews import Peak, find_chews, motion_trace
from chew_hub.decoding.cycles import Cycles, find_cycles, principal_motion
from chew_hub.decoding.meals import find_meals
from chew_hub.decoding.paper_cycles import paper_cycles
from chew_hub.decoding.timeline import Timeline
from chew_hub.models.feature_extraction import Features, Span
from chew_hub.models.jaw import JawConfig
from chew_hub.pipelines.window_analysis import WindowAnalysis
from chew_hub.pipelines.windows import WindowPipeline
from chew_hub.recording import Recording
from chew_hub.result import Parts, Segment, Summary, rounded
from chew_hub.tasks.oco_chewing.takes import doubt_takes


class OcoChewingAnalysis(WindowAnalysis):
    """Its segments are meals."""

    live_step = 4
    _eating_s = 0.0

    def trace(self, span: Span, features: Features) -> dict[str, np.ndarray]:
        excerpt, rate = span.excerpts["oco"], self.extractor.sampling_rates["oco"]
        return {"oco": motion_trace(excerpt.samples[:, excerpt.inside], rate)}

    def peaks(self, recording: Recording, timeline: Timeline) -> list[Peak]:
        def cycles_in(part: slice) -> Cycles:
            trace = timeline.traces["oco"][:, part]
            if self.config.chew_counter == "paper":
                return paper_cycles(trace, self.config)
            return find_cycles(principal_motion(trace), self.config)

        return find_chews(timeline, self.config.chewing_labels, cycles_in)

    def segments(self, timeline: Timeline, peaks: list[Peak]) -> list[Segment]:
        return find_meals(timeline, self.config.chewing_labels, peaks, self.config)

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
