"""What a window classifier offers to be calibrated, and the layer that keeps a wearer's corrections."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from chew_hub.decoding.windows import WindowScores
from chew_hub.models.configuration import WindowClassifierConfig
from chew_hub.models.modeling import ANY_KIND, WindowClassifier, WindowOutput

# The most log-odds that a typical window is given. A discriminant fitted on a minute is far too sure.
_SUREST_MARGIN = 8.0


class Encoding(NamedTuple):
    """A network's view of a batch. Cues come in groups, such as sensors, that may be absent one by one."""

    gate: torch.Tensor  # (batch,) log-odds of active against other
    kinds: torch.Tensor  # (batch, kinds) logits
    embedding: torch.Tensor  # (batch, features) from which the gate can be corrected
    cues: torch.Tensor  # (batch, groups, features) from which the kinds can be learnt afresh
    cue_mask: torch.Tensor  # (batch, groups)
    extra_loss: torch.Tensor | float = 0.0
    tracks: torch.Tensor | None = None  # (batch, tracks, frames) of scores within a window, for its task

    def select(self, windows: slice | torch.Tensor) -> "Encoding":
        return Encoding(*(values[windows] for values in self[:5]))

    @classmethod
    def join(cls, encodings: Iterable["Encoding"]) -> "Encoding":
        """Several batches as one, on the CPU."""
        columns = zip(*(encoding[:5] for encoding in encodings), strict=True)
        return cls(*(torch.cat(column).cpu() for column in columns))

    def logits(self) -> torch.Tensor:
        """The log-probability of each kind, and last of `other`."""
        gate = self.gate[:, None]
        return torch.cat([F.logsigmoid(gate) + self.kinds.log_softmax(1), F.logsigmoid(-gate)], 1)

    def scores(self, usable: np.ndarray) -> WindowScores:
        """What decoding needs of it."""
        gate, kinds = (values.float().cpu().numpy() for values in (self.gate, self.kinds))
        return WindowScores(usable, gate, kinds, self.cue_mask.any(1).cpu().numpy())


class Calibration(nn.Module):
    """One wearer's linear corrections, and what training leaves behind to help fit them."""

    gate_weight: torch.Tensor
    gate_bias: torch.Tensor
    kind_weight: torch.Tensor
    kind_bias: torch.Tensor
    kind_margin: torch.Tensor
    anchor_embedding: torch.Tensor
    anchor_gate: torch.Tensor
    take_covariance: torch.Tensor

    def __init__(self, config: WindowClassifierConfig, embedding: int, groups: int, cues: int) -> None:
        super().__init__()
        shapes = {
            "gate_weight": (embedding,),
            "gate_bias": (1,),
            "kind_weight": (groups, cues, len(config.kinds)),
            "kind_bias": (groups, len(config.kinds)),
            "kind_margin": (groups,),
            "anchor_embedding": (config.num_anchors, embedding),
            "anchor_gate": (config.num_anchors,),
            # How cues move between takes of one wearer and kind: what refitting a device can do.
            "take_covariance": (groups if config.num_anchors else 0, cues, cues),
        }
        for name, shape in shapes.items():
            self.register_buffer(name, torch.zeros(shape))

    def reset_parameters(self) -> None:
        for buffer in self.buffers():
            nn.init.zeros_(buffer)

    def corrected_gate(self, gate: torch.Tensor, embedding: torch.Tensor) -> torch.Tensor:
        return gate + embedding @ self.gate_weight.to(embedding.dtype) + self.gate_bias

    def votes(self, encoding: Encoding) -> torch.Tensor:
        by_group = (
            torch.einsum("bgd,gdk->bgk", encoding.cues, self.kind_weight.to(encoding.cues.dtype))
            + self.kind_bias
        )
        return (by_group * encoding.cue_mask[..., None]).sum(1)

    def forward(self, encoding: Encoding, kinds: list[int]) -> Encoding:
        gate = self.corrected_gate(encoding.gate, encoding.embedding)
        # A group that calibration never saw has no say: the wearer's cue may be the reverse of the network's.
        seen = self.kind_weight.flatten(1).any(1)
        mask = encoding.cue_mask & seen
        margin = (mask * self.kind_margin).sum(1, keepdim=True)
        votes = self.votes(encoding) / (margin / _SUREST_MARGIN).clamp(min=1)
        if votes.shape[1] == 1:
            # With one kind the cues vote on the gate, as long as the device has the channels it had then.
            return encoding._replace(gate=gate + votes[:, 0] * (encoding.cue_mask == seen).all(1))
        if not kinds:
            return encoding._replace(gate=gate)
        if len(kinds) < votes.shape[1]:
            # The kinds that were recorded share out what the network gives them together.
            shared = encoding.kinds[:, kinds].logsumexp(1, keepdim=True) + votes[:, kinds].log_softmax(1)
            votes = encoding.kinds.index_copy(1, torch.tensor(kinds, device=votes.device), shared)
        return encoding._replace(gate=gate, kinds=votes, cue_mask=mask)


class CalibratableClassifier(WindowClassifier):
    """All that `calibrate` asks of a model: create `self.calibration`, and implement `encode`."""

    calibration: Calibration
    # Of each of its `Encoding.tracks`, as an exported graph's outputs.
    track_names: tuple[str, ...] = ()

    def add_heads(self, embedding: int, groups: int, cues: int) -> None:
        """For a network built around its task's own kinds: the calibration, and a head for any others."""
        self.new_kinds = None
        if self.config.has_new_kinds:
            groups, cues = 1, embedding + groups * cues
            self.new_kinds = nn.Linear(cues, len(self.config.kinds))
        self.calibration = Calibration(self.config, embedding, groups, cues)

    def with_new_kinds(self, encoding: Encoding) -> Encoding:
        if self.new_kinds is None:
            return encoding
        seen = torch.cat([encoding.embedding, (encoding.cues.flatten(1) / 8).tanh()], 1)
        always = torch.ones_like(seen[:, :1], dtype=torch.bool)
        return encoding._replace(kinds=self.new_kinds(seen), cues=seen[:, None], cue_mask=always)

    def confound(self, takes: list[list[Encoding]]) -> str | None:
        """Why these calibration takes, by kind, may differ in something other than their kind."""
        return None

    def encode(self, labels: torch.Tensor | None = None, **features: torch.Tensor) -> Encoding:
        """The bare network's view of a batch of its feature extractor's windows."""
        raise NotImplementedError

    def calibrated(self, encoding: Encoding) -> Encoding:
        encoding = self.calibration(encoding, self.config.calibrated_kinds)
        return encoding._replace(kinds=encoding.kinds * encoding.cue_mask.any(1, keepdim=True))

    def score(self, features: dict[str, torch.Tensor]) -> tuple[WindowScores, torch.Tensor | None]:
        encoding = self.calibrated(self.encode(**features))
        return encoding.scores(features["usable"].cpu().numpy()), encoding.tracks

    def classify(self, labels: torch.Tensor | None, **features: Any) -> WindowOutput:
        """The body of `forward`, which each subclass spells out because Trainer reads its signature."""
        given = {name: value for name, value in features.items() if value is not None}
        encoding = self.calibrated(self.encode(labels, **given))
        logits = encoding.logits()
        if labels is None:
            return WindowOutput(logits=logits)
        choices = torch.cat([logits, F.logsigmoid(encoding.gate)[:, None]], 1)
        loss = F.nll_loss(choices, torch.where(labels == ANY_KIND, logits.shape[1], labels))
        return WindowOutput(loss=loss + encoding.extra_loss, logits=logits)
