"""Chews in jaw motion: the rhythm's peaks, corrected by what plainly stands in the signal."""

import numpy as np
import scipy

from chew_hub.decoding.cycles import TRACE_RATE, ChewSettings, Cycles, find_cycles, principal_motion

# In samples: a peak's bases lie within the first, and filtering moves it by half the second at most.
_BASES, _SHIFT = 37, 9
# A chew's usual height is this percentile of so many chews around it.
_USUAL, _NEIGHBOURS = 70, 11


def jaw_cycles(trace: np.ndarray, settings: ChewSettings, is_cut: bool = False) -> Cycles:
    """The chews in (channels, time) of jaw motion at TRACE_RATE, in any unit, sign and order.

    A chew counts if its bite lies whole in the trace. With `is_cut` the trace was cut out of chewing; if it
    does not show which way is the bite, the part cycles at its two ends may then add up to one.
    """
    motion = principal_motion(trace)
    rhythm = find_cycles(motion, settings)
    if len(rhythm.times) < 2:
        return rhythm
    x, beats = scipy.ndimage.gaussian_filter1d(motion[0], 1, mode="nearest"), _samples(rhythm.times)
    peaks, found = scipy.signal.find_peaks(x, prominence=0, wlen=_BASES)
    shapes = np.zeros((2, len(x)))
    shapes[:, peaks] = found["prominences"], x[peaks] - (x[found["left_bases"]] + x[found["right_bases"]]) / 2
    prominences, heights = scipy.ndimage.maximum_filter1d(shapes, _SHIFT)[:, beats]
    usual = _usual(heights) + 1e-300
    # The rhythm runs on into the stillness before and after a bout, and through a beat that was skipped.
    kept = prominences > settings.chew_faint_share * usual
    if not len(firm := np.flatnonzero(prominences > settings.chew_end_share * usual)):
        return rhythm
    kept[: firm[0]] = kept[firm[-1] + 1 :] = False
    # It also passes over a chew that came early.
    taken, sizes = np.zeros(len(x), bool), shapes[0, peaks] / np.interp(peaks, beats, usual)
    taken[beats[kept]] = True
    taken = scipy.ndimage.maximum_filter1d(taken, 2 * int(_samples(settings.chew_min_gap_s)) - 1)
    is_plain = (sizes > settings.chew_plain_share) & ~taken[peaks]
    at, scores = np.r_[beats[kept], peaks[is_plain]], np.r_[rhythm.scores[kept], sizes[is_plain].clip(max=1)]
    if is_cut and _skew(x, beats[kept], rhythm.periods) < settings.chew_clear_skew:
        longest = _samples(settings.chew_pause_cycles * rhythm.periods)
        head = _part_before(x, at.min(), longest[0]) / usual[0]
        tail = _part_before(x[::-1], len(x) - 1 - at.max(), longest[-1]) / usual[-1]
        if min(head, tail) > settings.chew_end_share and (head + tail) / 2 > settings.chew_cut_share:
            at, scores = np.r_[at, 0 if head > tail else len(x) - 1], np.r_[scores, min(head, tail, 1)]
    order = at.argsort()
    return Cycles(at[order] / TRACE_RATE, np.interp(at[order], beats, rhythm.periods), scores[order])


def _samples(seconds: np.ndarray | float) -> np.ndarray:
    return np.rint(seconds * TRACE_RATE).astype(int)


def _usual(heights: np.ndarray) -> np.ndarray:
    if len(heights) > _NEIGHBOURS:
        return scipy.ndimage.percentile_filter(heights, _USUAL, _NEIGHBOURS)
    return np.full(len(heights), np.percentile(heights, _USUAL))


def _skew(x: np.ndarray, beats: np.ndarray, periods: np.ndarray) -> float:
    """How much sharper the peaks are than the troughs, between the first beat and the last."""
    wave = (x - scipy.ndimage.uniform_filter1d(x, int(_samples(np.median(periods)))))[
        beats[0] : beats[-1] + 1
    ]
    return float(np.mean((wave - wave.mean()) ** 3) / (wave.std() ** 3 + 1e-100))


def _part_before(x: np.ndarray, peak: int, longest: int) -> float:
    """How far the signal falls before it rises to its first peak."""
    trough = x[: peak + 1].argmin()
    return float(x[: trough + 1].max() - x[trough]) if peak < longest else 0.0
