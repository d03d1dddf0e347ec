"""Whether takes labelled as chewing hold a chew's rhythm, and takes labelled `other` do not."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy

from chew_hub.calibration.takes import Take
from chew_hub.decoding.cycles import TRACE_RATE
from chew_hub.recording import Recording, Stream
from chew_hub.result import OTHER
from chew_hub.signal.filters import band_pass
from chew_hub.signal.gaps import bridge
from chew_hub.signal.resampling import resample

# The checks read this much of a take, so that a long one costs no more.
_LONGEST_READ_S = 300
_BAND_HZ, _FRAME_S = (0.7, 6.0), 6
_CHEW_LAGS = slice(round(0.35 * TRACE_RATE), round(1.3 * TRACE_RATE))
_LONG_FRAME_S, _LONG_LAGS = 12, slice(4 * TRACE_RATE, 6 * TRACE_RATE)
# A take has pauses, so its most rhythmic 40% speaks for it.
_QUANTILE = 0.6
# A faster beat of this relative height is the true one: syllables, or a toothbrush.
_FASTER_BEAT = 0.8
# Noise, talk and faces reach a strength of 0.2 to 0.4, and a jaw's own motion 0.5 to 0.8.
_CLEAR_STRENGTH = 0.45
# Walking in WISDM has a steadiness of 0.87 to 0.99, and real chewing about 0.75.
_GAIT_STEADINESS = 0.87


class Rhythm(NamedTuple):
    """A beat at the pace of chewing, from 0 to about 1."""

    strength: float  # How well the signal repeats one beat later.
    steadiness: float  # How much of that is left 4 to 6 s later.


def opening(recording: Recording, stream: Stream, rate: int) -> np.ndarray:
    """(channels, time) at `rate` Hz: one of the recording's streams, up to 5 minutes, with gaps bridged."""
    samples = resample(stream, rate).read_seconds(0, min(int(recording.duration_s), _LONGEST_READ_S))
    bridge(samples)
    return samples


def chew_rhythm(traces: np.ndarray) -> Rhythm:
    """Of the most rhythmic channel of `traces`, which is (channels, time) at TRACE_RATE in any units."""
    x = band_pass(traces.astype(float), TRACE_RATE, *_BAND_HZ, order=2)
    x = np.tanh(x / (2 * np.median(np.abs(x), 1, keepdims=True) + 1e-300))
    lags = _autocorrelation(x, _FRAME_S)
    peaks = lags * (lags == scipy.ndimage.maximum_filter1d(lags, 3))
    beat, faster = peaks[..., _CHEW_LAGS].max(2), peaks[..., 1 : _CHEW_LAGS.start].max(2)
    strengths = np.quantile(beat * (faster < _FASTER_BEAT * beat), _QUANTILE, axis=1)
    lags = _autocorrelation(x[strengths.argmax()], _LONG_FRAME_S)
    lags /= _LONG_FRAME_S * TRACE_RATE - np.arange(lags.shape[1])
    steadiness = lags[:, _LONG_LAGS].max(1) / lags[:, _CHEW_LAGS].max(1).clip(min=1e-12)
    return Rhythm(float(strengths.max()), float(np.median(steadiness)))


def _autocorrelation(x: np.ndarray, frame_s: int) -> np.ndarray:
    """(..., frames, lags) up to half a frame, with a frame starting each second."""
    size = frame_s * TRACE_RATE
    frames = np.lib.stride_tricks.sliding_window_view(x, min(size, x.shape[-1]), -1)[..., ::TRACE_RATE, :]
    lags = scipy.fft.irfft(np.abs(scipy.fft.rfft(frames, 2 * size)) ** 2)[..., : size // 2]
    return lags / (lags[..., :1] + 1e-300)


def doubt_chewing(
    takes: Sequence[Take],
    chewing_labels: Sequence[str],
    traces_of: Callable[[Recording], np.ndarray],
    least_found_share: float,
    least_strength: float,
) -> str | None:
    """Why a take's label is wrong about whether it is chewing, and what to record again; or None.

    A take needs a clear rhythm that is not as even as footsteps; or only one of `least_strength`, if the
    checkpoint finds `least_found_share` of it. `traces_of` gives (channels, time) at TRACE_RATE.
    """
    lacking, chewed = [], []
    for take in (take for take in takes if take.label in (*chewing_labels, OTHER)):
        strength, steadiness = chew_rhythm(traces_of(take.recording))
        is_clear = strength >= _CLEAR_STRENGTH and steadiness < _GAIT_STEADINESS
        is_known = take.found_share >= least_found_share and strength >= least_strength
        if take.label != OTHER and not (is_known or is_clear):
            lacking.append(take)
        # `other` is there to correct what the checkpoint finds wrongly, so the signal must agree with it.
        elif take.label == OTHER and take.is_found and strength >= _CLEAR_STRENGTH:
            chewed.append(take)
    if lacking and chewed:
        return (
            f"{chewed[0]} has a chew's rhythm and {lacking[0]} has not. "
            "If their labels are swapped, correct them; otherwise record both again"
        )
    if lacking:
        return (
            f"{lacking[0]} lacks a chew's rhythm. Record it again, seated, chewing steadily and not talking"
        )
    if chewed:
        return f"{chewed[0]} has a chew's rhythm. Record it again, resting and talking with an empty mouth"
    return None
