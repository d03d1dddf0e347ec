"""From sound to frames. It sees levels relative to the sound nearby, so gain makes no difference."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from transformers.audio_utils import mel_filter_bank

from chew_hub.decoding.frames import FRAME, RATE

_BANDS, _HOP = 40, FRAME // 2
_LONG, _SHORT, _SHORTS_PER_HOP = 512, 64, 4
_NEARBY = 75  # Steps of four hops: 3 s.
_FLOOR = 1e-6


def _nearby_mean(x: torch.Tensor) -> torch.Tensor:
    """Along the last axis, from every fourth value, as the mean of so long a stretch changes slowly."""
    coarse = F.avg_pool1d(x, 4)

    total = F.avg_pool1d(F.pad(coarse, (_NEARBY // 2, _NEARBY // 2)), _NEARBY, 1)
    share = F.avg_pool1d(F.pad(torch.ones_like(coarse[:1, :1]), (_NEARBY // 2, _NEARBY // 2)), _NEARBY, 1)
    return (total / share).repeat_interleave(4, -1)


class Spectra(nn.Module):
    """(batch, time) -> (batch, 3, bands, hops): level within each band, across bands, and crackle."""

    window: torch.Tensor
    short_window: torch.Tensor
    bands: torch.Tensor
    short_bands: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        for name, values in self._tables().items():
            self.register_buffer(name, values)

    @staticmethod
    def _tables() -> dict[str, torch.Tensor]:
        bands = mel_filter_bank(_LONG // 2 + 1, _BANDS, 90, 7400, RATE, mel_scale="htk").T
        bands /= bands.sum(1, keepdims=True)
        spread = np.abs(np.arange(_LONG // 2 + 1)[:, None] * _SHORT / _LONG - np.arange(_SHORT // 2 + 1))
        return {
            "window": torch.hann_window(_LONG),
            "short_window": torch.hann_window(_SHORT) * (_LONG / _SHORT) ** 0.5,
            "bands": torch.tensor(bands, dtype=torch.float32),
            "short_bands": torch.tensor(bands @ (1 - spread).clip(0), dtype=torch.float32),
        }

    def reset_parameters(self) -> None:
        for name, values in self._tables().items():
            getattr(self, name).copy_(values)

    @staticmethod
    def _power(x: torch.Tensor, window: torch.Tensor, hop: int, bands: torch.Tensor) -> torch.Tensor:
        edge = (len(window) - hop) // 2
        frames = F.pad(x, (edge, edge)).unfold(1, len(window), hop) * window
        squares = torch.view_as_real(torch.fft.rfft(frames)).square().flatten(2)
        return squares @ bands.repeat_interleave(2, 1).T

    def forward(self, samples: torch.Tensor) -> torch.Tensor:
        samples = samples / (samples.abs().amax(1, keepdim=True) + 1e-20)
        power = self._power(samples, self.window, _HOP, self.bands).mT
        short = self._power(samples, self.short_window, _HOP // _SHORTS_PER_HOP, self.short_bands)
        short = short.unflatten(1, (-1, _SHORTS_PER_HOP))
        loudness = _nearby_mean(power.mean(1, keepdim=True)) + 1e-12
        level = (power / loudness + _FLOOR).log()
        crackle = ((short.amax(2).mT / loudness + _FLOOR) / (short.amin(2).mT / loudness + _FLOOR)).log()
        return torch.stack([(level - _nearby_mean(level)) / 2, level / 4 + 1, crackle / 2 - 0.7], 1)


def _plane(inputs: int, outputs: int, stride: tuple[int, int]) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)]


class EventNetwork(nn.Module):
    """(batch, time) -> (batch, frames, width)."""

    def __init__(self, width: int, dilations: Sequence[int]) -> None:
        super().__init__()
        self.spectra = Spectra()
        self.planes = nn.Sequential(
            *_plane(3, 16, (2, 1)),
            *_plane(16, 32, (2, 2)),
            *_plane(32, 48, (1, 2)),
            *_plane(48, 64, (2, 1)),
            nn.Dropout2d(0.1),
            nn.Conv2d(64, width, (_BANDS // 8, 1)),
        )
        self.along_time = nn.ModuleList(
            nn.Sequential(
                nn.BatchNorm2d(width),
                nn.ReLU(True),
                nn.Conv2d(width, width, (1, 3), padding=(0, dilation), dilation=(1, dilation)),
            )
            for dilation in dilations
        )
        self.finish = nn.Sequential(nn.BatchNorm2d(width), nn.ReLU(True))

    def forward(self, samples: torch.Tensor) -> torch.Tensor:
        frames = samples.shape[1] // FRAME
        with torch.autocast(samples.device.type, enabled=False):
            spectra = self.spectra(F.pad(samples, (0, -samples.shape[1] % (2 * FRAME))))
        hidden = self.planes(spectra.contiguous(memory_format=torch.channels_last))
        for layer in self.along_time:
            hidden = hidden + layer(hidden)
        return F.interpolate(self.finish(hidden)[:, :, 0].float(), scale_factor=2, mode="linear").mT[
            :, :frames
        ]
