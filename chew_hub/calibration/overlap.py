"""Whether two recordings are one: copies of each other, or neighbouring pieces."""

from datetime import datetime

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from chew_hub.recording import Recording, Stream
from chew_hub.signal.gaps import bridge
from chew_hub.signal.resampling import resample

_PREDICTOR_ORDER = 8
_COPY_RATE_HZ, _LONGEST_COMPARED_S, _SHORTEST_SHARED_S = 1000, 1200, 2
# In standard deviations of the match at other shifts. Unrelated recordings reach about 5.
_COPY_MATCH = 7.0
_COPY_CORRELATION = 0.8
# Samples read on each side of a seam, that carry its jolt, and that say how restless the signal is there.
_SEAM_REACH, _SEAM_STEPS, _SEAM_CONTEXT = 4000, 2, 40
_ABUTTING_S = 0.5


def are_copies(first: Recording, second: Recording) -> bool:
    """Whether they share 2 s or more of signal, whatever its trim, gain, rate and order of channels.

    The first 20 minutes of each are compared, in the first stream that both have.
    """
    if not (pairs := _shared_streams(first, second)):
        return False
    rate = min(_COPY_RATE_HZ, *(stream.sampling_rate for stream in pairs[0]))
    a, b = (_opening(resample(stream, rate)) for stream in pairs[0])
    shortest = round(_SHORTEST_SHARED_S * rate)
    if not len(a) or not len(b) or min(a.shape[1], b.shape[1]) < 2 * shortest:
        return False
    # Only what cannot be predicted is compared, as two takes of steady chewing are alike too.
    news_a, news_b = np.sign(_residual(a[:1], _predictor(a[:1]))), np.sign(_residual(b, _predictor(b)))
    shifts = scipy.signal.correlation_lags(b.shape[1], a.shape[1])
    shared = np.minimum(b.shape[1], a.shape[1] + shifts) - shifts.clip(min=0)
    match = np.abs(scipy.signal.fftconvolve(news_b, news_a[:, ::-1], axes=1)) / np.sqrt(shared)
    match = match[:, shared >= shortest]
    clear = match[match.max(1) > _COPY_MATCH * np.sqrt(np.mean(match**2, 1))]
    # One sound in the room of both matches as well, but it does not make up most channels.
    return any(
        _twinned_share(a, b, shift) > 0.5 for shift in set(shifts[shared >= shortest][clear.argmax(1)])
    )


def seam_chance(first: Recording, second: Recording) -> float:
    """The chance that unrelated pieces would join end to start as well as these two do, in either order.

    It is 0 where one's clock starts as the other's ends. A cut in plain hiss leaves no trace.
    """
    orders = [(first, second), (second, first)]
    if first.start_time and second.start_time:
        apart_s = _clock_s(second.start_time) - _clock_s(first.start_time)
        if min(abs(apart_s - first.duration_s), abs(apart_s + second.duration_s)) < _ABUTTING_S:
            return 0.0
    return min((_join_chance(*pair) for order in orders for pair in _shared_streams(*order)), default=1.0)


def _clock_s(start_time: str) -> float:
    return datetime.fromisoformat(start_time if "T" in start_time else f"2000-01-01T{start_time}").timestamp()


def _shared_streams(first: Recording, second: Recording) -> list[tuple[Stream, Stream]]:
    return [
        (stream, second.streams[name]) for name, stream in first.streams.items() if name in second.streams
    ]


def _read(stream: Stream, start: int, stop: int) -> np.ndarray:
    samples = stream.read(max(start, 0), min(stop, stream.length)).astype(float)
    bridge(samples)
    return samples


def _opening(stream: Stream) -> np.ndarray:
    samples = _read(stream, 0, round(_LONGEST_COMPARED_S * stream.sampling_rate))
    # The liveliest channel comes first.
    changes = np.count_nonzero(np.diff(samples), axis=1)
    return samples[np.argsort(-changes, kind="stable")[: np.count_nonzero(changes)]]


def _twinned_share(a: np.ndarray, b: np.ndarray, shift: int) -> float:
    """The share of channels that have a near copy in the other, where `b` is `shift` samples late."""
    a, b = a[:, max(0, -shift) :], b[:, max(0, shift) :]
    length = min(a.shape[1], b.shape[1])
    # Smoothed, as a trim need not be a whole number of samples at this rate.
    both = scipy.ndimage.gaussian_filter1d(np.vstack([a[:, :length], b[:, :length]]), 1)
    both -= both.mean(1, keepdims=True)
    both /= np.linalg.norm(both, axis=1, keepdims=True) + 1e-300
    likeness = np.abs(both[: len(a)] @ both[len(a) :].T).max(int(len(a) <= len(b)))
    return float(np.mean(likeness > _COPY_CORRELATION))


def _predictor(x: np.ndarray) -> np.ndarray:
    """(channels, taps): for each channel, the filter that leaves what its own past does not predict."""
    filters = []
    for steps in np.diff(x):
        lags = np.array([steps[lag:] @ steps[: len(steps) - lag] for lag in range(_PREDICTOR_ORDER + 1)])
        lags[0] = 1.0001 * lags[0] or 1.0
        filters.append(np.convolve([1, -1], [1, *-scipy.linalg.solve_toeplitz(lags[:-1], lags[1:])]))
    return np.array(filters)


def _residual(x: np.ndarray, filters: np.ndarray) -> np.ndarray:
    rows = [scipy.signal.lfilter(taps, 1, row - row[0]) for taps, row in zip(filters, x, strict=True)]
    # In a flat or bridged stretch, only rounding error would be left.
    return np.array(rows) * (np.abs(np.diff(x, 2, prepend=x[:, :2])) > 0)


def _join_chance(before: Stream, after: Stream) -> float:
    """How rarely a splice between other moments of the two is as smooth as the one from end to start."""
    if (before.sampling_rate, before.channel_count) != (after.sampling_rate, after.channel_count):
        return 1.0
    a, b = _read(before, before.length - _SEAM_REACH, before.length), _read(after, 0, _SEAM_REACH)
    if min(a.shape[1], b.shape[1]) < 4 * _SEAM_CONTEXT:
        return 1.0
    filters = _predictor(np.hstack([a, b - b[:, :1] + a[:, -1:]]))
    (ends, later), starts = _ends_and_starts(a, filters), _ends_and_starts(b, filters)[1]
    actual = _jolt(ends[:, -1:], starts[:, :1], filters)[0]
    later = later[:, _PREDICTOR_ORDER + 1 + _SEAM_CONTEXT :]
    unbroken = _jolt(ends[:, : later.shape[1]], later, filters)
    if actual > np.quantile(unbroken, 0.995):
        return 1.0
    spliced = [_jolt(ends[:, -1:], starts[:, 1:], filters), _jolt(ends[:, :-1], starts[:, :1], filters)]
    return float(np.mean(np.concatenate(spliced) <= max(actual, np.median(unbroken))))


def _ends_and_starts(x: np.ndarray, filters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each (channels, stretches, values): how restless a stretch is, then its last or its first samples."""
    past = _PREDICTOR_ORDER + 1
    restless = sliding_window_view(_residual(x, filters)[:, past:] ** 2, _SEAM_CONTEXT, 1).mean(
        2, keepdims=True
    )
    stretches = sliding_window_view(x, past + _SEAM_CONTEXT, 1)
    return np.dstack([restless, stretches[..., -past:]]), np.dstack([restless, stretches[..., :_SEAM_STEPS]])


def _jolt(ends: np.ndarray, starts: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """(splices,): the surprise at each join, beside how restless the signal is on either side."""
    shape = np.broadcast_shapes(ends.shape[:2], starts.shape[:2])
    joined = np.dstack([np.broadcast_to(x[..., 1:], (*shape, x.shape[2] - 1)) for x in (ends, starts)])
    surprise = np.einsum("cstk,ck->cst", sliding_window_view(joined, filters.shape[1], 2), filters[:, ::-1])
    return np.log1p((surprise**2).mean(2) / (np.sqrt(ends[..., 0] * starts[..., 0]) + 1e-20)).sum(0)
