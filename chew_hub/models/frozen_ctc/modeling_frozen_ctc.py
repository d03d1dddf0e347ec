from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import nn
from transformers import AutoConfig

from chew_hub.decoding.frames import FRAME
from chew_hub.models.frozen_ctc.configuration_frozen_ctc import FrozenCtcConfig
from chew_hub.models.speech import Heard
from chew_hub.models.speech.encoder import check_encoder, fast_states, hidden_states
from chew_hub.models.speech.modeling import FrameOutput, ctc_loss, heard_jointly
from chew_hub.models.speech.recogniser import ModelWithRecogniser, ctc_vocabulary, is_ctc_model

# Log-odds that an event, and a character that the encoder has never written, start out with.
_UNLIKELY = -4.0


class _EventHead(nn.Module):
    """(batch, frames, layers, width) states to the log-probabilities of no event, and of each event."""

    def __init__(self, config: FrozenCtcConfig) -> None:
        super().__init__()
        width = config.width
        self.project = nn.Linear(len(config.event_layers) * config.state_width, width)
        self.mean, self.spread = (
            nn.Buffer(fill(self.project.in_features)) for fill in (torch.zeros, torch.ones)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in config.dilations)
        self.convolutions = nn.ModuleList(
            nn.Conv2d(width, width, (1, 3), padding=(0, step), dilation=(1, step))
            for step in config.dilations
        )
        self.dropout, self.out = nn.Dropout(config.dropout), nn.Linear(width, 1 + config.num_labels)

    def standardise(self, states: torch.Tensor) -> None:
        """By these (frames, layers, width) states. Most of a state is the same in every frame."""
        spread, mean = torch.std_mean(states.flatten(1).float(), 0)
        self.mean.copy_(mean)
        self.spread.copy_(spread + 0.1 * spread.mean() + 1e-6)

    def features(self, states: torch.Tensor, is_sound: torch.Tensor) -> torch.Tensor:
        # Dropping and scaling the weights costs far less than doing so to the states.
        weight = self.dropout(self.project.weight) / self.spread
        hidden = F.linear(states.flatten(2), weight, self.project.bias - (weight * self.mean).sum(1))
        hidden = F.layer_norm(hidden, hidden.shape[-1:])
        for norm, convolution in zip(self.norms, self.convolutions, strict=True):
            # As an image with its channels last, which is the quick way on a CPU.
            image = (F.gelu(norm(hidden)) * is_sound[..., None]).mT[:, :, None]
            hidden = hidden + convolution(image)[:, :, 0].mT
        return F.layer_norm(hidden, hidden.shape[-1:])

    def forward(self, states: torch.Tensor, is_sound: torch.Tensor) -> torch.Tensor:
        scores = self.out(self.features(states, is_sound)).float()
        return torch.cat([scores[..., :1], scores[..., 1:] + _UNLIKELY], 2).log_softmax(2)


class FrozenCtcForSpeechEating(ModelWithRecogniser):
    """Each frame is an event, or else whatever the character head makes of it. Only the two heads learn."""

    config_class = FrozenCtcConfig

    def __init__(self, config: FrozenCtcConfig) -> None:
        super().__init__(config)
        sizes = {"kept": config.kept_tokens, "added": len(config.vocabulary) - config.kept_tokens}
        self.characters = nn.ModuleDict(
            {n: nn.Linear(config.state_width, size) for n, size in sizes.items() if size}
        )
        self.events = _EventHead(config)
        self.post_init()

    @classmethod
    def from_encoder(cls, name: str, revision: str = "main", **settings: Any) -> Self:
        """A new event head on a pretrained encoder, with its character head if it has one.

        `settings` go into the config.
        """
        stored = AutoConfig.from_pretrained(name, revision=revision)
        check_encoder(stored, name)
        own = {
            "state_width": stored.hidden_size,
            "event_layers": [min(layer, stored.num_hidden_layers) for layer in FrozenCtcConfig.event_layers],
        }
        if is_ctc_model(stored):
            tokens, blank = ctc_vocabulary(name, revision=revision)
            tokens = [*tokens, *[""] * stored.vocab_size][: stored.vocab_size]
            own |= {"vocabulary": tokens, "blank_id": blank, "kept_tokens": len(tokens)}
        model = cls(FrozenCtcConfig(recogniser=name, recogniser_revision=revision, **own | settings))
        pretrained = model.fetch_recogniser().lm_head
        if model.config.kept_tokens:
            model.characters["kept"].load_state_dict(pretrained.state_dict())
        return model

    def add_characters(self, text: str) -> None:
        """Lets the model spell `text`. A character that it has in the other case is not added."""
        config, known = self.config, set(self.config.vocabulary)
        if new := sorted({one for one in text if not {one, one.swapcase()} & known}):
            config.vocabulary = [*config.vocabulary, *new]
            added = nn.Linear(
                config.state_width, len(config.vocabulary) - config.kept_tokens, device=self.device
            )
            with torch.no_grad():
                added.weight[:], added.bias[:] = 0, _UNLIKELY
                if "added" in self.characters:
                    earlier = self.characters["added"].state_dict()
                    added.weight[: -len(new)], added.bias[: -len(new)] = earlier["weight"], earlier["bias"]
            self.characters["added"] = added

    def states(self, samples: torch.Tensor) -> torch.Tensor:
        """(frames, layers, width): all that the heads read of (time,) samples."""
        with torch.no_grad():
            return fast_states(self.fetch_recogniser(), samples, self.config.event_layers)

    def forward(
        self,
        input_values: torch.Tensor | None = None,
        lengths: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        frame_labels: torch.Tensor | None = None,
        states: torch.Tensor | None = None,
    ) -> FrameOutput:
        """`logits` are log-probabilities of the vocabulary, then of the events. Times are not used.

        A batch of `states` that were computed beforehand takes the place of `input_values`.
        """
        if states is None:
            assert input_values is not None
            encoder = self.fetch_recogniser().eval().base_model
            with torch.no_grad():
                states = hidden_states(encoder, input_values, self.config.event_layers, lengths)
        if not torch.is_autocast_enabled(states.device.type):
            states = states.to(self.events.out.weight.dtype)
        frames = torch.arange(states.shape[1], device=states.device).expand(len(states), -1)
        is_sound = frames >= 0 if lengths is None else frames < lengths[:, None] // FRAME
        events = self.events(states[:, :, :-1], is_sound)
        characters = (
            torch.cat([head(states[:, :, -1]) for head in self.characters.values()], 2).float().log_softmax(2)
        )
        logits = torch.cat([events[..., :1] + characters, events[..., 1:]], 2)
        if labels is None:
            return FrameOutput(logits=logits)
        losses = ctc_loss(logits, labels, lengths, self.config.blank_id)
        return FrameOutput(loss=losses.sum() / is_sound.sum(), logits=logits)

    def embed(self, samples: torch.Tensor) -> torch.Tensor:
        states = self.states(samples)[None, :, :-1].to(self.events.out.weight.dtype)
        return self.events.features(states, states.new_ones(states.shape[:2]))[0]

    def listen(self, samples: torch.Tensor, transcribed: slice | None) -> Heard:
        return self.heard(self(states=self.states(samples)[None]).logits[0])

    def heard(self, logits: torch.Tensor) -> Heard:
        return heard_jointly(logits, self.config)
