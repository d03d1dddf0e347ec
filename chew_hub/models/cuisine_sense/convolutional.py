"""The U-Net and autoencoder that rebuild masked motion, and the ResNet-18 baseline."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import nn


def _normalised(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv1d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm1d(outputs)]


def _double(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(*_normalised(inputs, outputs), nn.ReLU(), *_normalised(outputs, outputs), nn.ReLU())


class Reconstructor(nn.Module):
    """A U-Net; without `skips`, a plain autoencoder."""

    def __init__(self, channels: int, width: int, levels: int, skips: bool) -> None:
        super().__init__()
        widths, self.skips = [width * 2**level for level in range(levels + 1)], skips
        self.down = nn.ModuleList(_double(*pair) for pair in pairwise([channels, *widths]))
        self.up = nn.ModuleList(
            nn.ConvTranspose1d(wide, narrow, 2, 2) for wide, narrow in pairwise(widths[::-1])
        )
        self.merge = nn.ModuleList(_double(narrow * (1 + skips), narrow) for narrow in widths[-2::-1])
        self.output = nn.Conv1d(width, channels, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        seen: list[torch.Tensor] = []
        for block in self.down:
            seen.append(block(F.max_pool1d(seen[-1], 2) if seen else x))
        x = seen.pop()
        for up, merge in zip(self.up, self.merge, strict=True):
            x = merge(torch.cat([seen.pop(), up(x)], 1) if self.skips else up(x))
        return self.output(x)


class ResidualBlock(nn.Module):
    """ResNet's basic block. One that doubles the width halves the length."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.body = nn.Sequential(
            *_normalised(inputs, outputs, 3, stride), nn.ReLU(), *_normalised(outputs, outputs)
        )
        self.shortcut = (
            nn.Sequential(*_normalised(inputs, outputs, 1, stride)) if stride > 1 else nn.Identity()
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (self.body(x) + self.shortcut(x)).relu()


def resnet18(channels: int, width: int) -> nn.Sequential:
    """Gives 8 x `width` features."""
    widths = [width] + [width * 2 ** (block // 2) for block in range(8)]
    stem = [*_normalised(channels, width, 7, 2), nn.ReLU(), nn.MaxPool1d(3, 2, 1)]
    return nn.Sequential(
        *stem, *(ResidualBlock(*pair) for pair in pairwise(widths)), nn.AdaptiveAvgPool1d(1), nn.Flatten()
    )
