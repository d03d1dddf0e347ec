from typing import Any, Self

import torch
from torch import nn
from transformers import AutoConfig, AutoModel

from chew_hub.decoding.frames import FRAME
from chew_hub.models.joint_ctc.configuration_joint_ctc import JointCtcConfig
from chew_hub.models.speech import Heard, SpeechEatingModel
from chew_hub.models.speech.encoder import check_encoder, encoder_config, hidden_states, run_fast
from chew_hub.models.speech.modeling import FrameOutput, ctc_loss, heard_jointly


class JointCtcForSpeechEating(SpeechEatingModel):
    """A wav2vec2 `encoder`, by default a new one, and dense layers with one CTC output."""

    config_class = JointCtcConfig

    def __init__(self, config: JointCtcConfig, encoder: Any = None) -> None:
        super().__init__(config)
        stored = config.encoder or {"model_type": "wav2vec2"}
        self.encoder = encoder or AutoModel.from_config(encoder_config(stored))
        layers: list[nn.Module] = []
        width = self.encoder.config.hidden_size
        for _ in range(config.head_layers):
            layers += [nn.Linear(width, config.head_width), nn.BatchNorm1d(config.head_width), nn.LeakyReLU()]
            layers.append(nn.Dropout(config.head_dropout))
            width = config.head_width
        self.head = nn.Sequential(*layers, nn.Linear(width, len(config.vocabulary) + config.num_labels))
        self.post_init()
        self.freeze_convolutions()

    def freeze_convolutions(self) -> None:
        """The paper never trains the encoder's first seven layers."""
        self.encoder.feature_extractor.requires_grad_(False).eval()

    @classmethod
    def from_encoder(cls, name: str, **settings: Any) -> Self:
        """A new head on a pretrained wav2vec2, WavLM or HuBERT encoder. `settings` go into the config."""
        check_encoder(AutoConfig.from_pretrained(name), name)
        # The paper augments the waveform, and neither masks frames nor drops layers.
        encoder = AutoModel.from_pretrained(name, mask_time_prob=0.0, layerdrop=0.0, use_safetensors=True)
        return cls(JointCtcConfig(encoder=encoder.config.to_diff_dict(), **settings), encoder)

    def forward(
        self,
        input_values: torch.Tensor,
        lengths: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        frame_labels: torch.Tensor | None = None,
    ) -> FrameOutput:
        """`logits` are log-probabilities of the vocabulary, then of the events. Times are not used."""
        self.freeze_convolutions()  # Loading a checkpoint thaws them.
        hidden = hidden_states(self.encoder, input_values, (), lengths)[:, :, 0]
        if lengths is None:
            logits = self.head(hidden.flatten(0, 1)).float().log_softmax(1).unflatten(0, hidden.shape[:2])
        else:
            is_sound = torch.arange(hidden.shape[1], device=hidden.device) < lengths[:, None] // FRAME
            scored = self.head(hidden[is_sound]).float().log_softmax(1)
            logits = scored.new_zeros(*is_sound.shape, scored.shape[1]).index_put((is_sound,), scored)
        if labels is None:
            return FrameOutput(logits=logits)
        losses = ctc_loss(logits, labels, lengths, self.config.blank_id)
        return FrameOutput(loss=(losses / (labels >= 0).sum(1).clamp(min=1)).mean(), logits=logits)

    def embed(self, samples: torch.Tensor) -> torch.Tensor:
        return self.head[:-1](run_fast(self.encoder, samples).to(self.dtype))

    def listen(self, samples: torch.Tensor, transcribed: slice | None) -> Heard:
        return self.heard(self.head(run_fast(self.encoder, samples).to(self.dtype)).float())

    def heard(self, logits: torch.Tensor) -> Heard:
        return heard_jointly(logits, self.config)
