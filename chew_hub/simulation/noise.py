"""Random curves, spectra and levels, from which the renderers are built."""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.random import Generator

# Spectral shapes are given in dB at this many frequencies, an octave apart and ending at Nyquist.
OCTAVES = 7


def amplitude(decibels: float | np.ndarray) -> np.ndarray:
    """The gain of so many decibels."""
    return np.asarray(10 ** (decibels / 20), np.float32)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """A draw whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def white(rng: Generator, *shape: int) -> np.ndarray:
    """Gaussian noise of unit variance."""
    return rng.standard_normal(shape, np.float32)


def unit_rms(x: np.ndarray) -> np.ndarray:
    """Scaled to a root mean square of 1."""
    return x / (np.sqrt(np.mean(x**2)) + np.float32(1e-12))


def filtered(x: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """`x` through a zero-phase filter with one gain for each of its Fourier bins."""
    return scipy.fft.irfft(scipy.fft.rfft(x) * gain.astype(np.float32), x.shape[-1])


def coloured(x: np.ndarray, shape_db: np.ndarray, cutoff: float = np.inf, order: float = 4) -> np.ndarray:
    """`x` through a spectral shape, and a low-pass whose `cutoff` is in cycles per sample."""
    cycles = np.fft.rfftfreq(x.shape[-1]).clip(1e-6)
    gain = amplitude(np.interp(np.log2(cycles * 2) + OCTAVES - 1, np.arange(OCTAVES), shape_db))
    return filtered(x, gain / np.sqrt(1 + (cycles / cutoff) ** (2 * order)) if cutoff < np.inf else gain)


def random_shape(rng: Generator, ripple_db: float, tilt_db: tuple[float, float] = (0, 0)) -> np.ndarray:
    """A spectral shape with a slope from the range `tilt_db` per octave, and ripples on it."""
    return rng.normal(0, ripple_db, OCTAVES) + rng.uniform(*tilt_db) * (np.arange(OCTAVES) - OCTAVES // 2)


def wander(
    rng: Generator, length: int, rate: float, corner_hz: float, channels: int = 1, order: float = 2
) -> np.ndarray:
    """(channels, length) of unit noise with little above `corner_hz`."""
    padded = scipy.fft.next_fast_len(length + 16, real=True)
    gain = 1 / np.sqrt(1 + (np.fft.rfftfreq(padded, 1 / rate) / corner_hz) ** (2 * order))
    return filtered(white(rng, channels, padded), gain / np.sqrt(np.mean(gain**2)))[:, :length]


def add_at(track: np.ndarray, piece: np.ndarray, start: int) -> None:
    """Adds `piece` along the last axis, dropping what falls outside `track`."""
    first, last = max(start, 0), min(start + piece.shape[-1], track.shape[-1])
    if first < last:
        track[..., first:last] += piece[..., first - start : last - start]


def faded(x: np.ndarray, samples: int) -> np.ndarray:
    """With so many samples faded in and out."""
    index = np.arange(x.shape[-1], dtype=np.float32)
    return x * (np.minimum(index, index[::-1]) / samples).clip(max=1)


def pick(rng: Generator, lengths: Sequence[int], weights: Sequence[float] | float = 1.0) -> int:
    """The index of one clip. Long clips weigh more, but not so much that two of them drown the rest."""
    chances = np.sqrt(lengths) * weights
    return int(rng.choice(len(chances), p=chances / chances.sum()))


def beats(rng: Generator, duration_s: float, period_s: float, jitter: float) -> np.ndarray:
    """Times of a loosely regular beat."""
    steps = period_s * np.exp(rng.normal(0, jitter, int(2 * duration_s / period_s) + 4))
    times = np.cumsum(steps) - rng.uniform(0, period_s)
    return times[(times >= 0) & (times < duration_s)]
