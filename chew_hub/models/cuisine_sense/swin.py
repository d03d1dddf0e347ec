"""Swin V2 in one dimension: cosine attention in shifted windows, continuous position bias and post-norm."""

import math

import torch
import torch.nn.functional as F
from torch import nn

from chew_hub.models.cuisine_sense.configuration_cuisine_sense import CuisineSenseConfig


class SwinBlock(nn.Module):
    """Attention within windows of `window` tokens, moved along by `shift`, then a dense layer."""

    def __init__(self, width: int, heads: int, window: int, shift: int, mlp_ratio: int) -> None:
        super().__init__()
        self.heads, self.window, self.shift = heads, window, shift
        self.qkv, self.project = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.log_scale = nn.Parameter(torch.empty(heads, 1, 1))
        self.position = nn.Sequential(nn.Linear(1, 64), nn.ReLU(), nn.Linear(64, heads, bias=False))
        self.mlp = nn.Sequential(
            nn.Linear(width, mlp_ratio * width), nn.GELU(), nn.Linear(mlp_ratio * width, width)
        )
        self.attention_norm, self.mlp_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def reset_parameters(self) -> None:
        nn.init.constant_(self.log_scale, math.log(10))

    def _bias(self, tokens: torch.Tensor) -> torch.Tensor:
        """(windows, heads, window, window). Tokens that the shift wrapped round must not meet the others."""
        index = torch.arange(tokens.shape[1], device=tokens.device)
        offsets = (
            (index[: self.window, None] - index[: self.window]).to(tokens.dtype) * 8 / max(self.window - 1, 1)
        )
        bias = 16 * self.position((offsets.sign() * offsets.abs().log1p() / math.log(8))[..., None]).sigmoid()
        wrapped = (index >= len(index) - self.shift).view(-1, 1, self.window)
        return bias.permute(2, 0, 1) - 100 * (wrapped[..., None] != wrapped[..., None, :])

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        qkv = (
            self.qkv(tokens.roll(-self.shift, 1))
            .unflatten(1, (-1, self.window))
            .unflatten(3, (3, self.heads, -1))
        )
        query, key, value = qkv.permute(3, 0, 1, 4, 2, 5)
        query = F.normalize(query, dim=-1) * self.log_scale.clamp(max=math.log(100)).exp()
        attended = (query @ F.normalize(key, dim=-1).mT + self._bias(tokens)).softmax(-1) @ value
        attended = attended.transpose(2, 3).reshape(tokens.shape).roll(self.shift, 1)
        tokens = tokens + self.attention_norm(self.project(attended))
        return tokens + self.mlp_norm(self.mlp(tokens))


class Merge(nn.Module):
    """Joins each `size` neighbouring tokens into one."""

    def __init__(self, size: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.size, self.project = (
            size,
            nn.Sequential(nn.Linear(size * inputs, outputs), nn.LayerNorm(outputs)),
        )

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.project(tokens.unflatten(1, (-1, self.size)).flatten(2))


class Swin(nn.Module):
    """(batch, channels, time) -> (batch, `width`)."""

    def __init__(self, channels: int, config: CuisineSenseConfig) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        width, length = channels, config.window_size
        for stage, (depth, heads) in enumerate(zip(config.depths, config.heads, strict=True)):
            size = 2 if stage else config.patch_size
            layers.append(Merge(size, width, width := config.swin_width * 2**stage))
            length //= size
            window = min(config.attention_window, length)
            shifts = [window // 2 if block % 2 and window < length else 0 for block in range(depth)]
            layers += [SwinBlock(width, heads, window, shift, config.mlp_ratio) for shift in shifts]
        self.layers, self.width = nn.Sequential(*layers, nn.LayerNorm(width)), width

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.layers(x.mT).mean(1)
