"""The detector as it trains, and the batches that it trains on."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F

from chew_hub.models.chew_detector.detector import DetectorLayers, chewing_around
from chew_hub.models.chew_detector.network import NetworkShape, at_frame_rate
from chew_hub.models.speech.modeling import PADDING
from chew_hub.simulation import synthesis
from chew_hub.training.chew_detector.scenes import SHARD, Tensors

_HOPS_PER_S = 100
_CROPS_S = (2, 3, 4, 5, 6, 6, 7, 7)
# A chew outside chewing is never counted, so there the chews need not be right.
_STRAY_CHEW_WEIGHT = 0.1


class Student(DetectorLayers):
    """The detector for 8 kHz, with its loss."""

    def __init__(self, shape: NetworkShape) -> None:
        super().__init__()
        self.add_detector(shape, synthesis.RATE, events=2)

    def forward(self, spectra: torch.Tensor, frame_labels: torch.Tensor) -> Tensors:
        """The loss. The last of `frame_labels`' columns is chewing, after chew, swallow and speech."""
        steps = self.network.steps(spectra)
        events, speech, chewing = self.detected(at_frame_rate(steps))
        is_chew, is_swallow, is_speech, is_chewing = frame_labels.unbind(2)

        def error(log_odds: torch.Tensor, wanted: torch.Tensor, weight: torch.Tensor | float) -> torch.Tensor:
            weights = (wanted >= 0) * weight
            return F.binary_cross_entropy_with_logits(log_odds, wanted.clamp(min=0), weights.float())

        loss = (
            error(chewing, is_chewing, 1.0)
            + error(events[..., 1] - events[..., 0], is_chew, 2 * is_chewing.clamp(min=_STRAY_CHEW_WEIGHT))
            + error(events[..., 2] - events[..., :2].logsumexp(2), is_swallow, 3.0)
            + error(speech, is_speech, 0.5)
        )
        return {"loss": loss}


class Excerpts(torch.utils.data.Dataset[Tensors]):
    """Batches of stored scenes, cut to one of several lengths.

    Pace, pitch, colour and contrast all change, or it would learn the few chewers by heart.
    """

    def __init__(self, shards: Sequence[Tensors]) -> None:
        self.shards = [dict(shard) for shard in shards]
        for shard in self.shards:
            labels = shard["frame_labels"]
            shard["frame_labels"] = torch.cat([labels, chewing_around(labels[..., 0])[..., None].half()], 2)

    def __len__(self) -> int:
        return len(self.shards) * SHARD

    def __getitems__(self, indices: list[int]) -> Tensors:
        rng, count = np.random.default_rng(indices), len(indices)
        hops = int(rng.choice(_CROPS_S)) * _HOPS_PER_S
        spectra, labels = (
            torch.stack([self.shards[index // SHARD][name][index % SHARD] for index in indices]).float()
            for name in ("spectra", "frame_labels")
        )

        def drawn(low: float, high: float, *shape: int) -> torch.Tensor:
            return torch.tensor(rng.uniform(low, high, (count, *shape)), dtype=torch.float32)

        # Where in its scene each hop is read. Some fall outside, as before and after a recording.
        whole, read = spectra.shape[3], torch.arange(hops) * drawn(-0.1, 0.1, 1).exp()
        read += (drawn(-0.15, 1.15, 1) * (whole - read[:, -1:])) + drawn(-0.1, 0.1, 1) * hops
        is_inside, places = (read >= 0) & (read < whole), read.long().clamp(0, whole - 1)
        spectra = torch.take_along_dim(spectra, places[:, None, None], 3)
        labels = torch.take_along_dim(labels, places[:, ::2, None] // 2, 1).masked_fill(
            ~is_inside[:, ::2, None], PADDING
        )
        bands = spectra.shape[2]
        warp = F.interpolate(drawn(-1, 1, 1, 4) + drawn(-1.5, 1.5, 1, 1), bands, mode="linear")[:, 0]
        sources = (torch.arange(bands) + warp).round().long().clamp(0, bands - 1)
        spectra = torch.take_along_dim(spectra, sources[:, None, :, None], 2)
        # More or less contrast over time and in the crackle, and another colour.
        change = spectra[:, 0] * (drawn(-0.25, 0.25, 1, 1).exp() - 1)
        spectra[:, 0] += change
        spectra[:, 1] += change / 2 + F.interpolate(drawn(-0.3, 0.3, 1, 6), bands, mode="linear").mT
        spectra[:, 2] = (spectra[:, 2] + 0.7) * drawn(-0.1, 0.1, 1, 1).exp() - 0.7
        is_kept = (torch.arange(bands) - drawn(0, bands, 1)).abs() >= drawn(-5, 4, 1)
        return {
            "spectra": spectra * (is_kept[:, None, :, None] & is_inside[:, None, None]),
            "frame_labels": labels,
        }
