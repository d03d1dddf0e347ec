"""The base of every window classifier."""

from dataclasses import dataclass

import numpy as np
import torch
from transformers.utils import ModelOutput

from chew_hub.decoding.windows import WindowScores
from chew_hub.models.base import ChewHubModel

# The label id of a window that is active, but of no known kind.
ANY_KIND = -1


@dataclass
class WindowOutput(ModelOutput):
    """`logits` are log-probabilities of the config's labels."""

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None


class WindowClassifier(ChewHubModel):
    """Subclasses implement `forward`, from their feature extractor's output to a `WindowOutput`."""

    main_input_name = "usable"

    def score(self, features: dict[str, torch.Tensor]) -> tuple[WindowScores, torch.Tensor | None]:
        """A batch's scores for decoding, and any (batch, tracks, frames) of scores within each window."""
        logits = self(**features).logits.float().cpu()
        gate, usable = logits[:, :-1].logsumexp(1) - logits[:, -1], features["usable"].cpu().numpy()
        return WindowScores(usable, gate.numpy(), logits[:, :-1].numpy(), np.ones_like(usable)), None
