from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from transformers.utils import ModelOutput

from chew_hub.decoding.frames import FRAME
from chew_hub.models.base import ChewHubModel

PADDING = -100


class Heard(NamedTuple):
    """One row for each frame of a chunk."""

    events: torch.Tensor  # (frames, 1 + labels) probabilities; the first is no event
    speech: torch.Tensor  # (frames,) probability
    text: torch.Tensor  # (frames, vocabulary) log-probabilities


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

    def heard(self, logits: torch.Tensor) -> Heard:
        """What one clip's logits say."""
        raise NotImplementedError

    def listen(self, samples: torch.Tensor, transcribed: slice | None) -> Heard:
        """Text is needed for the frames `transcribed` only, or with None for no frame."""
        raise NotImplementedError


def ctc_loss(
    log_probs: torch.Tensor, labels: torch.Tensor, lengths: torch.Tensor | None, blank: int = 0
) -> torch.Tensor:
    """Each clip's loss. `log_probs` is (batch, frames, tokens); negative labels are left out."""
    frames = torch.full((len(labels),), log_probs.shape[1]) if lengths is None else lengths // FRAME
    is_token = labels >= 0
    return F.ctc_loss(
        log_probs.float().transpose(0, 1),
        labels[is_token],
        frames,
        is_token.sum(1),
        blank,
        "none",
        zero_infinity=True,
    )
