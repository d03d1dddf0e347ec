"""Butterworth and median filters, on arrays; and on tensors, for export."""

from functools import lru_cache

import numpy as np
import scipy
import torch
import torch.nn.functional as F

from chew_hub.signal.arrays import Array


@lru_cache(maxsize=256)
def _sections(low_hz: float, high_hz: float, sampling_rate: float, order: int) -> np.ndarray:
    if high_hz >= sampling_rate / 2:
        return scipy.signal.butter(order, low_hz, "highpass", fs=sampling_rate, output="sos")
    return scipy.signal.butter(order, (low_hz, high_hz), "bandpass", fs=sampling_rate, output="sos")


def band_pass(x: Array, sampling_rate: float, low_hz: float, high_hz: float, order: int = 4) -> Array:
    """Zero-phase band-pass along the last axis. An upper edge at Nyquist makes it a high-pass."""
    length, sections = x.shape[-1], _sections(low_hz, high_hz, sampling_rate, order)
    padding = min(length - 1, round(sampling_rate / low_hz))
    if not isinstance(x, torch.Tensor):
        return scipy.signal.sosfiltfilt(sections, x, padtype="even", padlen=padding)
    # A graph has no recursion, so the same gain is applied to the spectrum.
    size = 1 << (length + 2 * padding).bit_length()
    gain = np.abs(scipy.signal.sosfreqz(sections, 2 * np.pi * np.fft.rfftfreq(size))[1]) ** 2
    mirrored = F.pad((x - x.mean(-1, keepdim=True))[None], (padding, padding), "reflect")[0]
    spectrum = torch.view_as_real(torch.fft.rfft(mirrored, size)) * torch.tensor(gain[:, None], dtype=x.dtype)
    return torch.fft.irfft(torch.view_as_complex(spectrum), size)[..., padding : padding + length]


def median_filtered(x: Array, size: int) -> Array:
    """Along time, for (channels, time)."""
    if not isinstance(x, torch.Tensor):
        return np.array([scipy.ndimage.median_filter(row, size) for row in x])
    return (
        F.pad(x, (size // 2, (size - 1) // 2), "replicate").unfold(1, size, 1).sort().values[..., size // 2]
    )
