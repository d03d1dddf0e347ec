"""From stamped samples to an even grid: the true rate, jitter, gaps and clock resets."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from chew_hub.recording import MAX_DURATION_S, Stream

_MAX_GRID_VALUES = 2**29
_SMOOTHING = 31
# A step back beyond this is a reset. Buffered radio links reorder stamps by less.
_RESET_S = 0.25
# A logger that falls back from 100 Hz to 20 Hz has lost nothing.
_GAP_PERIODS, _SHORTEST_GAP_S = 3.5, 0.12
_BLOCK_TOLERANCE_S = 0.003

Place = Callable[[int], str]


def typical_period(stamps: np.ndarray, positions: np.ndarray) -> float:
    """Time per sample, given each stamp's sample index. Gaps, jitter and rounded stamps do not bias it."""
    if len(stamps) < 2:
        raise ValueError("one time stamp gives no sampling rate")
    period = 0.0
    # Longer spans average out more jitter, but are only trusted while they hold no gap.
    for span in sorted({min(span, max(1, len(stamps) // 3)) for span in (24, 240, 2400)}):
        periods = (stamps[span:] - stamps[:-span]) / (positions[span:] - positions[:-span])
        centre = period or np.median(periods)
        near = periods[np.abs(periods - centre) <= abs(centre) * (0.01 if period else 0.06)]
        period = float(near.mean()) if len(near) else float(centre)
    if period <= 0:
        raise ValueError("the time stamps do not advance")
    return period


def _steady_lag(
    stamps_s: np.ndarray, nominal_s: np.ndarray, place: Place, longest_gap_s: float
) -> np.ndarray:
    """How far the stamps run ahead of a gapless clock, with jitter and lone corrupt stamps removed.

    A jump of over `longest_gap_s` is a corrupt stamp if it is at either end, and refused anywhere else.
    """
    raw = stamps_s - nominal_s
    lag = scipy.ndimage.median_filter(raw, _SMOOTHING, mode="mirror")
    # The filter also swallows a real gap just after the first stamps or before the last.
    shortest_gap = max(_GAP_PERIODS * nominal_s[1], _RESET_S)
    head, tail = slice(0, _SMOOTHING), slice(-_SMOOTHING, None)
    early = np.maximum.accumulate(raw[head]) - lag[head]
    late = np.minimum.accumulate(raw[tail][::-1])[::-1] - lag[tail]
    if stamps_s[0] > 0 or (len(raw) > 2 and raw[1] - raw[0] < shortest_gap):  # A lone zero is a known fault.
        lag[head] += np.where((-early > shortest_gap) & (-early < longest_gap_s), early, 0)
    lag[tail] += np.where((late > shortest_gap) & (late < longest_gap_s), late, 0)
    steps = np.diff(lag + nominal_s)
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
    stamps_s: np.ndarray, values: np.ndarray, place: Place, longest_gap_s: float = MAX_DURATION_S
) -> Stream:
    """Resamples (channels, time) `values` by their stamps. `place` names an index in error messages."""
    index = np.arange(len(stamps_s))
    period = typical_period(stamps_s, index)
    lag = _steady_lag(stamps_s, index * period, place, longest_gap_s)
    start_s = float(lag[0])
    times = np.maximum.accumulate(lag - start_s + index * period)
    slope, intercept = np.polyfit(index, times, 1)
    is_even = np.abs(times - slope * index - intercept)[1:-1].max(initial=0) < 0.45 * period
    is_even &= np.diff(times).max() < _GAP_PERIODS * period
    rate = float(1 / slope if is_even else 1 / period)
    if abs(round(rate) - rate) * times[-1] < 1 and round(rate):
        rate = round(rate)
    if is_even:
        return Stream(values.astype(np.float32), rate, start_s=start_s + float(intercept))

    length = round(times[-1] * rate) + 1
    if length * len(values) > _MAX_GRID_VALUES:
        raise ValueError(
            f"the gap before {place(int(np.diff(times).argmax()) + 1)} makes the stream too long to hold; "
            "split the file there"
        )
    grid = np.arange(length) / rate
    samples = np.empty((len(values), length), np.float32)
    for row, channel in zip(samples, values, strict=True):
        row[:] = np.interp(grid, times, channel)
    for before in np.flatnonzero(np.diff(times) > max(_GAP_PERIODS * period, _SHORTEST_GAP_S)):
        samples[:, round(times[before] * rate) + 1 : round(times[before + 1] * rate)] = np.nan
    return Stream(samples, rate, start_s=start_s)


class BlockGrid(NamedTuple):
    """Unbroken runs of samples: run i is samples `first[i]` to `first[i + 1]`, laid from `position[i]`."""

    start_s: float
    first: np.ndarray
    position: np.ndarray

    @property
    def length(self) -> int:
        return int(self.position[-1] + self.first[-1] - self.first[-2])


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
