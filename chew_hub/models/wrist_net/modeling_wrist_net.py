from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import nn

from chew_hub.models.calibratable import CalibratableClassifier, Calibration, Encoding
from chew_hub.models.cuisine import UNWORN_LOGIT, has_every_channel, is_motionless
from chew_hub.models.modeling import WindowOutput
from chew_hub.models.wrist_net.configuration_wrist_net import WristNetConfig
from chew_hub.processors import off_mps
from chew_hub.sensors.units import GRAVITY

# Each channel's sign with the watch as it is, on the other wrist, turned round, and both.
_WEARINGS = ((1, 1, 1, 1, 1, 1), (-1, 1, 1, 1, -1, -1), (-1, -1, 1, -1, -1, 1), (1, -1, 1, -1, 1, -1))
_INPUTS = 14


def _views(watch: torch.Tensor) -> torch.Tensor:
    """Posture, quick motion and turning, compressed so that fine handwork shows beside a reach."""
    acc, gyro = watch[:, :3], watch[:, 3:]
    posture = F.avg_pool1d(F.pad(acc, (4, 4), "replicate"), 9, 1)
    quick = acc - posture
    sizes = [(8 * x.square().sum(1, keepdim=True).sqrt()).log1p() - 1 for x in (quick, gyro)]
    sway = posture - posture.mean(2, keepdim=True)
    return torch.cat(
        [posture * (1.5 / GRAVITY), sway / 3, (3 * quick).asinh(), (3 * gyro).asinh(), *sizes], 1
    )


def _augmented(watch: torch.Tensor, tilt_rad: float) -> torch.Tensor:
    """Another wearer: a strap that sits differently, a different pace, and either wrist."""
    count, _, length = watch.shape

    def normal(*shape: int) -> torch.Tensor:
        return torch.randn(count, *shape, device=watch.device)

    axis = normal(3) * tilt_rad * watch.new_tensor([1, 0.5, 0.5])
    axis = axis.to(off_mps(watch.device))
    turn = torch.linalg.matrix_exp(torch.linalg.cross(axis[:, None], torch.eye(3).to(axis)[None])).to(watch)
    acc, gyro = turn @ watch[:, :3], turn @ watch[:, 3:]
    pace = (0.15 * normal(1, 1)).exp()
    at = (torch.arange(length, device=watch.device) - length / 2) * pace + length / 2 + 15 * normal(1, 1)
    at = (length - 1 - (length - 1 - at.abs()).abs()).round().long().clamp(0, length - 1)
    moved = torch.cat([acc, gyro * pace * (0.1 * normal(1, 1)).exp()], 1).gather(2, at.expand(-1, 6, -1))
    return moved * watch.new_tensor(_WEARINGS)[torch.randint(len(_WEARINGS), (count,))][..., None]


class Member(nn.Module):
    """One network of the ensemble."""

    def __init__(self, config: WristNetConfig) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for depth, (inputs, outputs) in enumerate(pairwise([_INPUTS, *config.channels])):
            size, stride, dilation = (5, 2, 1) if depth < 3 else (3, 1, 2 ** (depth - 2))
            # Two-dimensional with channels last, which is the fast path on a CPU.
            convolution = nn.Conv2d(
                inputs,
                outputs,
                (1, size),
                (1, stride),
                (0, dilation * (size // 2)),
                (1, dilation),
                bias=False,
            )
            layers += [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
        self.features = nn.Sequential(*layers)
        self.embed = nn.Sequential(
            nn.Dropout(config.dropout), nn.Linear(2 * config.channels[-1], config.embedding_size), nn.Tanh()
        )
        self.heads = nn.Linear(config.embedding_size, 1 + config.num_network_kinds)

    def forward(self, views: torch.Tensor) -> torch.Tensor:
        """The gate's logit, the foods' logits and the embedding, side by side."""
        hidden = self.features(views[:, :, None].contiguous(memory_format=torch.channels_last))
        embedding = self.embed(torch.cat([hidden.mean((2, 3)), hidden.amax((2, 3))], 1))
        return torch.cat([self.heads(embedding), embedding], 1)


class WristNetForCuisine(CalibratableClassifier):
    """Outside training it averages over the four ways of wearing a watch, so they give one result."""

    config_class = WristNetConfig

    def __init__(self, config: WristNetConfig) -> None:
        super().__init__(config)
        self.members = nn.ModuleList(Member(config) for _ in range(config.members))
        width = config.members * config.embedding_size
        self.calibration = Calibration(config, width, 1, width)
        self.post_init()

    def encode(self, labels: torch.Tensor | None = None, **features: torch.Tensor) -> Encoding:
        watch = features["watch"].float()
        if self.training:
            outputs = [member(_views(_augmented(watch, self.config.tilt_rad))) for member in self.members]
        else:
            views = _views((watch.new_tensor(_WEARINGS)[:, None, :, None] * watch).flatten(0, 1)).to(
                self.dtype
            )
            outputs = [member(views).unflatten(0, (len(_WEARINGS), -1)).mean(0) for member in self.members]
        logits, embedding = (
            torch.stack(outputs, 1)
            .float()
            .split([1 + self.config.num_network_kinds, self.config.embedding_size], 2)
        )
        mean, embedding, is_unworn = logits.mean(1), embedding.flatten(1), is_motionless(watch)
        gate = mean[:, 0] if self.training else torch.where(is_unworn, UNWORN_LOGIT, mean[:, 0])
        # With no embedding, no calibration can make an unworn watch eat.
        embedding = embedding * ~is_unworn[:, None]
        shows_food = has_every_channel(watch) & ~is_unworn
        return Encoding(gate, mean[:, 1:], embedding, embedding[:, None], shows_food[:, None])

    def forward(
        self, watch: torch.Tensor, usable: torch.Tensor | None = None, labels: torch.Tensor | None = None
    ) -> WindowOutput:
        return self.classify(labels, watch=watch)
