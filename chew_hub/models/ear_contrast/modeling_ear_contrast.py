import torch
import torch.nn.functional as F
from torch import nn

from chew_hub.decoding.windows import WindowScores
from chew_hub.models.calibratable import CalibratableClassifier, Encoding
from chew_hub.models.chew_detector.network import NetworkShape
from chew_hub.models.ear_contrast.configuration_ear_contrast import (
    CUE_GROUPS,
    CUE_SIZE,
    MAP_SHAPES,
    EarContrastConfig,
)
from chew_hub.models.ear_contrast.microphone import WindowDetector
from chew_hub.models.modeling import WindowOutput

_RANGE_DB = 55.0
_SILENCE_LOGIT = -10.0
_CUE_LIMIT_DB = 12.0
_OTHER_FOOD_RATIO = 2.0


class MapEncoder(nn.Module):
    """Narrow filters across bands, then dilated ones across time, long enough to span two chews."""

    def __init__(self, config: EarContrastConfig, planes: int, bands: int, keeps_level: bool) -> None:
        super().__init__()
        self.keeps_level = keeps_level
        hidden = config.hidden_size

        def spectral(inputs: int, outputs: int, width: int, stride: int) -> list[nn.Module]:
            convolution = nn.Conv2d(inputs, outputs, (3, width), (2, stride), (1, width // 2), bias=False)
            return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]

        def temporal(inputs: int, width: int, dilation: int) -> nn.Module:
            convolution = nn.Conv1d(inputs, hidden, width, padding="same", dilation=dilation, bias=False)
            return nn.Sequential(convolution, nn.BatchNorm1d(hidden), nn.ReLU(inplace=True))

        self.spectral = nn.Sequential(
            *spectral(2 * planes, 16, 5, 2), *spectral(16, 32, 3, 2), *spectral(32, 32, 3, 1)
        )
        self.mix = temporal(32 * bands // 8, 1, 1)
        self.temporal = nn.ModuleList(temporal(hidden, 3, dilation) for dilation in (1, 3, 7))
        self.embed = nn.Sequential(
            nn.Dropout(config.dropout), nn.Linear(2 * hidden, config.embedding_size), nn.Tanh()
        )
        self.gate = nn.Linear(config.embedding_size, 1)

    def forward(self, decibels: torch.Tensor) -> torch.Tensor:
        relative = (decibels - decibels.amax((2, 3), keepdim=True)).clamp(min=-_RANGE_DB)
        if self.keeps_level:
            planes = torch.cat([relative / 10 + 2, decibels / 20 + 1.5], 1)
        else:
            planes = torch.cat([relative / 20 + 1.5, (relative - relative.mean(3, keepdim=True)) / 8], 1)
        hidden = self.mix(self.spectral(planes.contiguous(memory_format=torch.channels_last)).flatten(1, 2))
        for layer in self.temporal:
            hidden = hidden + layer(hidden)
        return self.embed(torch.cat([hidden.mean(2), hidden.amax(2)], 1))


class EarContrastForChewingSide(CalibratableClassifier):
    """Sensors vote separately, so any subset works. The side is linear in the cues and has no bias."""

    config_class = EarContrastConfig

    def __init__(self, config: EarContrastConfig) -> None:
        super().__init__(config)
        self.encoders = nn.ModuleDict(
            {
                name: MapEncoder(config, *shape[:2], keeps_level=name == "imu")
                for name, shape in MAP_SHAPES.items()
            }
        )
        self.detector = WindowDetector(NetworkShape(**config.detector)) if config.detector else None
        self.side = nn.Linear(len(CUE_GROUPS) * CUE_SIZE, 1, bias=False)
        embedding = len(MAP_SHAPES) * (config.embedding_size + 1)
        self.add_heads(embedding, len(CUE_GROUPS), CUE_SIZE)
        self.post_init()

    def confound(self, takes: list[list[Encoding]]) -> str | None:
        """Food changes the size of the cues. That could pass for side where the cues do not also reverse."""
        if self.config.has_new_kinds:
            return None
        contrasts = [torch.cat([take.cues[..., : CUE_SIZE // 2] for take in side]).mean(0) for side in takes]
        # The embedding is the same for both sides, so it shows what was eaten.
        left, right = (torch.stack([take.embedding.mean(0) for take in side]) for side in takes)
        between, within = (
            torch.dist(left.mean(0), right.mean(0)),
            torch.cat([torch.pdist(left), torch.pdist(right)]),
        )
        if (contrasts[0] * contrasts[1]).sum() > 0 and between > _OTHER_FOOD_RATIO * within.mean():
            return "the left and right takes sound like different foods; use the same foods on both sides"
        return None

    def score(self, features: dict[str, torch.Tensor]) -> tuple[WindowScores, torch.Tensor | None]:
        """The windows are consecutive, so the detector hears them in one go."""
        tracks = self._detected(features, are_consecutive=True)
        return super().score(features if tracks is None else features | {"tracks": tracks})

    def _detected(
        self, features: dict[str, torch.Tensor], are_consecutive: bool = False
    ) -> torch.Tensor | None:
        if self.detector is None or "mic" not in features:
            return None
        if "sound" not in features:
            raise ValueError("this model has a chew detector: use the feature extractor of its checkpoint")
        return self.detector(features["sound"], self.config.chewing_offset, are_consecutive)

    def encode(self, labels: torch.Tensor | None = None, **features: torch.Tensor) -> Encoding:
        heard, cue_mask = features["heard"].bool(), features["cue_mask"].bool()
        cues = features["cues"].to(self.dtype).clamp(-_CUE_LIMIT_DB, _CUE_LIMIT_DB)
        embeddings = cues.new_zeros(*heard.shape, self.config.embedding_size)
        gates = cues.new_zeros(heard.shape)
        for column, (name, encoder) in enumerate(self.encoders.items()):
            # What was not heard has no share in the result, and must have none in the batch statistics.
            rows = heard[:, column] if self.training else slice(None)
            if name in features and len(maps := features[name][rows]):
                embedding = encoder(maps.to(self.dtype))
                embeddings[rows, column] = embedding.to(cues.dtype)
                gates[rows, column] = encoder.gate(embedding)[:, 0].to(cues.dtype)  # type: ignore[operator]
        tracks = features["tracks"] if "tracks" in features else self._detected(features)
        if tracks is not None:
            gates = gates + F.pad(tracks[:, :1].mean(2), (0, len(MAP_SHAPES) - 1)).to(gates.dtype)
        shares = F.normalize(heard * cues.new_tensor(self.config.sensor_weights), p=1, dim=1)
        gate = torch.where(heard.any(1), (gates * shares).sum(1), _SILENCE_LOGIT)
        embedding = (F.pad(embeddings, (0, 1), value=1.0) * shares[..., None]).flatten(1)
        votes = (cues * self.side.weight.view(len(CUE_GROUPS), CUE_SIZE)).sum(2) / 4
        left = votes.sum(1) / cue_mask.sum(1).clamp(min=1).sqrt()
        encoding = self.with_new_kinds(
            Encoding(gate, torch.stack([left, -left], 1) / 2, embedding, cues, cue_mask, tracks=tracks)
        )
        if labels is None:
            return encoding
        # Each sensor must also be right alone.
        is_active = (labels != self.config.num_labels - 1).to(gates.dtype)[:, None].expand_as(gates)
        return encoding._replace(
            extra_loss=F.binary_cross_entropy_with_logits(gates, is_active, heard.to(gates.dtype)) * 3
        )

    def forward(
        self,
        mic: torch.Tensor | None = None,
        bone: torch.Tensor | None = None,
        imu: torch.Tensor | None = None,
        heard: torch.Tensor | None = None,
        cues: torch.Tensor | None = None,
        cue_mask: torch.Tensor | None = None,
        usable: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        sound: torch.Tensor | None = None,
    ) -> WindowOutput:
        """Takes what `EarContrastFeatureExtractor` gives."""
        maps = {"mic": mic, "bone": bone, "imu": imu, "sound": sound}
        return self.classify(labels, heard=heard, cues=cues, cue_mask=cue_mask, **maps)
