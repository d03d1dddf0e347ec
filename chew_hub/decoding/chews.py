"""Single chews: within a recording's chewing windows, or in a stretch known to be chewing."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from chew_hub.decoding.cycles import TRACE_RATE, ChewSettings, Cycles
from chew_hub.decoding.jaw_cycles import jaw_cycles
from chew_hub.decoding.timeline import Timeline
from chew_hub.result import OTHER, Event, Segment, Stretch, rounded, stretch
from chew_hub.sensors.arrays import array_stream
from chew_hub.signal.gaps import bridge, true_runs
from chew_hub.signal.resampling import resample
from chew_hub.signal.windows import WindowGrid

_MIN_RATE_HZ, _MIN_DURATION_S = 8, 0.5
# The score of a window that is chewing only by the chews in it: just enough.
EDGE_SCORE = 0.51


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
    return _as_chews(timeline, labels, partial(_bout_cycles, timeline.grid, cycles_in))


def _bout_cycles(grid: WindowGrid, cycles_in: Callable[[slice], Cycles], first: int, last: int) -> Cycles:
    # The whole of the first and last window, so that a chew at the bout's edge is still a peak.
    start_s, end_s = first * grid.hop_s, (last - 1) * grid.hop_s + grid.window_s
    cycles = cycles_in(slice(round(start_s * TRACE_RATE), round(end_s * TRACE_RATE)))
    return cycles._replace(times=grid.first * grid.hop_s + start_s + cycles.times + 0.5 / TRACE_RATE)


def with_edge_chews(
    timeline: Timeline, labels: Sequence[str], cycles_in: Callable[[slice], Cycles], settings: ChewSettings
) -> tuple[Timeline, list[Peak]]:
    """As `find_chews`, but a bout takes in the window beside it where its rhythm goes on into that.

    A window at a bout's edge is mostly pause, so its label alone would lose the first or the last chew.
    """
    edges, named, scores = timeline.grid.edges, timeline.labels.copy(), timeline.scores.copy()
    found, reached_s = [Cycles(*np.empty((3, 0)))], -np.inf
    for first, last in true_runs(np.isin(timeline.labels, labels)):
        cycles = _bout_cycles(timeline.grid, cycles_in, first, last)
        windows = np.searchsorted(edges, cycles.times) - 1
        kept = (windows >= first) & (windows < last)
        for step, edge in zip((-1, 1), np.flatnonzero(kept)[[0, -1]] if kept.any() else (), strict=False):
            beside = first - 1 if step < 0 else last
            is_free = 0 <= beside < len(named) and timeline.labels[beside] == OTHER
            at = edge + step
            while is_free and 0 <= at < len(kept) and windows[at] == beside:
                beats = abs(cycles.times[at] - cycles.times[at - step]) / cycles.periods[at]
                if beats > settings.chew_edge_cycles or cycles.scores[at] < settings.chew_edge_size:
                    break
                kept[at], named[beside], scores[beside] = True, named[beside - step], EDGE_SCORE
                at += step
        kept &= cycles.times > reached_s + settings.chew_min_gap_s  # Two bouts can reach the same chew.
        found.append(Cycles._make(x[kept] for x in cycles))
        reached_s = found[-1].times.max(initial=reached_s)
    joined, widened = np.concatenate(found, 1), replace(timeline, labels=named, scores=scores)
    starts = np.searchsorted(joined[0], edges)
    return widened, _as_chews(widened, labels, lambda a, b: Cycles(*joined[:, starts[a] : starts[b]]))


def _as_chews(
    timeline: Timeline, labels: Sequence[str], cycles_of: Callable[[int, int], Cycles]
) -> list[Peak]:
    edges, is_chewing = timeline.grid.edges, np.isin(timeline.labels, labels)
    chews: list[Peak] = []
    for first, last in true_runs(is_chewing):
        cycles = cycles_of(first, last)
        times, periods, scores = (
            x[(cycles.times > edges[first]) & (cycles.times < edges[last])] for x in cycles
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
    times = jaw_cycles(trace, ChewSettings(), is_cut=True).times
    return times if absent is None else times[~absent.min(0)[np.rint(times * TRACE_RATE).astype(int)]]
