import torch
from torch import nn

from chew_hub.models.calibratable import CalibratableClassifier, Calibration, Encoding
from chew_hub.models.cuisine import UNWORN_LOGIT, has_every_channel, is_motionless
from chew_hub.models.cuisine_sense.configuration_cuisine_sense import CuisineSenseConfig
from chew_hub.models.cuisine_sense.convolutional import Reconstructor, resnet18
from chew_hub.models.cuisine_sense.swin import Swin
from chew_hub.models.modeling import WindowOutput
from chew_hub.sensors.devices import MOTION_CHANNELS

# Turns the distance from a threshold into log-odds. It shapes the score, never the label.
_STEEPNESS = 4.0


class FixedMask(nn.Module):
    """One random draw, saved with the weights, so that a window always gets the same mask."""

    draw: torch.Tensor

    def __init__(self, channels: int, length: int) -> None:
        super().__init__()
        self.register_buffer("draw", torch.empty(channels, length))

    def reset_parameters(self) -> None:
        nn.init.uniform_(self.draw)

    def forward(self, x: torch.Tensor, ratio: float) -> torch.Tensor:
        return x * ((torch.rand_like(x) if self.training else self.draw) >= ratio)


class CuisineSenseForCuisine(CalibratableClassifier):
    """The stages share no weights, so training them side by side equals training them in turn."""

    config_class = CuisineSenseConfig

    def __init__(self, config: CuisineSenseConfig) -> None:
        super().__init__(config)
        channels = len(MOTION_CHANNELS) * len(config.sensors)
        self.standardise = nn.BatchNorm1d(channels, momentum=None, affine=False)
        self.mask = FixedMask(channels, config.window_size)
        if config.gate != "none":
            self.reconstructor = Reconstructor(
                channels, config.gate_width, config.gate_levels, config.gate == "unet"
            )
        self.backbone = (
            Swin(channels, config) if config.classifier == "swin" else resnet18(channels, config.resnet_width)
        )
        width = self.backbone.width if isinstance(self.backbone, Swin) else 8 * config.resnet_width
        self.head = nn.Linear(width, config.num_network_kinds)
        self.calibration = Calibration(config, 1, 1, width)
        self.post_init()

    def motion(self, features: dict[str, torch.Tensor]) -> torch.Tensor:
        return self.standardise(torch.cat([features[name] for name in self.config.sensors], 1).to(self.dtype))

    def reconstruction_error(self, motion: torch.Tensor, mask_ratio: float) -> torch.Tensor:
        return (self.reconstructor(self.mask(motion, mask_ratio)) - motion).square().mean((1, 2))

    def encode(self, labels: torch.Tensor | None = None, **features: torch.Tensor) -> Encoding:
        config, motion = self.config, self.motion(features)
        embedding = self.backbone(motion)
        kinds, extra_loss = self.head(embedding), motion.new_zeros(())
        if config.gate == "none":
            gate = _STEEPNESS * (kinds.softmax(1).amax(1) / config.confidence_threshold).log()
        else:
            error = self.reconstruction_error(
                motion, config.train_mask_ratio if self.training else config.mask_ratio
            )
            gate = _STEEPNESS * (config.error_threshold / error).log()
            if labels is not None:
                is_eating = labels != config.num_labels - 1
                extra_loss = (error * is_eating).sum() / is_eating.sum().clamp(min=1)
        # Stillness is the easiest thing to reconstruct, so it is ruled out by hand.
        is_unworn = is_motionless(features["watch"])
        gate = torch.where(is_unworn, UNWORN_LOGIT, gate.detach())
        return Encoding(
            gate,
            kinds,
            gate[:, None],
            embedding[:, None],
            has_every_channel(features["watch"])[:, None],
            extra_loss,
        )

    def forward(
        self,
        watch: torch.Tensor,
        glasses: torch.Tensor | None = None,
        usable: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
    ) -> WindowOutput:
        return self.classify(labels, watch=watch, glasses=glasses)
