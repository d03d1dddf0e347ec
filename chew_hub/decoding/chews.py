"""Single chews: within a recording's chewing windows, or in a stretch known to be chewing."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from chew_hub.decoding.cycles import (
    TRACE_RATE,
    ChewSettings,
    Cycles,
    find_cycles,
    principal_motion,
    whole_cycles,
)
from chew_hub.decoding.timeline import Timeline
from chew_hub.result import Event, Segment, Stretch, rounded, stretch
from chew_hub.sensors.arrays import array_stream
from chew_hub.signal.gaps import bridge, true_runs
from chew_hub.signal.resampling import resample

_MIN_RATE_HZ, _MIN_DURATION_S = 8, 0.5


class Peak(NamedTuple):
    """One movement of a rhythm, such as a chew. Its time, half its length and the period are in seconds."""

    time: float
    half_length: float
    period: float  # Of the rhythm around it.
    score: float
    label: str  # Of its window.

    def event(self, label: str) -> Event:
        """As a result lists it."""
        start, end = self.time - self.half_length, self.time + self.half_length
        return {**stretch(start, end, label), "score": rounded(self.score)}


def motion_trace(samples: np.ndarray, sampling_rate: int) -> np.ndarray:
    """Slow channels at TRACE_RATE. Straight lines between samples make it the same however it is cut up."""
    at = np.arange(samples.shape[1] * TRACE_RATE // sampling_rate) * sampling_rate / TRACE_RATE
    return np.array([np.interp(at, np.arange(len(row)), row) for row in samples], np.float32)


def find_chews(timeline: Timeline, labels: Sequence[str], cycles_in: Callable[[slice], Cycles]) -> list[Peak]:
    """The chews of each bout of windows with one of `labels`. `cycles_in` reads a slice of the traces."""
    grid, is_chewing = timeline.grid, np.isin(timeline.labels, labels)
    edges = grid.edges
    chews: list[Peak] = []
    for first, last in true_runs(is_chewing):
        # The whole of the first and last window, so that a chew at the bout's edge is still a peak.
        start_s, end_s = first * grid.hop_s, (last - 1) * grid.hop_s + grid.window_s
        cycles = cycles_in(slice(round(start_s * TRACE_RATE), round(end_s * TRACE_RATE)))
        times = grid.first * grid.hop_s + start_s + cycles.times + 0.5 / TRACE_RATE
        times, periods, scores = (
            x[(times > edges[first]) & (times < edges[last])] for x in (times, *cycles[1:])
        )
        room = np.diff(
            np.concatenate([[2 * edges[first]] - times[:1], times, [2 * edges[last]] - times[-1:]])
        )
        halves = np.min([periods, room[:-1], room[1:]], 0) / 2
        windows = np.searchsorted(edges, times) - 1
        columns = (times, halves, periods, scores * timeline.scores[windows], timeline.labels[windows])
        chews += map(Peak._make, zip(*(column.tolist() for column in columns), strict=True))
    return chews


def peaks_within(segments: Sequence[Stretch], peaks: Sequence[Peak]) -> list[Sequence[Peak]]:
    """Each segment's own peaks."""
    bounds = np.array([(segment["start"], segment["end"]) for segment in segments]).reshape(-1, 2)
    return [peaks[first:last] for first, last in np.searchsorted([peak.time for peak in peaks], bounds)]


def with_chew_counts(segments: Sequence[Segment], chews: Sequence[Peak]) -> list[Segment]:
    """The segments, each with its `chew_count`."""
    within = peaks_within(segments, chews)
    return [{**part, "chew_count": len(own)} for part, own in zip(segments, within, strict=True)]


def count_chews(x: Any, sampling_rate: float) -> np.ndarray:
    """The time of each chew, in seconds, in one or more channels of jaw motion that are known to be chewing.

    The channels may have any unit, sign and order, and be positions or displacements. `x` is
    (channels, time) or (time, channels), and `sampling_rate` is in Hz.
    """
    stream = array_stream(x, sampling_rate)
    if stream.sampling_rate < _MIN_RATE_HZ or stream.end_s < _MIN_DURATION_S:
        raise ValueError(
            f"counting chews needs a minimum of {_MIN_DURATION_S} s at {_MIN_RATE_HZ} Hz; "
            f"got {stream.end_s:.3g} s at {stream.sampling_rate:g} Hz"
        )
    trace = resample(stream, TRACE_RATE).data
    absent = bridge(trace)
    cycles = find_cycles(principal_motion(trace), settings := ChewSettings())
    times = whole_cycles(cycles, trace.shape[1] / TRACE_RATE, settings.chew_cut_tolerance)
    return times if absent is None else times[~absent.min(0)[np.rint(times * TRACE_RATE).astype(int)]]
