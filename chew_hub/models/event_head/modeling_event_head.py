from collections.abc import Collection
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F

from chew_hub.decoding.frames import FRAME_RATE, RATE
from chew_hub.models.chew_detector.detector import DetectorLayers, chewing_around, chewing_evidence
from chew_hub.models.event_head.configuration_event_head import EventHeadConfig
from chew_hub.models.speech import Heard
from chew_hub.models.speech.modeling import FrameOutput, ctc_loss
from chew_hub.models.speech.transcriber import Transcriber
from chew_hub.result import CHEW, CHEW_PLACES, SWALLOW

# Frames of sound that the recogniser hears on both sides of speech.
_LEAD = 20
_NEVER = -60.0  # A log-probability.


class EventHeadForSpeechEating(Transcriber, DetectorLayers):
    """Scores chews, swallows and speech every 20 ms, and hands the speech to a recogniser."""

    config_class = EventHeadConfig
    config: Any
    post_init: Any

    def __init__(self, config: EventHeadConfig) -> None:
        super().__init__(config)
        self.add_detector(config.shape, RATE, config.num_labels, config.hears_chewing)
        self.post_init()

    def with_labels(self, labels: Collection[str]) -> Self:
        """Events that keep their name keep what was learnt of them, and new ones start out as chews."""
        model = super().with_labels(labels)
        rows = [0, *(1 + self.config.label2id.get(label, 0) for label in labels)]
        model.events.load_state_dict(
            {name: values[rows] for name, values in self.events.state_dict().items()}
        )
        return model

    def forward(
        self,
        input_values: torch.Tensor,
        lengths: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        frame_labels: torch.Tensor | None = None,
    ) -> FrameOutput:
        """`logits` are log-probabilities of no event and of each event, then the log-odds of speech.

        Clips with event times learn from those, and the others from the order of their events, by CTC.
        """
        events, speech, chewing = self.detected(self.network(input_values[:, None]))
        counted = self._only_in_chewing(events, speech, chewing) if self.config.hears_chewing else events
        logits = torch.cat([counted, speech[..., None]], 2)
        if frame_labels is None:
            return FrameOutput(logits=logits)
        known, wanted = frame_labels >= 0, frame_labels.clamp(min=0)
        shares = torch.cat([(1 - wanted[..., :-1].sum(2, keepdim=True)).clamp(min=0), wanted[..., :-1]], 2)
        loss = -(shares * events * known[..., :1]).sum()
        loss += 0.5 * F.binary_cross_entropy_with_logits(
            speech, wanted[..., -1], known[..., -1].float(), reduction="sum"
        )
        if self.config.hears_chewing:
            # Where the times are not known, the model's own events stand in for them.
            timed = torch.where(known[..., :1], wanted[..., :-1], 2 * events[..., 1:].detach().exp())
            bites = timed @ timed.new_tensor([label != SWALLOW for label in self.config.labels])
            loss += F.binary_cross_entropy_with_logits(
                chewing, chewing_around(bites), known[..., -1].float(), reduction="sum"
            )
        if labels is not None and (untimed := ~known[:, 0, 0]).any():
            tokens = torch.where(
                labels < len(self.config.vocabulary), -1, labels - len(self.config.vocabulary) + 1
            )
            # Counting events of any kind as well makes the rarer kinds find their moment sooner.
            any_kind = torch.stack([events[..., 0], events[..., 1:].logsumexp(2)], 2)
            losses = ctc_loss(events, tokens, lengths) + ctc_loss(any_kind, tokens.clamp(max=1), lengths)
            loss += 4 * losses[untimed].sum()
        return FrameOutput(loss=loss / known[..., -1].sum(), logits=logits)

    def embed(self, samples: torch.Tensor) -> torch.Tensor:
        return self.network(samples[None, None])[0]

    def heard(self, logits: torch.Tensor) -> Heard:
        """With no text but blanks."""
        text = logits.new_full((len(logits), len(self.config.vocabulary)), _NEVER)
        text[:, self.config.blank_id] = 0
        return Heard(logits[:, :-1].exp(), logits[:, -1].sigmoid(), text)

    def _only_in_chewing(
        self, events: torch.Tensor, speech: torch.Tensor, chewing: torch.Tensor
    ) -> torch.Tensor:
        """A lone click is not a chew: where the seconds around are not chewing, a chew is no event.

        Within speech its own moment must be chewing too, or a consonant beside a mouthful would count.
        """
        reach = round(self.config.chewing_span_s * FRAME_RATE / 2)
        evidence = chewing_evidence(chewing, self.config.chewing_offset)
        around = F.avg_pool1d(F.pad(evidence, (reach, reach)), 2 * reach + 1, 1)
        is_chew = torch.tensor([label in (CHEW, *CHEW_PLACES) for label in self.config.labels])
        is_lone = ((around <= 0) | ((speech > 0) & (evidence <= 0)))[..., None] & is_chew.to(events.device)
        kept = events[..., 1:].masked_fill(is_lone, _NEVER)
        dropped = torch.cat([events[..., :1], events[..., 1:].masked_fill(~is_lone, _NEVER)], 2)
        return torch.cat([dropped.logsumexp(2, keepdim=True), kept], 2)

    def near_speech(self, speech: torch.Tensor) -> torch.Tensor:
        """The frames that the recogniser hears: that is faster, and it cannot make words out of chewing."""
        return F.max_pool1d(speech[None], 2 * _LEAD + 1, 1, _LEAD)[0] > self.config.transcribe_above

    def listen(self, samples: torch.Tensor, transcribed: slice | None) -> Heard:
        heard = self.heard(self(samples[None]).logits[0])
        wanted = np.zeros(len(heard.speech), bool)
        if transcribed:
            wanted[transcribed] = self.near_speech(heard.speech)[transcribed].cpu().numpy()
        return self.transcribed(heard, samples, wanted, _LEAD)
