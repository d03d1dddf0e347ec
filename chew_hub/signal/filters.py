"""Butterworth filters."""

from functools import lru_cache

import numpy as np
import scipy


@lru_cache(maxsize=256)
def _sections(low_hz: float, high_hz: float, sampling_rate: float, order: int) -> np.ndarray:
    if high_hz >= sampling_rate / 2:
        return scipy.signal.butter(order, low_hz, "highpass", fs=sampling_rate, output="sos")
    return scipy.signal.butter(order, (low_hz, high_hz), "bandpass", fs=sampling_rate, output="sos")


def band_pass(
    x: np.ndarray, sampling_rate: float, low_hz: float, high_hz: float, order: int = 4
) -> np.ndarray:
    """Zero-phase band-pass along the last axis. An upper edge at Nyquist makes it a high-pass."""
    padding = min(x.shape[-1] - 1, round(sampling_rate / low_hz))
    sections = _sections(low_hz, high_hz, sampling_rate, order)
    return scipy.signal.sosfiltfilt(sections, x, padtype="even", padlen=padding)
