from itertools import pairwise

import torch
from torch import nn

from chew_hub.models.calibratable import CalibratableClassifier, Encoding
from chew_hub.models.modeling import WindowOutput
from chew_hub.models.oco_net.configuration_oco_net import OcoNetConfig

_PLANES, _POOL, _CNN1D_STEPS = 4, 3, 8


def _convolutions(config: OcoNetConfig) -> nn.Sequential:
    """Along time only, so that sensors first meet in the layers above."""
    layers = [
        layer
        for inputs, outputs in pairwise([_PLANES, *config.conv_channels])
        for layer in (
            nn.Conv2d(inputs, outputs, (7, 1), padding="same"),
            nn.GroupNorm(4, outputs),
            nn.ReLU(),
            nn.MaxPool2d((_POOL, 1)),
        )
    ]
    return nn.Sequential(*layers)


class Cnn1d(nn.Module):
    """One convolution over all sensors, beside each channel's statistics."""

    def __init__(self, config: OcoNetConfig) -> None:
        super().__init__()
        sensors = len(config.sensors)
        convolution = nn.Conv1d(_PLANES * sensors, config.cnn1d_channels, 5)
        self.features = nn.Sequential(
            convolution, nn.ReLU(), nn.AdaptiveMaxPool1d(_CNN1D_STEPS), nn.Flatten()
        )
        self.dense = nn.Linear(
            config.cnn1d_channels * _CNN1D_STEPS + 3 * 2 * sensors, config.cnn1d_hidden_size
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        signal = x[:, :2]
        # The absolute sum is divided by the length, to stay on the scale of the others.
        statistics = torch.cat([signal.mean(2), signal.var(2), signal.abs().mean(2)], 1).flatten(1)
        return self.dense(torch.cat([self.features(x.mT.flatten(1, 2)), statistics], 1)).relu()


def _cnn2d(config: OcoNetConfig) -> nn.Module:
    steps = config.window_size // _POOL ** len(config.conv_channels)
    flat, hidden = config.conv_channels[-1] * steps * len(config.sensors), config.hidden_size
    dense = (nn.Linear(flat, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU())
    return nn.Sequential(_convolutions(config), nn.Flatten(), *dense)


class ConvLstm(nn.Module):
    """Convolutions along time, then the last state of two LSTM layers."""

    def __init__(self, config: OcoNetConfig) -> None:
        super().__init__()
        self.features = _convolutions(config)
        self.lstm = nn.LSTM(
            config.conv_channels[-1] * len(config.sensors), config.hidden_size, 2, batch_first=True
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.lstm(self.features(x).transpose(1, 2).flatten(2))[0][:, -1]


class Attention(nn.Module):
    """The last state, plus the earlier ones weighted by attention."""

    def __init__(self, config: OcoNetConfig) -> None:
        super().__init__()
        width, hidden = config.attention_channels, config.hidden_size
        layers = [(nn.Conv2d(inputs, width, (5, 1)), nn.ReLU()) for inputs in (_PLANES, width, width, width)]
        self.features = nn.Sequential(*(layer for pair in layers for layer in pair))
        self.lstm = nn.LSTM(width * len(config.sensors), hidden, 2, batch_first=True)
        self.score = nn.Sequential(nn.Linear(hidden, hidden), nn.Tanh(), nn.Linear(hidden, 1, bias=False))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        states = self.lstm(self.features(x).transpose(1, 2).flatten(2))[0]
        return states[:, -1] + (self.score(states[:, :-1]).softmax(1) * states[:, :-1]).sum(1)


class OcoNetForChewing(CalibratableClassifier):
    """Tells chewing from all else with the glasses paper's network that `config.network` names."""

    config_class = OcoNetConfig

    def __init__(self, config: OcoNetConfig) -> None:
        super().__init__(config)
        self.standardise = nn.BatchNorm2d(_PLANES, eps=1e-8, affine=False)
        self.network = {"cnn1d": Cnn1d, "cnn2d": _cnn2d, "attention": Attention, "convlstm": ConvLstm}[
            config.network
        ](config)
        width = config.cnn1d_hidden_size if config.network == "cnn1d" else config.hidden_size
        self.classifier = nn.Linear(width, len(config.default_labels))
        self.add_heads(width, 0, 0)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        for weight in module.parameters(recurse=False):
            if weight.ndim > 1:
                nn.init.orthogonal_(weight)

    def encode(self, labels: torch.Tensor | None = None, **features: torch.Tensor) -> Encoding:
        embedding = self.network(self.standardise(features["oco"].to(self.dtype)))
        logits, no_cues = self.classifier(embedding), embedding.new_zeros(len(embedding), 0, 0)
        return self.with_new_kinds(
            Encoding(logits[:, 0] - logits[:, 1], logits[:, :1], embedding, no_cues, no_cues.sum(2).bool())
        )

    def forward(
        self, oco: torch.Tensor, usable: torch.Tensor | None = None, labels: torch.Tensor | None = None
    ) -> WindowOutput:
        return self.classify(labels, oco=oco)
