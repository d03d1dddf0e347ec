"""The detector's layers, and how their frames add up to a judgement of chewing."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import nn

from chew_hub.decoding.frames import FRAME_RATE
from chew_hub.models.chew_detector.network import EventNetwork, NetworkShape

# Chews up to 2 s apart are one stretch of chewing, which reaches a little beyond the first and the last.
_BRIDGED, _BEYOND = FRAME_RATE, FRAME_RATE // 5
# No frame counts for more log-odds, so that a clear silence does not outvote the chews beside it.
_SUREST_FRAME = 3.0


class Detected(NamedTuple):
    """(batch, frames) each. The events say when a chew falls if there is chewing, not whether there is."""

    events: torch.Tensor  # Log-probabilities of no event and of each event, on a last axis.
    speech: torch.Tensor  # Log-odds.
    chewing: torch.Tensor  # Log-odds, or zeros from a detector that has no such output.


class DetectorLayers(nn.Module):
    """For a module that holds the detector's layers as its own, so that their weights have the same names."""

    def add_detector(self, shape: NetworkShape, rate: int, events: int, hears_chewing: bool = True) -> None:
        """The layers for sound at `rate` Hz, and that many kinds of event."""
        self.network = EventNetwork(shape, rate)
        self.events = nn.Linear(shape.width, 1 + events)
        self.speech = nn.Linear(shape.width, 1)
        self.chewing = nn.Linear(shape.width, 1) if hears_chewing else None

    def detected(self, hidden: torch.Tensor) -> Detected:
        """From the network's features of each frame."""
        hidden = hidden.to(self.speech.weight.dtype)
        speech = self.speech(hidden)[..., 0].float()
        chewing = torch.zeros_like(speech) if self.chewing is None else self.chewing(hidden)[..., 0].float()
        return Detected(self.events(hidden).float().log_softmax(2), speech, chewing)

    def copy_detector(self, other: "DetectorLayers") -> None:
        """Takes the weights of `other`, which may be built for another sampling rate."""
        theirs, names = other.state_dict(), ("network.", "events.", "speech.", "chewing.")
        learnt = [
            n for n in self.state_dict() if n.startswith(names) and not n.startswith("network.spectra.")
        ]
        self.load_state_dict({name: theirs[name] for name in learnt}, strict=False)


def chewing_evidence(log_odds: torch.Tensor, offset: float) -> torch.Tensor:
    """Each frame's say. Where its mean over some seconds is above 0, there is chewing."""
    return 2 * (log_odds + offset).clamp(-_SUREST_FRAME, _SUREST_FRAME)


def chewing_around(chews: torch.Tensor) -> torch.Tensor:
    """From how much each frame is a chew, (batch, frames), to 1 in the stretches of chewing and 0 outside."""

    def widened(flags: torch.Tensor, frames: int) -> torch.Tensor:
        return F.max_pool1d(flags, 2 * frames + 1, 1, frames)

    return -widened(-widened((chews > 0.5).float(), _BRIDGED), _BRIDGED - _BEYOND)
