"""Mixing microphones into one channel."""

from dataclasses import replace

import numpy as np

from chew_hub.recording import LazySamples, Stream

# Correlations under which two channels are in opposite phase: of their samples, and of their steps, which
# a hum that both share cannot hide.
_OPPOSED, _OPPOSED_STEPS = -0.1, -0.5


def summed(block: np.ndarray) -> np.ndarray:
    """(channels, time) -> (1, time), with each channel that would cancel those before it turned over.

    Phase is judged over the whole block. A sample is NaN only where every channel's is.
    """
    if len(block) == 1:
        return block
    finite = np.isfinite(block)
    rows = block if finite.all() else np.where(finite, block, 0)
    total = rows[0].copy()
    for row in rows[1:]:
        is_opposed = len(row) > 2 and (
            _correlation(total - total.mean(), row - row.mean()) < _OPPOSED
            or _correlation(np.diff(total), np.diff(row)) < _OPPOSED_STEPS
        )
        total += -row if is_opposed else row
    total[~finite.any(0)] = np.nan
    return total[None]


def mono(stream: Stream) -> Stream:
    """A view of the mean of a stream's channels, none of which cancels another."""
    samples = LazySamples((1, stream.length), lambda a, b: summed(stream.read(a, b)) / stream.channel_count)
    return replace(stream, samples=samples, channels=(), units=())


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    return float(a @ b) / ((float(a @ a) * float(b @ b)) ** 0.5 or 1.0)
