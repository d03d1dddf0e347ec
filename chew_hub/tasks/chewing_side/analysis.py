"""Chewing, its side and its chews, from two earbuds' windows."""

from dataclasses import replace
from typing import Any

import numpy as np

from chew_hub.decoding.chews import Peak, find_chews, with_chew_counts
from chew_hub.decoding.cycles import Cycles
from chew_hub.decoding.timeline import Timeline
from chew_hub.metrics.side_preference import left_share_interval
from chew_hub.models.feature_extraction import Features, Span
from chew_hub.pipelines.corrections import Vocabulary
from chew_hub.pipelines.window_analysis import WindowAnalysis
from chew_hub.recording import Recording
from chew_hub.result import CHEW, Event, Parts, Segment, Summary, ratio, rounded
from chew_hub.sensors.devices import SIDES
from chew_hub.signal.gaps import runs
from chew_hub.tasks.chewing_side.chews import DETECTOR, detector_trace, jaw_cycles, sensor_traces

_SIDE_MEASURES = (
    "left_s",
    "right_s",
    "left_share",
    "left_share_interval",
    "asymmetry_index",
    "side_switches",
    "preference",
)
# Live, the interval and the switches look back over so many windows, so that memory is bounded.
_MOST_SIDES = 86_400


class ChewingSideAnalysis(WindowAnalysis):
    """Side measures are None until they are earned."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._is_left = bytearray()  # For each window that has a side.

    def trace(self, span: Span, features: Features) -> dict[str, np.ndarray]:
        traces = sensor_traces(span, self.extractor.sampling_rates)
        return traces | ({DETECTOR: detector_trace(features["tracks"])} if "tracks" in features else {})

    def peaks(self, recording: Recording, timeline: Timeline) -> list[Peak]:
        def cycles_in(part: slice) -> Cycles:
            traces = {name: trace[:, part] for name, trace in timeline.traces.items()}
            return jaw_cycles(traces, self.config, recording.is_aligned)

        return find_chews(timeline, self.config.chewing_labels, cycles_in)

    def event(self, peak: Peak) -> Event:
        return {**peak.event(CHEW), "side": peak.label if peak.label in SIDES else None}

    def segments(self, timeline: Timeline, peaks: list[Peak]) -> list[Segment]:
        return with_chew_counts(timeline.segments(*self.config.chewing_labels), peaks)

    @property
    def vocabulary(self) -> Vocabulary:
        return replace(super().vocabulary, events=[CHEW])

    def on_final(self, timeline: Timeline) -> None:
        super().on_final(timeline)
        is_left = timeline.labels == "left"
        self._is_left += is_left[is_left | (timeline.labels == "right")].tobytes()
        if self.is_live:
            del self._is_left[:-_MOST_SIDES]

    def summary(self, recording: Recording, new: Parts) -> Summary:
        withheld, (offset_s, method) = (
            self._why_withhold_sides(recording),
            recording.alignment or (None, None),
        )
        summary = self.chewing_summary()
        if withheld and "label_s" in summary:
            summary["label_s"] |= {side: None for side in SIDES if side in summary["label_s"]}
        return {
            **summary,
            **(dict.fromkeys(_SIDE_MEASURES) if withheld else self._side_measures()),
            "sides_withheld": withheld,
            "clock_offset_s": offset_s and round(offset_s, 6),
            "aligned_by": method,
        }

    def _why_withhold_sides(self, recording: Recording) -> str | None:
        # A label track shows no withheld side, so any that it has is earned, or is the user's own.
        reasons, is_vouched_for = [], self.is_corrected and self.seconds(*SIDES)
        if not (recording.is_aligned or is_vouched_for):
            reasons.append("the earbuds could not be aligned")
        if not (self.config.knows_real_kinds or is_vouched_for):
            reasons.append(
                "this checkpoint has not learnt sides from real people; calibrate it for this wearer"
            )
        if self.seconds(*SIDES) < self.config.min_sided_s or not self._is_left:
            reasons.append(f"under {self.config.min_sided_s:g} s of chewing has a side")
        return ", and ".join(reasons) or None

    def _side_measures(self) -> Summary:
        left_s, right_s = map(self.seconds, SIDES)
        share, is_left = left_s / (left_s + right_s), np.array(self._is_left, bool)
        low, high = left_share_interval(is_left, self.extractor.hop_s)
        low, high = rounded(min(low, share)), rounded(max(high, share))
        held = [
            is_left[first] for first, last in runs(is_left) if last - first >= self.config.min_switch_windows
        ]
        return {
            "left_s": left_s,
            "right_s": right_s,
            "left_share": rounded(share),
            "left_share_interval": [low, high],
            "asymmetry_index": ratio(right_s - left_s, right_s + left_s),
            "side_switches": int(np.count_nonzero(np.diff(held))),
            "preference": "left" if low > 0.5 else "right" if high < 0.5 else "none",
        }
