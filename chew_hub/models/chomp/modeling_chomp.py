from itertools import pairwise
from typing import Self

import torch
from torch import nn

from chew_hub.models.calibratable import CalibratableClassifier, Calibration, Encoding
from chew_hub.models.chomp.configuration_chomp import ChompConfig
from chew_hub.models.modeling import WindowOutput
from chew_hub.sensors.devices import EARBUD_LAYOUT


def _convolution(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> list[nn.Module]:
    return [
        nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
    ]


def _gate(features: int, squeeze_ratio: int) -> nn.Sequential:
    narrow = max(1, features // squeeze_ratio)
    return nn.Sequential(nn.Linear(features, narrow), nn.SiLU(), nn.Linear(narrow, features), nn.Sigmoid())


class MBConv(nn.Module):
    """An inverted residual block with squeeze-excitation."""

    def __init__(self, inputs: int, outputs: int, stride: int, expansion: int, squeeze_ratio: int) -> None:
        super().__init__()
        wide = inputs * expansion
        expand = [*_convolution(inputs, wide, 1), nn.SiLU()] if expansion > 1 else []
        self.filter = nn.Sequential(*expand, *_convolution(wide, wide, 3, stride, groups=wide), nn.SiLU())
        self.excite = _gate(wide, squeeze_ratio)
        self.project = nn.Sequential(*_convolution(wide, outputs, 1))
        self.is_residual = stride == 1 and inputs == outputs

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        hidden = self.filter(x)
        hidden = self.project(hidden * self.excite(hidden.mean((2, 3)))[..., None, None])
        return x + hidden if self.is_residual else hidden


def _backbone(config: ChompConfig, channels: int) -> nn.Sequential:
    layers = [*_convolution(channels, config.stem_channels, 3, stride=2), nn.SiLU()]
    width = config.stem_channels
    for outputs, stride, expansion in config.blocks:
        layers.append(MBConv(width, outputs, stride, expansion, config.squeeze_ratio))
        width = outputs
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten())


class GatedFusion(nn.Module):
    """Weighs the sensors' joined features by a learnt gate, and classifies them."""

    def __init__(self, config: ChompConfig, features: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(features)
        self.gate = _gate(features, config.squeeze_ratio)
        widths = [features, *config.fusion_hidden_sizes]
        hidden = [(nn.Linear(a, b), nn.SiLU(), nn.Dropout(config.dropout)) for a, b in pairwise(widths)]
        layers = [layer for group in hidden for layer in group]
        self.classifier = nn.Sequential(*layers, nn.Linear(widths[-1], config.num_labels))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        features = self.norm(features)
        return self.classifier(features * self.gate(features))


class ChompForChewingSide(CalibratableClassifier):
    """CHOMP: an MBConv network for each sensor's scalograms, and one head over them."""

    config_class = ChompConfig
    backbones_frozen = False

    def __init__(self, config: ChompConfig) -> None:
        super().__init__(config)
        self.backbones = nn.ModuleDict(
            {name: _backbone(config, len(EARBUD_LAYOUT[name].channels)) for name in config.sensors}
        )
        width = config.blocks[-1][0]
        features = width * len(config.sensors)
        self.head: nn.Module
        if len(config.sensors) > 1:
            self.head = GatedFusion(config, features)
        else:
            self.head = nn.Sequential(nn.Dropout(config.dropout), nn.Linear(features, config.num_labels))
        self.calibration = Calibration(config, features, len(config.sensors), width)
        self.post_init()

    def freeze_backbones(self, frozen: bool) -> None:
        """Holds the backbones' weights still, and their batch statistics too."""
        self.backbones.requires_grad_(not frozen)
        self.backbones_frozen = frozen
        self.train(self.training)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.backbones.train(mode and not self.backbones_frozen)
        return self

    def encode(self, labels: torch.Tensor | None = None, **features: torch.Tensor) -> Encoding:
        by_sensor = torch.stack(
            [
                # Depthwise convolutions are several times faster with channels last.
                backbone(features[name].to(self.dtype).contiguous(memory_format=torch.channels_last))
                for name, backbone in self.backbones.items()
            ],
            dim=1,
        )
        logits = self.head(by_sensor.flatten(1))
        gate = logits[:, :-1].logsumexp(1) - logits[:, -1]
        two_ears = features.get("two_ears", torch.ones_like(gate)).bool()
        return Encoding(
            gate,
            logits[:, :-1],
            by_sensor.flatten(1),
            by_sensor,
            two_ears[:, None].expand(by_sensor.shape[:2]),
        )

    def forward(
        self,
        mic: torch.Tensor | None = None,
        bone: torch.Tensor | None = None,
        imu: torch.Tensor | None = None,
        pressure: torch.Tensor | None = None,
        ppg: torch.Tensor | None = None,
        two_ears: torch.Tensor | None = None,
        usable: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
    ) -> WindowOutput:
        """Each sensor is a batch of standardised scalograms. No side is named where `two_ears` is false."""
        return self.classify(
            labels, mic=mic, bone=bone, imu=imu, pressure=pressure, ppg=ppg, two_ears=two_ears
        )
