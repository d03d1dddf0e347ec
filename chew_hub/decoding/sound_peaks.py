"""Chews and swallows as the peaks of a detector's probabilities. Both sound tasks count with this."""

from dataclasses import dataclass

import numpy as np
import scipy


@dataclass(kw_only=True, repr=False)
class PeakSettings:
    """Which peaks are events. A bundled checkpoint's values were chosen on its validation sounds.

    Args:
        event_threshold: The probability from which a peak is an event.
        event_support, event_support_s: An event also needs a peak this high so near, which may be its own.
        event_dip: Between two events, the probability falls by at least this share of the lower peak.
        default_spacing_s: The least time between any two events.
    """

    event_threshold: float = 0.5
    event_support: float = 0.0
    event_support_s: float = 2.0
    event_dip: float = 0.35
    default_spacing_s: float = 0.1


def event_peaks(track: np.ndarray, rate: int, settings: PeakSettings) -> np.ndarray:
    """Where the events are in `track`, which has `rate` probabilities a second."""
    peaks, found = scipy.signal.find_peaks(
        np.pad(track, 1),
        settings.event_threshold,
        distance=max(1, round(settings.default_spacing_s * rate)),
        prominence=0,
        wlen=2 * rate,
    )
    peaks = peaks[found["prominences"] >= settings.event_dip * found["peak_heights"]] - 1
    nearby = scipy.ndimage.maximum_filter1d(track, 2 * round(settings.event_support_s * rate) + 1)
    return peaks[nearby[peaks] >= settings.event_support]
