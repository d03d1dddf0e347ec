"""The chew detector, on an earbud model's windows. Each window carries the seconds around it."""

from typing import Self

import numpy as np
import torch
import torch.nn.functional as F

from chew_hub.decoding.frames import FRAME_RATE
from chew_hub.models.chew_detector.detector import DetectorLayers, chewing_evidence
from chew_hub.models.chew_detector.network import HOPS_PER_FRAME, NetworkShape, Spectra, at_frame_rate
from chew_hub.models.feature_extraction import Span

RATE, WINDOW_S, HOP_S = 8000, 2, 1
# Seconds on each side that the network sees, and that its spectra depend on beyond those.
SEEN_S, LEVELLING_S = 2, 2
_HOPS_PER_S = HOPS_PER_FRAME * FRAME_RATE
SEEN_HOPS = (WINDOW_S + 2 * SEEN_S) * _HOPS_PER_S
# A channel that is only a stand-in counts for this much, so that it takes over where the other dies.
_STAND_IN = 0.01


def window_spectra(span: Span, spectra: Spectra, device: torch.device) -> torch.Tensor:
    """(windows, planes, bands, SEEN_HOPS), which are zero beyond the recording's ends."""
    excerpt = span.excerpts["mic"]
    samples = torch.as_tensor(excerpt.samples).to(device)
    ears, parts = np.divmod(excerpt.slots, 2)
    mixing = (ears == np.unique(ears)[:, None]) * _STAND_IN**parts
    if not span.recording.is_aligned:  # The ears would give two rhythms.
        mixing[1:] *= _STAND_IN
    mixed = (samples.new_tensor(mixing) @ samples)[None]
    # A microphone's offset is taken out second by second, so that it is the same wherever a span begins.
    offset = F.interpolate(F.avg_pool1d(mixed, RATE, ceil_mode=True), scale_factor=RATE, mode="linear")
    heard = spectra.to(device)(mixed - offset[..., : mixed.shape[2]])[0]
    before, inside = (n * _HOPS_PER_S // RATE for n in (excerpt.inside.start, excerpt.inside.stop))
    seen = SEEN_S * _HOPS_PER_S
    # Half precision, as a training set stores every second of it six times.
    heard = F.pad(heard, (seen - before, inside + seen - heard.shape[2])).half()
    return heard.unfold(2, SEEN_HOPS, HOP_S * _HOPS_PER_S).permute(2, 0, 1, 3)


class WindowDetector(DetectorLayers):
    """It is not trained with the rest of the model, as windows' labels would not keep its chews right."""

    def __init__(self, shape: NetworkShape) -> None:
        super().__init__()
        self.add_detector(shape, RATE, events=2)
        self.eval()

    def train(self, mode: bool = True) -> Self:
        return super().train(False)

    @torch.no_grad()
    def forward(self, spectra: torch.Tensor, offset: float, are_consecutive: bool = False) -> torch.Tensor:
        """(windows, 2, frames): the evidence of chewing, and the probability of a chew if there is chewing.

        Consecutive windows give the same either way, but then what they share is heard only once.
        """
        if are_consecutive:
            later = spectra[1:, ..., -HOP_S * _HOPS_PER_S :].permute(1, 2, 0, 3).flatten(2)
            spectra = torch.cat([spectra[0], later], 2)[None]
        found = self.detected(at_frame_rate(self.network.steps(spectra.to(self.speech.weight.dtype))))
        tracks = torch.stack([chewing_evidence(found.chewing, offset), found.events[..., 1].exp()], 1)
        inside = tracks[..., SEEN_S * FRAME_RATE : -SEEN_S * FRAME_RATE]
        return inside.unfold(2, WINDOW_S * FRAME_RATE, HOP_S * FRAME_RATE).transpose(1, 2).flatten(0, 1)
