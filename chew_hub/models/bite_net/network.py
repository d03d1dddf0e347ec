"""One member of BiteNet: it finds the forearm's axes, then the bites, then what the window shows."""

from typing import Any, NamedTuple, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from chew_hub.models.bite_net.configuration_bite_net import BiteNetConfig
from chew_hub.models.bite_net.invariants import INVARIANTS, PROJECTIONS, Motion, dot, mean, unit

# Samples in a frame of the bite track.
FRAME = 4
_STEM_WIDTH, _WINDOW_WIDTH, _AXES_FRAME = 32, 96, 8


class _Convolution(nn.Sequential):
    """With batch normalisation and ReLU. Two-dimensional with channels last is the fast path on a CPU."""

    def __init__(self, inputs: int, outputs: int, size: int, stride: int = 1, dilation: int = 1) -> None:
        padding = (0, dilation * (size // 2))
        layer = nn.Conv2d(inputs, outputs, (1, size), (1, stride), padding, (1, dilation), bias=False)
        super().__init__(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))

    def forward(self, image: Tensor) -> Tensor:
        if self.training:
            return super().forward(image)
        # Folded into the weights, the normalisation takes no pass of its own over the batch.
        layer, norm = cast(nn.Conv2d, self[0]), cast(Any, self[1])
        scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
        weight, bias = layer.weight * scale[:, None, None, None], norm.bias - norm.running_mean * scale
        return F.conv2d(image, weight, bias, layer.stride, layer.padding, layer.dilation).relu_()


def _as_image(signals: Tensor) -> Tensor:
    return signals[:, :, None].contiguous(memory_format=torch.channels_last)


class ArmAxes(nn.Module):
    """Three axes of the arm, as weighted sums of the window's own vectors, so they turn with the device."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            _Convolution(INVARIANTS, _STEM_WIDTH, 5, 4),
            _Convolution(_STEM_WIDTH, _STEM_WIDTH, 5, 2),
            _Convolution(_STEM_WIDTH, _STEM_WIDTH, 5, 1, 2),
        )
        self.context = nn.Linear(_STEM_WIDTH, _STEM_WIDTH)
        self.weights = nn.Conv2d(_STEM_WIDTH, 3 * 4, 1)

    def forward(self, motion: Motion) -> Tensor:
        """(batch, 3, 3), with an axis in each column."""
        hidden = self.features(_as_image(motion.invariants.to(self.context.weight.dtype)))
        weights = self.weights((hidden + self.context(hidden.mean((2, 3)))[..., None, None]).relu())
        slow = F.avg_pool1d(
            torch.cat([motion.up, motion.tilt, motion.along_turns], 1), _AXES_FRAME, ceil_mode=True
        )
        up, tilt, along_turns = slow.split(3, 1)
        frames, spread = tilt.shape[2], mean(dot(tilt, tilt)) + 1e-3
        with torch.autocast(tilt.device.type, enabled=False):
            minor = tilt - tilt @ tilt.transpose(1, 2) / frames @ tilt / spread
            minor = minor * (mean(dot(minor, minor)) + 1e-4).rsqrt()
            vectors = torch.cat([up, tilt * spread.rsqrt(), minor, 3 * along_turns], 2)
            return unit(vectors @ weights.float().reshape(-1, 3, 4 * frames).transpose(1, 2) / frames, 0.1)


class Trunk(nn.Module):
    """All that the bites depend on."""

    def __init__(self, config: BiteNetConfig) -> None:
        super().__init__()
        self.axes = ArmAxes()
        self.stem = nn.Sequential(
            _Convolution(INVARIANTS + PROJECTIONS, _STEM_WIDTH, 5, 2),
            _Convolution(_STEM_WIDTH, config.width, 5, 2),
        )
        self.blocks = nn.ModuleList(
            _Convolution(config.width, config.width, 3, 1, d) for d in config.dilations
        )
        self.bites = nn.Sequential(_Convolution(config.width, 16, 5), nn.Conv2d(16, 1, 1))

    def forward(self, motion: Motion) -> tuple[Tensor, Tensor, Tensor]:
        """Each frame's features and its logit of a bite, and the arm's axes."""
        axes = self.axes(motion)
        seen = torch.cat([motion.invariants, motion.projected(axes)], 1)
        hidden = self.stem(_as_image(seen.to(self.axes.context.weight.dtype)))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        # Bites are rare, and training starts from there.
        return hidden, self.bites(hidden)[:, 0, 0] - 2.5, axes


class MemberOutput(NamedTuple):
    """For each window. `foods` are logits of the config's dishes, or else of its labels."""

    gate: Tensor
    foods: Tensor
    embedding: Tensor
    bites: Tensor
    axes: Tensor


class Member(nn.Module):
    """One network of the ensemble."""

    def __init__(self, config: BiteNetConfig) -> None:
        super().__init__()
        self.trunk = Trunk(config)
        self.window = nn.Sequential(
            _Convolution(config.width, _WINDOW_WIDTH, 3, 2), _Convolution(_WINDOW_WIDTH, _WINDOW_WIDTH, 5, 2)
        )
        self.embed = nn.Sequential(
            nn.Dropout(config.dropout), nn.Linear(3 * (_WINDOW_WIDTH + 1), config.embedding_size), nn.Tanh()
        )
        self.gate = nn.Linear(config.embedding_size, 1)
        self.foods = nn.Linear(config.embedding_size, len(config.dishes or ()) or config.num_network_kinds)

    def forward(self, motion: Motion, trunk_learns: bool) -> MemberOutput:
        if self.training:
            self.trunk.train(trunk_learns)
        with torch.set_grad_enabled(torch.is_grad_enabled() and trunk_learns):
            hidden, bites, axes = self.trunk(motion)
        seen = torch.cat(
            [self.window(hidden)[:, :, 0], F.max_pool1d(bites[:, None], 4, ceil_mode=True).sigmoid()], 1
        )
        inside = seen[..., seen.shape[2] // 4 : -(seen.shape[2] // 4)]
        embedding = self.embed(torch.cat([seen.mean(2), inside.mean(2), inside.amax(2)], 1))
        outputs = (self.gate(embedding)[:, 0], self.foods(embedding), embedding, bites, axes)
        return MemberOutput._make(values.float() for values in outputs)
