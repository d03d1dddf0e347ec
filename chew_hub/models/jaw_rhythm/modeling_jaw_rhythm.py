import torch
from torch import nn

from chew_hub.models.calibratable import CalibratableClassifier, Encoding
from chew_hub.models.jaw_rhythm.configuration_jaw_rhythm import (
    CUE_CHANNELS,
    CUE_SIZE,
    RHYTHM_SIZE,
    JawRhythmConfig,
)
from chew_hub.models.modeling import WindowOutput

_FLAT_LOGIT = -12.0


class JawRhythmForChewing(CalibratableClassifier):
    """One network judges each channel alone, and the channel most like chewing decides."""

    config_class = JawRhythmConfig

    def __init__(self, config: JawRhythmConfig) -> None:
        super().__init__(config)
        hidden = config.hidden_size
        layers = [
            (nn.Linear(inputs, hidden), nn.GELU(), nn.Dropout(config.dropout))
            for inputs in (RHYTHM_SIZE, hidden)
        ]
        self.channel = nn.Sequential(
            *layers[0], *layers[1], nn.Linear(hidden, config.embedding_size), nn.Tanh()
        )
        self.gate = nn.Linear(config.embedding_size, 1)
        self.add_heads(config.embedding_size, CUE_CHANNELS, CUE_SIZE)
        self.post_init()

    def encode(self, labels: torch.Tensor | None = None, **features: torch.Tensor) -> Encoding:
        heard = features["heard"].bool()
        embeddings = self.channel(features["rhythm"].to(self.dtype)) * heard[..., None]
        gate, best = torch.where(heard, self.gate(embeddings)[..., 0], _FLAT_LOGIT).max(1)
        embedding = embeddings[torch.arange(len(best)), best]
        cues = features["cues"].to(self.dtype)
        return self.with_new_kinds(
            Encoding(gate, torch.zeros_like(gate)[:, None], embedding, cues, features["cue_mask"].bool())
        )

    def forward(
        self,
        rhythm: torch.Tensor,
        heard: torch.Tensor,
        cues: torch.Tensor,
        cue_mask: torch.Tensor,
        usable: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
    ) -> WindowOutput:
        """Takes what `JawRhythmFeatureExtractor` gives."""
        return self.classify(labels, rhythm=rhythm, heard=heard, cues=cues, cue_mask=cue_mask)
