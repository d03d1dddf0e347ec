"""From stamped samples to an even grid: the true rate, jitter, gaps and clock resets."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from chew_hub.recording import LONG_GAP_S, MAX_DURATION_S, LazySamples, Stream

# A stream with more values than this is interpolated as it is read.
_MOST_HELD = 2**22
_BLOCK, _MOST_PAIRS = 2**16, 100_000
# With this share of repeats, stamps are coarser than the samples.
_COARSE_SHARE = 0.4
_SMOOTHING = 31
# A step back beyond this is a reset. Buffered radio links reorder stamps by less.
_RESET_S = 0.25
# A logger that falls back from 100 Hz to 20 Hz has lost nothing.
_GAP_PERIODS, _SHORTEST_GAP_S = 3.5, 0.12
_BLOCK_TOLERANCE_S = 0.003

Place = Callable[[int], str]


def typical_period(stamps: np.ndarray, positions: np.ndarray | None = None) -> float:
    """Time per sample. Gaps, jitter and rounded stamps do not bias it.

    `positions` are the stamps' sample indexes, where not every sample has one.
    """
    if len(stamps) < 2:
        raise ValueError("one time stamp gives no sampling rate")
    period = 0.0
    # Longer spans average out more jitter, but are only trusted while they hold no gap.
    for span in sorted({min(span, max(1, len(stamps) // 3)) for span in (24, 240, 2400)}):
        stride = len(stamps) // _MOST_PAIRS | 1
        later, earlier = slice(span, None, stride), slice(0, -span, stride)
        counts = span if positions is None else positions[later] - positions[earlier]
        periods = (stamps[later] - stamps[earlier]) / counts
        centre = period or np.median(periods)
        near = periods[np.abs(periods - centre) <= abs(centre) * (0.01 if period else 0.06)]
        period = float(near.mean()) if len(near) else float(centre)
    if period <= 0:
        raise ValueError("the time stamps do not advance")
    return period


def _straight_line(stamps: np.ndarray, positions: np.ndarray | None = None) -> tuple[float, float, float]:
    """The least-squares time of sample 0 and time per sample, and how far the furthest stamp is off."""

    def blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for first in range(0, len(stamps), _BLOCK):
            own = stamps[first : first + _BLOCK] - stamps[0]
            at = np.arange(first, first + len(own)) if positions is None else positions[first:][: len(own)]
            yield at - middle, own

    middle = (len(stamps) - 1) / 2 if positions is None else positions.mean()
    total, cross, spread = np.sum([(own.sum(), at @ own, at @ at) for at, own in blocks()], 0)
    period, mean = cross / spread, total / len(stamps)
    furthest = max(np.abs(own - mean - period * at).max() for at, own in blocks())
    return float(stamps[0] + (mean - period * middle)), float(period), float(furthest)


def spread_repeats(stamps: np.ndarray) -> np.ndarray:
    """Stamps that many rows share, as whole seconds are, with each row given its own time. Any unit."""
    if len(stamps) < 3 or (np.diff(stamps[:_MOST_PAIRS]) == 0).mean() < _COARSE_SHARE:
        return stamps
    firsts = np.flatnonzero(np.append(True, stamps[1:] != stamps[:-1]))
    if len(firsts) < 3:
        raise ValueError("the time stamps are too coarse to give a rate: pass sampling_rate= (in Hz)")
    starts, counts = stamps[firsts], np.diff(firsts, append=len(stamps))
    lengths, inner = np.diff(starts, append=np.inf), slice(1, -1)
    tick = np.quantile(lengths[inner], 0.5, method="lower")
    if len(firsts) > 3:
        start, period, furthest = _straight_line(starts[1:], firsts[1:])
        if furthest < min(period, tick / 2):
            return start + period * np.arange(len(stamps))
    # A run of equal stamps is partial where the recording, or a gap, begins or ends within it.
    is_cut = (lengths > 1.5 * tick) | (lengths < 0)
    is_late = np.append(True, is_cut[:-1]) & ~is_cut
    if not (is_whole := ~is_cut & ~is_late).any():
        raise ValueError("the time stamps do not advance")
    period = lengths[is_whole].sum() / counts[is_whole].sum()
    steps = np.where(is_whole & (2 * counts * period > lengths), lengths / counts, period)
    starts = np.where(is_late, starts + lengths - counts * period, starts)
    return np.repeat(starts - firsts * steps, counts) + np.repeat(steps, counts) * np.arange(len(stamps))


def _steady_lag(
    stamps_s: np.ndarray, nominal_s: np.ndarray, place: Place, longest_gap_s: float
) -> np.ndarray:
    """How far the stamps run ahead of a gapless clock, with jitter and lone corrupt stamps removed.

    A jump of over `longest_gap_s` is a corrupt stamp if it is at either end, and refused anywhere else.
    """
    raw = stamps_s - nominal_s
    lag = np.empty_like(raw)
    for first in range(0, len(raw), _BLOCK):  # The filter makes several copies of what it is given.
        before = min(first, _SMOOTHING)
        own = scipy.ndimage.median_filter(
            raw[first - before : first + _BLOCK + _SMOOTHING], _SMOOTHING, mode="mirror"
        )
        lag[first : first + _BLOCK] = own[before : before + _BLOCK]
    # The filter also swallows a real gap just after the first stamps or before the last.
    shortest_gap = max(_GAP_PERIODS * nominal_s[1], _RESET_S)
    head, tail = slice(0, _SMOOTHING), slice(-_SMOOTHING, None)
    early = np.maximum.accumulate(raw[head]) - lag[head]
    late = np.minimum.accumulate(raw[tail][::-1])[::-1] - lag[tail]
    if stamps_s[0] > 0 or (len(raw) > 2 and raw[1] - raw[0] < shortest_gap):  # A lone zero is a known fault.
        lag[head] += np.where((-early > shortest_gap) & (-early < longest_gap_s), early, 0)
    lag[tail] += np.where((late > shortest_gap) & (late < longest_gap_s), late, 0)
    times = np.add(lag, nominal_s, out=raw)
    steps = np.subtract(times[1:], times[:-1], out=times[:-1])
    if (steps < -_RESET_S).any():
        at = int(np.argmax(steps < -_RESET_S))
        raise ValueError(f"the clock goes back {-steps[at]:.3f} s at {place(at + 1)}; split the file there")
    if steps.sum() > MAX_DURATION_S:
        raise ValueError(
            f"the time stamps span more than the limit of {MAX_DURATION_S // 86400} days; "
            f"the largest jump is at {place(int(steps.argmax()) + 1)}"
        )
    if (lost_s := lag[-1] - lag[0]) > longest_gap_s:
        raise ValueError(
            f"the gaps add up to {lost_s / 3600:.3g} h, over the limit of {longest_gap_s / 3600:g} h; "
            f"the largest is at {place(int(steps.argmax()) + 1)}"
        )
    return lag


def regularise(
    stamps_s: np.ndarray,
    values: np.ndarray | LazySamples,
    place: Place,
    longest_gap_s: float = MAX_DURATION_S,
) -> Stream:
    """Resamples (channels, time) `values` by their stamps. `place` names an index in error messages."""
    stamps_s = spread_repeats(stamps_s)
    period = typical_period(stamps_s)
    start_s, slope, furthest = _straight_line(stamps_s)
    times, origin_s = stamps_s, 0.0
    if not (is_even := furthest < 0.45 * period and slope * len(times) <= MAX_DURATION_S):
        nominal_s = np.arange(len(stamps_s)) * period
        times = _steady_lag(stamps_s, nominal_s, place, longest_gap_s)
        origin_s = float(times[0])
        times -= origin_s
        np.maximum.accumulate(np.add(times, nominal_s, out=times), out=times)
        del nominal_s
        first, slope, furthest = _straight_line(times[1:-1] if len(times) > 3 else times)
        start_s = origin_s + first - slope * (len(times) > 3)
        is_even = furthest < 0.45 * period and np.diff(times).max() < _GAP_PERIODS * period
    rate = 1 / slope if is_even else 1 / period
    if abs(round(rate) - rate) * (times[-1] - times[0]) < 1 and round(rate):
        rate = round(rate)
    if is_even:
        held = values.astype(np.float32, copy=False) if isinstance(values, np.ndarray) else values
        return Stream(held, rate, start_s=start_s)
    stream = _interpolated(times, Stream(values, rate), max(_GAP_PERIODS * period, _SHORTEST_GAP_S))
    is_small = stream.length * stream.channel_count <= _MOST_HELD
    return replace(stream, samples=stream.data if is_small else stream.samples, start_s=origin_s)


def _interpolated(times: np.ndarray, rows: Stream, shortest_gap_s: float) -> Stream:
    """A view of `rows`, which were taken at `times` from 0, on the grid of its rate. Gaps take no memory."""
    rate, before = rows.sampling_rate, np.flatnonzero(np.diff(times) > shortest_gap_s)
    gap_starts, gap_stops = np.rint(times[before] * rate) + 1, np.rint(times[before + 1] * rate)

    def read(start: int, stop: int) -> np.ndarray:
        grid = np.arange(start, stop) / rate
        first, last = np.searchsorted(times, grid[[0, -1]], "right")
        near = slice(max(first - 1, 0), min(last + 1, len(times)))
        block = np.empty((rows.channel_count, stop - start), np.float32)
        for row, values in zip(block, rows.read(near.start, near.stop), strict=True):
            row[:] = np.interp(grid, times[near], values)
        for gap in range(np.searchsorted(gap_stops, start, "right"), np.searchsorted(gap_starts, stop)):
            block[:, max(int(gap_starts[gap]) - start, 0) : int(gap_stops[gap]) - start] = np.nan
        return block

    samples = LazySamples((rows.channel_count, round(times[-1] * rate) + 1), read)
    return Stream(samples, rate, long_gaps=_long_ones(gap_starts / rate, gap_stops / rate))


def _long_ones(starts_s: np.ndarray, ends_s: np.ndarray) -> tuple[tuple[float, float], ...]:
    is_long = ends_s - starts_s > LONG_GAP_S
    return tuple(zip(starts_s[is_long].tolist(), ends_s[is_long].tolist(), strict=True))


class BlockGrid(NamedTuple):
    """Unbroken runs of samples: run i is samples `first[i]` to `first[i + 1]`, laid from `position[i]`."""

    start_s: float
    first: np.ndarray
    position: np.ndarray

    @property
    def length(self) -> int:
        return int(self.position[-1] + self.first[-1] - self.first[-2])

    def long_gaps(self, sampling_rate: float) -> tuple[tuple[float, float], ...]:
        """As a `Stream` lists them."""
        ends = self.position + np.diff(self.first)
        return _long_ones(ends[:-1] / sampling_rate, self.position[1:] / sampling_rate)


def lay_blocks(
    stamps_s: np.ndarray, edges: np.ndarray, sampling_rate: float, place: Place, longest_gap_s: float
) -> BlockGrid:
    """Lays stamped blocks of sound on a grid. Block i holds samples `edges[i]` to `edges[i + 1]`.

    Interpolating would colour the sound, so blocks stay end to end until the stamps clearly disagree.
    """
    lag = _steady_lag(stamps_s, edges[:-1] / sampling_rate, place, longest_gap_s)
    blocks, lags = [], []
    block = 0
    while block < len(lag):
        ahead = lag[block : block + _SMOOTHING]
        settled = float(np.median(ahead[np.abs(ahead - lag[block]) <= _BLOCK_TOLERANCE_S]))
        blocks.append(block)
        lags.append(settled)
        block = _next_departure(lag, block + 1, settled)
    first = edges[[*blocks, len(lag)]]
    position = first[:-1] + np.rint((np.array(lags) - lags[0]) * sampling_rate).astype(np.int64)
    return BlockGrid(lags[0], first, np.maximum.accumulate(position))


def _next_departure(lag: np.ndarray, start: int, settled: float) -> int:
    reach = 64  # Doubling keeps the search linear, with no gaps or with thousands.
    while start < len(lag):
        departed = np.abs(lag[start : start + reach] - settled) > _BLOCK_TOLERANCE_S
        if departed.any():
            return start + int(departed.argmax())
        start, reach = start + reach, reach * 2
    return len(lag)
