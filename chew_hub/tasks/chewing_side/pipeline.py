"""The chewing-side task: chewing, its side and its chews, from two earbuds."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from chew_hub.decoding.chews import Chew, chewing_measures, find_chews, motion_trace, with_chew_counts
from chew_hub.decoding.cycles import Cycles, find_cycles, moving, principal_motion, sound_envelope
from chew_hub.metrics.side_preference import left_share_interval
from chew_hub.models.earbuds import PARTS, ChewingSideConfig
from chew_hub.models.feature_extraction import Span
from chew_hub.pipelines.windows import WindowPipeline
from chew_hub.recording import Recording
from chew_hub.result import Result, Timeline, Totals, ratio, rounded
from chew_hub.sensors.devices import SIDES
from chew_hub.signal.gaps import runs

MIN_SIDED_S = 30
MIN_TAKES, MIN_TAKE_S = 2, 20
_SIDE_MEASURES = ("left_share", "left_share_interval", "asymmetry_index", "side_switches", "preference")
_SOUNDS = ("mic", "bone")


class ChewingSidePipeline(WindowPipeline):
    config_class = ChewingSideConfig

    def check_takes(self, takes: Mapping[str, Sequence[Recording]]) -> None:
        if not takes.keys() & set(SIDES):
            return
        for side in SIDES:
            group = takes.get(side, [])
            if len(group) < MIN_TAKES or min(take.duration_s for take in group) < MIN_TAKE_S - 0.05:
                lengths = ", ".join(f"{take.duration_s:.1f} s" for take in group) or "none"
                raise ValueError(
                    f"sides need two takes of {MIN_TAKE_S} s or more each, with the earbuds reseated between "
                    f"them, so that fit or food cannot pass for side; {side} has {lengths}"
                )
            for take in group:
                if not take.is_aligned:
                    raise ValueError(
                        f"a take of {side}: the earbuds could not be aligned; pass sync= or offset_s="
                    )
        openings = [
            next(iter(t.streams.values())).read_seconds(0, MIN_TAKE_S) for s in SIDES for t in takes[s]
        ]
        if any(np.array_equal(a, b, equal_nan=True) for a, b in combinations(openings, 2)):
            raise ValueError(
                "two takes are the same recording, so calibration cannot test itself across them"
            )

    def trace(self, span: Span) -> dict[str, np.ndarray]:
        """Each ear's loudness for sound, and the channels themselves for motion."""
        traces = {}
        for name, excerpt in span.excerpts.items():
            samples, rate = excerpt.samples[:, excerpt.inside], self.feature_extractor.sampling_rates[name]
            if name in _SOUNDS:
                parts = np.array(excerpt.slots) // (excerpt.present.shape[1] // (2 * PARTS[name]))
                traces[name] = np.stack(
                    [sound_envelope(samples[parts == part], rate) for part in np.unique(parts)]
                )
            else:
                traces[name] = motion_trace(samples, rate)
        return traces

    def chews(self, timeline: Timeline) -> list[Chew]:
        return find_chews(
            timeline, self.model.config.chewing_labels, lambda part: _jaw_cycles(timeline, part)
        )

    def event(self, chew: Chew) -> Result:
        return chew.event(side=chew.label if chew.label in SIDES else None)

    def segments(self, timeline: Timeline, chews: list[Chew]) -> list[Result]:
        return with_chew_counts(timeline.segments(*self.model.config.chewing_labels), chews)

    def summary(self, recording: Recording, totals: Totals) -> Result:
        alignment, withheld = recording.alignment, self._why_withhold_sides(recording, totals)
        return {
            **chewing_measures(totals, self.model.config.chewing_labels),
            "left_s": totals.seconds("left"),
            "right_s": totals.seconds("right"),
            **(
                dict.fromkeys(_SIDE_MEASURES)
                if withheld
                else _side_measures(totals, self.feature_extractor.hop_s)
            ),
            "sides_withheld": withheld,
            "clock_offset_s": None
            if not alignment or alignment.offset_s is None
            else round(alignment.offset_s, 6),
            "aligned_by": alignment.method if alignment else None,
        }

    def _why_withhold_sides(self, recording: Recording, totals: Totals) -> str | None:
        config, reasons = self.model.config, []
        if not recording.is_aligned:
            reasons.append("the earbuds could not be aligned")
        if not config.knows_real_kinds:
            reasons.append(
                "this checkpoint has not learnt sides from real people; calibrate it for this wearer"
            )
        if totals.seconds(*SIDES) < MIN_SIDED_S:
            reasons.append(f"under {MIN_SIDED_S} s of chewing has a side")
        return ", and ".join(reasons) or None


def _side_measures(totals: Totals, hop_s: float) -> Result:
    left_s, right_s = (totals.seconds(side) for side in SIDES)
    share = left_s / (left_s + right_s)
    is_left = np.array(totals.is_left, bool)
    low, high = left_share_interval(is_left, hop_s)
    low, high = rounded(min(low, share)), rounded(max(high, share))
    # One window alone holds too few chews to be a change of side.
    held = [is_left[first] for first, last in runs(is_left) if last - first > 1]
    return {
        "left_share": rounded(share),
        "left_share_interval": [low, high],
        "asymmetry_index": ratio(right_s - left_s, right_s + left_s),
        "side_switches": int(np.count_nonzero(np.diff(held))),
        "preference": "left" if low > 0.5 else "right" if high < 0.5 else "none",
    }


def _jaw_cycles(timeline: Timeline, part: slice) -> Cycles:
    """From sound, which marks the moment the teeth close; or else from the first motion sensor."""
    traces = {name: moving(trace[:, part]) for name, trace in timeline.traces.items()}
    live = {name: trace for name, trace in traces.items() if len(trace)}
    if sounds := [live[name] for name in _SOUNDS if name in live]:
        return find_cycles(
            np.concatenate(sounds) if timeline.recording.is_aligned else sounds[0][:1], is_sound=True
        )
    return find_cycles(
        principal_motion(next((live[name] for name in PARTS if name in live), np.zeros((1, 1))))
    )
