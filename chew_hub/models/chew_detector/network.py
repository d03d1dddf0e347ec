"""From sound to frames. It sees levels relative to the sound nearby, so gain makes no difference."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from transformers.audio_utils import mel_filter_bank

from chew_hub.decoding.frames import FRAME_RATE

HOPS_PER_FRAME = 2
_LONG_S, _SHORT_S, _SHORTS_PER_HOP = 0.032, 0.004, 4
_FLOOR = 1e-6
_BLOCK = 2**17  # Samples that are transformed at once, so that they stay in the cache.


class NetworkShape(NamedTuple):
    """The detector's sizes.

    Args:
        bands, top_hz: The spectrum's bands, which reach from 90 Hz up to this.
        nearby: Levels are relative to so many steps of 40 ms around them. It is odd.
        width, dilations: The features of each layer along time; and each layer's stride, in steps.
    """

    bands: int
    top_hz: float
    nearby: int
    width: int
    dilations: Sequence[int]


def _nearby_mean(x: torch.Tensor, steps: int) -> torch.Tensor:
    """Along the last axis, from every fourth value, as the mean of so long a stretch changes slowly."""
    coarse = F.avg_pool1d(x, 4)
    total = F.avg_pool1d(F.pad(coarse, (steps // 2, steps // 2)), steps, 1)
    share = F.avg_pool1d(F.pad(torch.ones_like(coarse[:1, :1]), (steps // 2, steps // 2)), steps, 1)
    return (total / share).repeat_interleave(4, -1)


class Spectra(nn.Module):
    """(batch, channels, time) -> (batch, 3, bands, hops): level within each band, across bands, and crackle.

    Any `rate` in Hz that holds the bands gives the same. Channels add as power, so their phase is no matter.
    """

    window: torch.Tensor
    short_window: torch.Tensor
    bands: torch.Tensor
    short_bands: torch.Tensor

    def __init__(self, shape: NetworkShape, rate: int) -> None:
        super().__init__()
        self.shape, self.rate, self.hop = shape, rate, rate // FRAME_RATE // HOPS_PER_FRAME
        for name, values in self._tables().items():
            self.register_buffer(name, values)

    def _tables(self) -> dict[str, torch.Tensor]:
        long, short = round(_LONG_S * self.rate), round(_SHORT_S * self.rate)
        bins, shape = long // 2 + 1, self.shape
        bands = mel_filter_bank(bins, shape.bands, 90, shape.top_hz, self.rate, mel_scale="htk").T
        bands /= bands.sum(1, keepdims=True)
        spread = np.abs(np.arange(bins)[:, None] * short / long - np.arange(short // 2 + 1))
        return {
            "window": torch.hann_window(long),
            "short_window": torch.hann_window(short) * (long / short) ** 0.5,
            "bands": torch.tensor(bands, dtype=torch.float32).contiguous(),
            "short_bands": torch.tensor(bands @ (1 - spread).clip(0), dtype=torch.float32),
        }

    def reset_parameters(self) -> None:
        for name, values in self._tables().items():
            getattr(self, name).copy_(values)

    @staticmethod
    def _power(x: torch.Tensor, window: torch.Tensor, hop: int, bands: torch.Tensor) -> torch.Tensor:
        edge, window, bands = (len(window) - hop) // 2, window.float(), bands.float()
        frames, pairs = F.pad(x, (edge, edge)).unfold(2, len(window), hop), bands.repeat_interleave(2, 1).T
        powers = []
        for block in frames.split(_BLOCK // len(window), 2):
            squares = torch.view_as_real(torch.fft.rfft(block * window)).flatten(3).square_()
            powers.append(reduce(torch.add, squares.unbind(1)) @ pairs)
        return torch.cat(powers, 1)

    def forward(self, samples: torch.Tensor) -> torch.Tensor:
        samples = F.pad(samples, (0, -samples.shape[2] % (2 * HOPS_PER_FRAME * self.hop)))
        samples = samples / (samples.abs().amax((1, 2), keepdim=True) + 1e-20)
        power = self._power(samples, self.window, self.hop, self.bands).mT
        short = self._power(samples, self.short_window, self.hop // _SHORTS_PER_HOP, self.short_bands)
        short = short.unflatten(1, (-1, _SHORTS_PER_HOP)).unbind(2)
        loudest, faintest = reduce(torch.maximum, short), reduce(torch.minimum, short)
        loudness = _nearby_mean(power.mean(1, keepdim=True), self.shape.nearby) + 1e-12
        level = (power / loudness + _FLOOR).log()
        crackle = ((loudest / loudness.mT + _FLOOR) / (faintest / loudness.mT + _FLOOR)).log().mT
        return torch.stack(
            [(level - _nearby_mean(level, self.shape.nearby)) / 2, level / 4 + 1, crackle / 2 - 0.7], 1
        )


def _plane(inputs: int, outputs: int, stride: tuple[int, int]) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)]


class EventNetwork(nn.Module):
    """Sound at `rate` Hz, (batch, channels, time) -> (batch, frames, width)."""

    def __init__(self, shape: NetworkShape, rate: int) -> None:
        super().__init__()
        width = shape.width
        self.spectra = Spectra(shape, rate)
        self.planes = nn.Sequential(
            *_plane(3, 16, (2, 1)),
            *_plane(16, 32, (2, 2)),
            *_plane(32, 48, (1, 2)),
            *_plane(48, 64, (2, 1)),
            nn.Dropout2d(0.1),
            nn.Conv2d(64, width, (shape.bands // 8, 1)),
        )
        self.along_time = nn.ModuleList(
            nn.Sequential(
                nn.BatchNorm2d(width),
                nn.ReLU(True),
                nn.Conv2d(width, width, (1, 3), padding=(0, dilation), dilation=(1, dilation)),
            )
            for dilation in shape.dilations
        )
        self.finish = nn.Sequential(nn.BatchNorm2d(width), nn.ReLU(True))

    def forward(self, samples: torch.Tensor) -> torch.Tensor:
        with torch.autocast(samples.device.type, enabled=False):
            spectra = self.spectra(samples)
        return at_frame_rate(self.steps(spectra))[:, : samples.shape[2] // self.spectra.hop // HOPS_PER_FRAME]

    def steps(self, spectra: torch.Tensor) -> torch.Tensor:
        """(batch, steps, width): the features of every second frame."""
        hidden = self.planes(
            spectra.to(self.spectra.window.dtype).contiguous(memory_format=torch.channels_last)
        )
        for layer in self.along_time:
            hidden = hidden + layer(hidden)
        return self.finish(hidden)[:, :, 0].mT


def at_frame_rate(steps: torch.Tensor) -> torch.Tensor:
    """(batch, steps, features) -> (batch, frames, features)."""
    return F.interpolate(steps.mT.float(), scale_factor=2, mode="linear").mT
