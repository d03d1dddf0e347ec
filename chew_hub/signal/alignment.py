"""GCC-PHAT: the offset between two clocks, from sound that both heard."""

import numpy as np
import scipy

from chew_hub.recording import Stream
from chew_hub.signal.gaps import bridge
from chew_hub.signal.resampling import resample

_RATE = 4000
_EXCERPT_S = 30.0
_PEAK_WIDTH_S = 0.02
# Unrelated sound leaves the two highest peaks about level.
_MIN_PEAK_RATIO = 1.8


def gcc_phat(reference: np.ndarray, other: np.ndarray, sampling_rate: float) -> tuple[float, float]:
    """How many seconds later `other` holds what `reference` holds, and that peak's ratio to the next.

    Both are (channels, time); channels are compared in pairs.
    """
    size = scipy.fft.next_fast_len(reference.shape[1] + other.shape[1], real=True)
    cross = scipy.fft.rfft(_tapered(other), size) * scipy.fft.rfft(_tapered(reference), size).conj()
    correlation = np.abs(scipy.fft.irfft(cross / (np.abs(cross) + 1e-30), size)).sum(0)
    correlation = scipy.ndimage.gaussian_filter1d(np.roll(correlation, reference.shape[1]), sigma=0.7)
    peak = int(correlation.argmax())
    height, width = correlation[peak], round(_PEAK_WIDTH_S * sampling_rate)
    correlation[max(peak - width, 0) : peak + width] = 0
    return (peak - reference.shape[1]) / sampling_rate, float(height / (correlation.max() + 1e-30))


def _tapered(x: np.ndarray) -> np.ndarray:
    """Without an offset or hard ends, which whitening would turn into a peak of their own."""
    x = x - x.mean(1, keepdims=True)
    # Limiting stops one loud click from matching an unrelated one.
    limit = 10 * np.abs(x).mean(1, keepdims=True)
    return x.clip(-limit, limit) * scipy.signal.windows.tukey(x.shape[1], 0.02).astype(x.dtype)


def clock_offset(reference: Stream, other: Stream, guess_s: float, reach_s: float) -> float | None:
    """`other`'s clock minus `reference`'s, within about `reach_s` of `guess_s`; None if nothing is shared."""
    reference, other = resample(reference, _RATE), resample(other, _RATE)
    channels = min(reference.channel_count, other.channel_count)
    excerpt_s = min(_EXCERPT_S, reference.end_s - reference.start_s)
    tries = min(5, int(np.ceil(reference.length / _RATE / _EXCERPT_S)))
    for start_s in np.linspace(reference.start_s, reference.end_s - excerpt_s, tries):
        from_s = max(other.start_s, start_s + guess_s - reach_s)
        to_s = min(other.end_s, start_s + guess_s + excerpt_s + reach_s)
        if min(to_s - from_s, excerpt_s) < 1:
            continue
        excerpt = reference.read_seconds(start_s, excerpt_s)[:channels]
        searched = other.read_seconds(from_s, to_s - from_s)[:channels]
        bridge(excerpt)
        bridge(searched)
        delay_s, peak_ratio = gcc_phat(excerpt, searched, _RATE)
        if peak_ratio >= _MIN_PEAK_RATIO:
            return float(from_s + delay_s - start_s)
    return None
