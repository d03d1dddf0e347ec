import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from transformers.utils import ModelOutput

from chew_hub.decoding.frames import FRAME
from chew_hub.models.base import ChewHubModel
from chew_hub.models.speech.configuration import SpeechEatingConfig
from chew_hub.processors import off_mps

PADDING = -100


class Word(NamedTuple):
    """A whole word, from frame `first` up to frame `last`."""

    first: int
    last: int
    text: str


class Heard(NamedTuple):
    """One row for each frame of a chunk."""

    events: torch.Tensor  # (frames, 1 + labels) probabilities; the first is no event
    speech: torch.Tensor  # (frames,) probability
    text: torch.Tensor  # (frames, vocabulary) log-probabilities
    words: list[Word] | None = None  # In place of `text`, from a recogniser that gives whole words


@dataclass
class FrameOutput(ModelOutput):
    """`logits` are (batch, frames, outputs), with a frame for each 20 ms."""

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None


class SpeechEatingModel(ChewHubModel):
    """Subclasses implement `forward` and `heard`, and `listen`, which is the two in the quickest way.

    `forward` takes `input_values`, their `lengths` in samples, the `labels` as token ids, and
    `frame_labels`: for each frame, how much it is each event, and speech. Unknown values are PADDING.
    """

    main_input_name = "input_values"

    def embed(self, samples: torch.Tensor) -> torch.Tensor:
        """(frames, features) of (time,) samples: what its last layer reads."""
        raise NotImplementedError

    def __reduce_ex__(self, protocol: Any) -> Any:
        """An encoder's weight normalisation cannot be pickled, so the model is built afresh."""
        return (
            _rebuilt,
            (type(self), self.config, self.state_dict(), self.training),
            {"hub_options": self.hub_options},
        )

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        """As for any module: this needs no rebuilding, and may share what `memo` holds."""
        twin = memo[id(self)] = object.__new__(type(self))
        twin.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        return twin

    def heard(self, logits: torch.Tensor) -> Heard:
        """What one clip's logits say."""
        raise NotImplementedError

    def listen(self, samples: torch.Tensor, transcribed: slice | None) -> Heard:
        """Text is needed for the frames `transcribed` only, or with None for no frame."""
        raise NotImplementedError


def heard_jointly(logits: torch.Tensor, config: SpeechEatingConfig) -> Heard:
    """What one clip's scores of the vocabulary, then of the events, say."""
    characters, events = logits.softmax(1).split([len(config.vocabulary), config.num_labels], 1)
    blank, text, no_event = config.blank_id, characters.clone(), characters.sum(1, keepdim=True)
    text[:, blank] += events.sum(1)
    speech = no_event[:, 0] - characters[:, blank]
    return Heard(torch.cat([no_event, events], 1), speech, text.clamp(min=1e-30).log())


def ctc_loss(
    log_probs: torch.Tensor, labels: torch.Tensor, lengths: torch.Tensor | None, blank: int = 0
) -> torch.Tensor:
    """Each clip's loss. `log_probs` is (batch, frames, tokens); negative labels are left out."""
    frames = torch.full((len(labels),), log_probs.shape[1]) if lengths is None else lengths // FRAME
    device = log_probs.device
    log_probs, labels, frames = (x.to(off_mps(device)) for x in (log_probs, labels, frames))
    is_token = labels >= 0
    return F.ctc_loss(
        log_probs.float().transpose(0, 1),
        labels[is_token],
        frames,
        is_token.sum(1),
        blank,
        "none",
        zero_infinity=True,
    ).to(device)


def _rebuilt(kind: Any, config: Any, weights: dict[str, torch.Tensor], is_training: bool) -> Any:
    with torch.device("meta"):
        model = kind(config)
    model.load_state_dict(weights, assign=True)
    return model.train(is_training)
