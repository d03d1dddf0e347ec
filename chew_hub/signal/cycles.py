"""Chew cycles: the peaks of a jaw signal that keep its rhythm."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from chew_hub.signal.filters import band_pass

TRACE_RATE = 40
_PERIODS = np.arange(round(TRACE_RATE / 2.9), round(TRACE_RATE / 0.65))
# People chew about 0.9 to 2.2 times a second. The prior settles whether a second burst is a second chew.
_PERIOD_PRIOR = np.exp(-0.5 * (np.log(_PERIODS / TRACE_RATE * 1.45) / 0.55) ** 2)
_FRAME, _FRAME_HOP = 8 * TRACE_RATE, 2 * TRACE_RATE
_PEAK_COST, _RHYTHM_COST, _RESTART_COST = 0.12, 2.5, 0.7


class Cycles(NamedTuple):
    """Each chew's peak and length in seconds, and its size from 0 to 1 beside its neighbours."""

    times: np.ndarray
    periods: np.ndarray
    scores: np.ndarray


def find_cycles(trace: np.ndarray) -> Cycles:
    """`trace` is (channels, time) of chewing at TRACE_RATE, in any units, with a peak at each chew."""
    if trace.shape[1] <= _PERIODS[0] or not np.ptp(trace, axis=1).any():
        return Cycles(*np.empty((3, 0)))
    channels = band_pass(trace[np.ptp(trace, axis=1) > 0].astype(float), TRACE_RATE, 0.45, 4.0, order=2)
    channels /= _local_size(channels)
    rhythm = _autocorrelation(channels)
    # A channel counts by how rhythmic it is.
    weights = (rhythm * _PERIOD_PRIOR).max(2).mean(1).clip(0.01) ** 2
    signal = weights @ channels / weights.sum()
    frame_periods = _PERIODS[(np.tensordot(weights, rhythm, 1) * _PERIOD_PRIOR).argmax(1)]

    peaks, found = scipy.signal.find_peaks(signal, prominence=0.15, wlen=4 * TRACE_RATE)
    sizes = ((signal[peaks] + found["prominences"] / 2) / 2.5).clip(0, 1.5)
    centres = np.arange(len(frame_periods)) * _FRAME_HOP + _FRAME / 2
    periods = np.interp(peaks, centres, scipy.ndimage.median_filter(frame_periods, 3, mode="nearest"))
    kept = _best_chain(peaks.tolist(), sizes.tolist(), periods.tolist())
    return Cycles(peaks[kept] / TRACE_RATE, periods[kept] / TRACE_RATE, sizes[kept].clip(max=1))


def _local_size(channels: np.ndarray) -> np.ndarray:
    """Follows food as it softens, but not down into the noise of a pause."""
    power = scipy.ndimage.uniform_filter1d(channels**2, 3 * TRACE_RATE, axis=1).clip(0)
    return np.sqrt(
        power + 0.1 * np.quantile(power, 0.6, axis=1, keepdims=True) + 1e-6 * power.max(1, keepdims=True)
    )


def _autocorrelation(channels: np.ndarray) -> np.ndarray:
    """(channels, frames, periods)."""
    padded = np.pad(channels, ((0, 0), (0, max(0, _FRAME - channels.shape[1]))))
    frames = np.lib.stride_tricks.sliding_window_view(padded, _FRAME, axis=1)[:, ::_FRAME_HOP]
    correlation = scipy.fft.irfft(np.abs(scipy.fft.rfft(frames, 512)) ** 2)
    return correlation[..., _PERIODS] / (correlation[..., :1] + 1e-12)


def _best_chain(peaks: list[int], sizes: list[float], periods: list[float]) -> list[int]:
    """The peaks whose sizes, less a cost for each step off the beat, add up to most."""
    totals: list[float] = []
    previous: list[int] = []
    settled, best_settled = 0, -1  # Peaks so far back that a chain through them has paused.
    for index, (peak, size, period) in enumerate(zip(peaks, sizes, periods, strict=True)):
        while peak - peaks[settled] > 1.7 * period:
            if best_settled < 0 or totals[settled] > totals[best_settled]:
                best_settled = settled
            settled += 1
        options = [(0.0, -1)] + ([(totals[best_settled] - _RESTART_COST, best_settled)] if settled else [])
        for before in range(settled, index):
            options.append(
                (totals[before] - _RHYTHM_COST * math.log((peak - peaks[before]) / period) ** 2, before)
            )
        total, before = max(options)
        totals.append(total + size - _PEAK_COST)
        previous.append(before)
    chain = []
    index = int(np.argmax(totals)) if totals else -1
    while index >= 0:
        chain.append(index)
        index = previous[index]
    return chain[::-1]


def sound_envelope(samples: np.ndarray, sampling_rate: int) -> np.ndarray:
    """(time,) at TRACE_RATE: loudness of all channels, weighted to the highs, where a crunch is."""
    slope = np.diff(samples.reshape(len(samples), -1, sampling_rate // TRACE_RATE))
    return np.einsum("cft,cft->f", slope, slope) ** 0.3


def principal_motion(trace: np.ndarray) -> np.ndarray:
    """(1, time): the main direction of motion in the chewing band, with its sharper side up."""
    channels = band_pass(trace.astype(float), TRACE_RATE, 0.6, 4.0, order=2)
    direction = np.linalg.eigh(channels @ channels.T).eigenvectors[:, -1]
    return (np.copysign(1, np.sum((direction @ channels) ** 3)) * direction @ trace)[None]
