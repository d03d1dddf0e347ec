"""Chew cycles: the peaks of a jaw signal that keep its rhythm."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from chew_hub.signal.filters import band_pass

TRACE_RATE = 40
_PERIODS = np.arange(round(TRACE_RATE / 4.5), round(TRACE_RATE / 0.65))


class _Prior(NamedTuple):
    """How likely each period is, and that its half is a chew too: two cycles repeat as well as one."""

    weight: np.ndarray
    half_is_a_chew: np.ndarray


def _prior(spread: float, half_s: tuple[float, float]) -> _Prior:
    seconds = _PERIODS / TRACE_RATE
    return _Prior(
        np.exp(-0.5 * (np.log(seconds * 1.55) / spread) ** 2), np.interp(seconds / 2, half_s, [0, 0.7])
    )


# People chew about 0.9 to 2.2 times a second. Sound is held to that, as a chew often makes two bursts.
_SOUND, _MOTION = _prior(0.55, (0.3, 0.42)), _prior(0.9, (0.18, 0.25))
_FRAME, _FRAME_HOP = 8 * TRACE_RATE, 2 * TRACE_RATE
_STEEPEST = 3.0


@dataclass(kw_only=True, repr=False)
class ChewSettings:
    """How chews are picked from a trace. Costs are in units of a peak's size, which is about 1.

    Args:
        chew_prominence: How far a peak must stand out, in median sizes of the chewing band around it.
        chew_min_swing: The unfiltered movement at a peak, as a share of what is usual at the peaks nearby.
        chew_peak_cost: What each peak must be worth.
        chew_rhythm_cost: For each squared natural log of a cycle's length over the local period.
        chew_shortest_cycle, chew_hurry_cost: In periods; and the cost for each period that one falls short.
        chew_pause_cycles, chew_restart_cost: The periods from which a gap is a pause; and a pause's cost.
        chew_faint_share, chew_end_share: In jaw motion, the prominence that a chew needs, and that a bout's
            first and last need; as shares of the usual chew's height there.
        chew_plain_share, chew_min_gap_s: From this share a peak is a chew even off the beat, unless it is
            closer than this many seconds to another.
        chew_edge_cycles, chew_edge_size: A chew just outside a bout of jaw motion widens it, if it is within
            this many periods of the bout's last and has this size. With 0 periods, none does.
        chew_clear_skew: The skewness from which a signal shows which way is the bite.
        chew_cut_share: Below that, the mean share from which the two ends of a cut stretch make one chew.
        paper_band_hz: The pass band of the glasses paper's counter, from the paper.
        paper_prominence: Of its peaks, in standard deviations of that band.
    """

    chew_prominence: float = 0.15
    chew_min_swing: float = 0.2
    chew_peak_cost: float = 0.12
    chew_rhythm_cost: float = 1.6
    chew_shortest_cycle: float = 0.8
    chew_hurry_cost: float = 4.0
    chew_pause_cycles: float = 1.7
    chew_restart_cost: float = 0.7
    chew_faint_share: float = 0.08
    chew_end_share: float = 0.25
    chew_plain_share: float = 0.45
    chew_min_gap_s: float = 0.25
    chew_edge_cycles: float = 0.0
    chew_edge_size: float = 0.8
    chew_clear_skew: float = 0.12
    chew_cut_share: float = 0.65
    paper_band_hz: Sequence[float] = (0.5, 3.0)
    paper_prominence: float = 0.5


class Cycles(NamedTuple):
    """Each chew's peak and length in seconds, and its size from 0 to 1 beside its neighbours."""

    times: np.ndarray
    periods: np.ndarray
    scores: np.ndarray


def moving(trace: np.ndarray) -> np.ndarray:
    """The channels that are not flat."""
    return trace[np.ptp(trace, axis=1) > 0]


def find_cycles(trace: np.ndarray, settings: ChewSettings, is_sound: bool = False) -> Cycles:
    """`trace` is (channels, time) of chewing at TRACE_RATE, in any units, with a peak at each chew."""
    if trace.shape[1] <= _PERIODS[0] or not len(trace := moving(trace).astype(float)):
        return Cycles(*np.empty((3, 0)))
    channels = _levelled(trace)
    rhythm = _rhythm(channels, _SOUND if is_sound else _MOTION)
    weights = _rhythm_weights(rhythm)
    signal = weights @ channels / weights.sum()
    frame_periods = _PERIODS[np.tensordot(weights, rhythm, 1).argmax(1)]

    peaks, found = scipy.signal.find_peaks(signal, prominence=settings.chew_prominence, wlen=4 * TRACE_RATE)
    sizes = ((signal[peaks] + found["prominences"] / 2) / 2.5).clip(0, 1.5)
    is_real = _has_movement(trace[weights.argmax()], peaks, settings.chew_min_swing)
    peaks, sizes = peaks[is_real], sizes[is_real]
    centres = np.arange(len(frame_periods)) * _FRAME_HOP + _FRAME / 2
    periods = np.interp(peaks, centres, scipy.ndimage.median_filter(frame_periods, 3, mode="nearest"))
    kept = _best_chain(peaks.tolist(), sizes.tolist(), periods.tolist(), settings)
    return Cycles(peaks[kept] / TRACE_RATE, periods[kept] / TRACE_RATE, sizes[kept].clip(max=1))


def _levelled(trace: np.ndarray) -> np.ndarray:
    """The chewing band at about unit size. That follows softening food, but not down into a pause's noise."""
    channels = band_pass(trace, TRACE_RATE, 0.85, 5.0, order=2)
    # The median is not moved by a wide bite between chews.
    size = np.array([scipy.ndimage.median_filter(row, 3 * TRACE_RATE + 1) for row in np.abs(channels)])
    floor = 0.1 * np.quantile(size, 0.7, axis=1, keepdims=True) ** 2 + 1e-3 * np.mean(
        channels**2, 1, keepdims=True
    )
    return channels / np.sqrt(size**2 + floor + 1e-300)


def _has_movement(channel: np.ndarray, peaks: np.ndarray, min_swing: float) -> np.ndarray:
    """The filter rings on into a pause, so a peak must also stand in the unfiltered signal."""
    if not len(peaks):
        return np.zeros(0, bool)
    swing = scipy.ndimage.morphological_gradient(channel, TRACE_RATE * 2 // 5)[peaks]
    return swing > min_swing * scipy.ndimage.percentile_filter(swing, 70, 15)


def _rhythm(channels: np.ndarray, prior: _Prior) -> np.ndarray:
    """(channels, frames, periods): autocorrelation, weighted by the prior."""
    padded = np.pad(np.tanh(2 * channels), ((0, 0), (0, max(0, _FRAME - channels.shape[1]))))
    frames = np.lib.stride_tricks.sliding_window_view(padded, _FRAME, axis=1)[:, ::_FRAME_HOP]
    correlation = scipy.fft.irfft(np.abs(scipy.fft.rfft(frames, 512)) ** 2)
    correlation /= correlation[..., :1] + 1e-12
    halves = np.maximum(correlation[..., _PERIODS // 2], correlation[..., (_PERIODS + 1) // 2]).clip(0)
    return (correlation[..., _PERIODS] - prior.half_is_a_chew * halves) * prior.weight


def _rhythm_weights(rhythm: np.ndarray) -> np.ndarray:
    """A channel counts by how rhythmic it is."""
    return rhythm.max(2).mean(1).clip(0.01) ** 2


def _best_chain(
    peaks: list[int], sizes: list[float], periods: list[float], settings: ChewSettings
) -> list[int]:
    """The peaks whose sizes, less a cost for each step off the beat, add up to most."""
    totals: list[float] = []
    previous: list[int] = []
    settled, best_settled = 0, -1  # Peaks so far back that a chain through them has paused.
    for index, (peak, size, period) in enumerate(zip(peaks, sizes, periods, strict=True)):
        while peak - peaks[settled] > settings.chew_pause_cycles * period:
            if best_settled < 0 or totals[settled] > totals[best_settled]:
                best_settled = settled
            settled += 1
        options = [(0.0, -1)]
        if settled:
            options.append((totals[best_settled] - settings.chew_restart_cost, best_settled))
        for before in range(settled, index):
            beats = (peak - peaks[before]) / period
            # A cycle can be drawn out, but hardly hurried.
            cost = settings.chew_hurry_cost * max(0, settings.chew_shortest_cycle - beats)
            cost += settings.chew_rhythm_cost * math.log(beats) ** 2
            options.append((totals[before] - cost, before))
        total, before = max(options)
        totals.append(total + size - settings.chew_peak_cost)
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
    """(1, time): the rhythmic motion that the channels share, whatever their unit, sign and order."""
    trace = moving(trace).astype(float)
    if not len(trace) or trace.shape[1] <= _PERIODS[0]:
        return np.zeros((1, 0))
    trace = np.array([scipy.ndimage.median_filter(row, 3) for row in trace])  # A crunch makes spikes.
    # A sensor that slips makes a step, which would ring through the filter for a whole cycle.
    slope = np.diff(trace, prepend=trace[:, :1])
    limit = _STEEPEST * scipy.ndimage.uniform_filter1d(np.abs(slope), 2 * TRACE_RATE, axis=1).clip(0)
    trace = slope.clip(-limit, limit).cumsum(1)
    channels = band_pass(trace, TRACE_RATE, 0.6, 4.0, order=2)
    scale = 1 / (np.abs(channels).mean(1, keepdims=True) + 1e-300)
    scale *= _rhythm_weights(_rhythm(channels * scale, _MOTION))[:, None]
    channels *= scale
    direction = np.linalg.eigh(channels @ channels.T).eigenvectors[:, -1]
    # The bite is the sharper side.
    return (np.copysign(1, np.sum((direction @ channels) ** 3)) * direction @ (trace * scale))[None]
