"""The Morlet scalogram, computing only the columns that the hop keeps.

Short wavelets are strided matrix products with the signal. A long wavelet is smooth, so over one block
of samples it equals a polynomial, and the block can be replaced by its weights on a few Chebyshev nodes.
Blocks are merged as the wavelets lengthen, which keeps the cost per output value the same at every scale.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F

OMEGA_0 = 6.0
POWER_FLOOR = 1e-12
# Together these keep the error under a ten-millionth of the wavelet's peak.
_SUPPORT = 5.6
_NODES = 24
_BLOCK_PER_SCALE = 2.4
_MERGE = 3
_SAMPLES_PER_PASS = 2**19


class _Stage(NamedTuple):
    """A group of neighbouring scales, computed by one product over a sliding view of the signal."""

    merge: torch.Tensor | None  # Applied first: (values in a larger block, nodes).
    stride: int
    lead: int
    kernel: torch.Tensor  # (values seen, real and imaginary x frames per step x scales)
    scales: slice


def _morlet(offsets: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """(values, frames) offsets -> (values, 2 x frames x scales) weights of eq. 1."""
    t = offsets[..., None] / scales
    envelope = np.pi**-0.25 * np.exp(-(t**2) / 2) / np.sqrt(scales)
    envelope[np.abs(t) > _SUPPORT + 2] = 0  # Denormal numbers are slow.
    return np.stack([envelope * np.cos(OMEGA_0 * t), envelope * np.sin(OMEGA_0 * t)], 1).reshape(len(t), -1)


def _interpolation(positions: np.ndarray, block: int) -> tuple[np.ndarray, np.ndarray]:
    """A block's Chebyshev nodes, and the matrix that moves weights at `positions` onto them."""
    chebyshev, half = np.polynomial.chebyshev, (block - 1) / 2
    nodes = chebyshev.chebpts1(_NODES)
    at_positions = chebyshev.chebvander(positions / half - 1, _NODES - 1)
    return (nodes + 1) * half, at_positions @ np.linalg.inv(chebyshev.chebvander(nodes, _NODES - 1))


@lru_cache(maxsize=32)
def _plan(scales: tuple[float, ...], hop: int, reach: int, device: torch.device) -> list[_Stage]:
    """Stages from the shortest wavelets to the longest. No signal is longer than `reach` samples."""

    def tensor(array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, dtype=torch.float32, device=device)

    sizes = np.array(scales)
    stages = []
    block = hop * math.ceil(2 * _NODES / hop)
    top = len(sizes)
    while top and sizes[top - 1] * _BLOCK_PER_SCALE < block:
        bottom = int((sizes >= min(sizes[top - 1] * _MERGE, block / _BLOCK_PER_SCALE)).sum())
        lead = min(math.ceil(_SUPPORT * sizes[bottom]), reach)
        kernel = _morlet(np.arange(-lead, lead + 1.0)[:, None], sizes[bottom:top])
        stages.append(_Stage(None, hop, lead, tensor(kernel), slice(bottom, top)))
        top = bottom

    positions = np.arange(float(block))
    while top:
        nodes, merge = _interpolation(positions, block)
        bottom = 0 if block >= reach else int((sizes * _BLOCK_PER_SCALE >= block * _MERGE).sum())
        bottom = min(bottom, top - 1)
        sides = min(math.ceil(_SUPPORT * sizes[bottom] / block), math.ceil(reach / block) - 1)
        seen = (np.arange(-sides, sides + 1)[:, None] * block + nodes).ravel()
        kernel = _morlet(seen[:, None] - np.arange(0, min(block, reach), hop), sizes[bottom:top])
        stages.append(_Stage(tensor(merge), _NODES, sides * _NODES, tensor(kernel), slice(bottom, top)))
        positions = (np.arange(_MERGE)[:, None] * block + nodes).ravel()
        top, block = bottom, block * _MERGE
    return stages


def _fill_power(values: torch.Tensor, stages: list[_Stage], power: torch.Tensor) -> None:
    rows, _, frames = power.shape
    for stage in stages:
        if stage.merge is not None:
            width = len(stage.merge)
            values = (
                F.pad(values, (0, -values.shape[1] % width)).view(rows, -1, width) @ stage.merge
            ).flatten(1)
        seen = F.pad(values, (stage.lead, stage.lead)).unfold(1, len(stage.kernel), stage.stride)
        parts = seen.reshape(-1, len(stage.kernel)) @ stage.kernel
        real, imaginary = parts.square_().chunk(2, dim=1)
        group = (real + imaginary).view(rows, -1, stage.scales.stop - stage.scales.start)
        power[:, stage.scales] = group[:, :frames].mT


def morlet_power(
    x: torch.Tensor, sampling_rate: float, hop_length: int, frequencies_hz: np.ndarray
) -> torch.Tensor:
    """(..., time) -> (..., frequencies, frames) of |W|^2, for rising `frequencies_hz`."""
    length = x.shape[-1]
    rows = x.reshape(-1, length).float()
    scales = sampling_rate * OMEGA_0 / (2 * np.pi * frequencies_hz)
    # Rounded up, so that signals of similar length share a plan.
    reach = 2 ** math.ceil(math.log2(min(length, 64 * scales[0] + hop_length)))
    stages = _plan(tuple(scales), hop_length, reach, x.device)
    power = rows.new_empty(len(rows), len(scales), math.ceil(length / hop_length))
    step = max(1, _SAMPLES_PER_PASS // max(length, power.shape[1] * power.shape[2]))
    for first in range(0, len(rows), step):
        _fill_power(rows[first : first + step], stages, power[first : first + step])
    return power.view(*x.shape[:-1], *power.shape[1:])


def scalogram(
    x: Any, sampling_rate: float, hop_length: int = 128, num_scales: int = 64, min_hz: float = 0.5
) -> Any:
    """CHOMP's log-power Morlet scalogram (eq. 1 to 3): (..., time) -> (..., scales, frames), in dB.

    Frequencies rise geometrically from `min_hz` to Nyquist. Frame k is centred on sample `k * hop_length`,
    the signal is zero outside `x`, and power is floored at 1e-12. A tensor gives a tensor on its own
    device; anything else gives a NumPy array. Both are float32.
    """
    signal = x if isinstance(x, torch.Tensor) else torch.from_numpy(np.array(x, np.float32, order="C"))
    if signal.ndim == 0 or signal.shape[-1] == 0:
        raise ValueError("a scalogram needs at least one sample")
    if hop_length < 1 or hop_length != int(hop_length):
        raise ValueError(f"hop_length must be a whole number of samples, at least 1, not {hop_length}")
    if not 0 < min_hz < sampling_rate / 2:
        raise ValueError(f"min_hz ({min_hz}) must lie between 0 and half of sampling_rate ({sampling_rate})")
    frequencies_hz = np.geomspace(min_hz, sampling_rate / 2, num_scales)
    power = morlet_power(signal, sampling_rate, int(hop_length), frequencies_hz)
    decibels = power.clamp_(min=POWER_FLOOR).log10_().mul_(10)
    return decibels if isinstance(x, torch.Tensor) else decibels.numpy()
