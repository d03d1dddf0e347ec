"""A sensor that repeats one value, or writes zeros, has stopped: it is not at rest."""

from dataclasses import replace
from typing import Any

import numpy as np

from chew_hub.recording import LazySamples, Stream
from chew_hub.sensors.units import quantity_of, triples

# A working sensor's noise changes some channel sooner. A coarse accelerometer at rest can take longer.
FROZEN_S, FROZEN_ACCELERATION_S = 5.0, 10.0
# A coarse sensor at rest steps from one value to the next, but holds none for this long.
LONGEST_STEP_S = 30.0
# m/s², under any sensor's step. Resampling leaves a constant only this constant.
_ACCELERATION_NOISE = 1e-4
_EDGE = 16  # Samples.


def without_frozen(stream: Stream) -> Stream:
    """A view with a gap wherever all channels, or an accelerometer's three, are frozen or read 0 g."""
    sensors: list[tuple[Any, float, float]] = [
        (rows, _ACCELERATION_NOISE, FROZEN_ACCELERATION_S)
        for rows in triples(stream, "acc")
        if len(rows) == 3
    ]
    if not any(map(quantity_of, stream.channels)):
        sensors.append((slice(None), 0.0, FROZEN_S))
    elif others := [row for row, name in enumerate(stream.channels) if not quantity_of(name)]:
        sensors.append((others, 0.0, FROZEN_S))

    def read(start: int, stop: int) -> np.ndarray:
        padded = stream.read(start - _EDGE, stop + _EDGE)
        block = padded[:, _EDGE:-_EDGE]
        for rows, noise, seconds in sensors:
            least = max(round(seconds * stream.sampling_rate), 2 * _EDGE)
            if _may_be_frozen(padded[rows], least, noise):
                longest = round(LONGEST_STEP_S * stream.sampling_rate)
                first = max(start - longest - least, 0)
                around = stream.read(first, min(stop + longest + least, stream.length))[rows]
                is_frozen = _in_long_runs(around, least, longest, noise)[start - first : stop - first]
                block[rows] = np.where(is_frozen, np.nan, block[rows])
            if noise and (is_zero := (np.abs(block[rows]) <= noise).all(0)).any():
                block[rows] = np.where(is_zero, np.nan, block[rows])
        return block

    return replace(stream, samples=LazySamples((stream.channel_count, stream.length), read))


def _repeats(values: np.ndarray, noise: float) -> np.ndarray:
    """Whether each sample but the first has a value, and in every channel the one before."""
    is_absent = ~np.isfinite(values)
    steps = np.diff(np.where(is_absent, 0, values))
    return ((np.abs(steps) <= noise) & ~np.diff(is_absent)).all(0) & ~is_absent[:, 1:].all(0)


def _may_be_frozen(padded: np.ndarray, least: int, noise: float) -> bool:
    """A quick look: a long run either crosses an end of the block, or holds two of a few spaced samples."""
    ends = (_repeats(end, noise) for end in (padded[:, : 2 * _EDGE + 1], padded[:, -2 * _EDGE - 1 :]))
    if any(end[:_EDGE].all() or end[_EDGE:].all() for end in ends):
        return True
    return bool(_repeats(padded[:, :: least // 2], 10 * noise).any())


def _in_long_runs(values: np.ndarray, least: int, longest: int, noise: float) -> np.ndarray:
    firsts = np.flatnonzero(np.append(True, ~_repeats(values, noise)))
    lengths = np.diff(firsts, append=values.shape[1])
    # A sensor that freezes was lively just before, or is just after. One that steps is calm on both sides.
    has_value = np.isfinite(values[:, firsts]).any(0)
    is_calm, is_lively = (np.pad(has_value & own, 1) for own in (lengths > least / 5, lengths <= least / 5))
    is_step = (is_calm[:-2] | is_calm[2:]) & ~(is_lively[:-2] | is_lively[2:]) & (lengths < longest)
    return np.repeat((lengths >= least) & ~is_step, lengths)
