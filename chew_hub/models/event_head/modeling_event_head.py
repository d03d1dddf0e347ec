import os
from collections.abc import Collection
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F
from transformers import AutoModelForCTC, AutoTokenizer

from chew_hub.decoding.frames import FRAME, FRAME_RATE, RATE
from chew_hub.models.chew_detector.detector import DetectorLayers, chewing_around, chewing_evidence
from chew_hub.models.event_head.configuration_event_head import EventHeadConfig
from chew_hub.models.speech import Heard, SpeechEatingModel
from chew_hub.models.speech.encoder import encoder_config, run_fast
from chew_hub.models.speech.modeling import FrameOutput, ctc_loss
from chew_hub.result import CHEW, CHEW_PLACES, SWALLOW
from chew_hub.signal.gaps import true_runs

# Frames of sound that the recogniser hears on both sides of speech.
_LEAD = 20
_NEVER = -60.0  # A log-probability.


class EventHeadForSpeechEating(SpeechEatingModel, DetectorLayers):
    """Scores chews, swallows and speech every 20 ms, and hands the speech to a recogniser."""

    config_class = EventHeadConfig
    config: Any
    post_init: Any

    def __init__(self, config: EventHeadConfig) -> None:
        super().__init__(config)
        self.add_detector(config.shape, RATE, config.num_labels, config.hears_chewing)
        self.recogniser: Any = config.encoder and AutoModelForCTC.from_config(encoder_config(config.encoder))
        self.post_init()

    def with_labels(self, labels: Collection[str]) -> Self:
        """Events that keep their name keep what was learnt of them, and new ones start out as chews."""
        model = super().with_labels(labels)
        rows = [0, *(1 + self.config.label2id.get(label, 0) for label in labels)]
        model.events.load_state_dict(
            {name: values[rows] for name, values in self.events.state_dict().items()}
        )
        return model

    def use_recogniser(self, name: str, revision: str = "main") -> None:
        """Transcribes with another wav2vec2 CTC model, such as one for another language."""
        tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
        spelt = dict.fromkeys(tokenizer.all_special_tokens, "") | {tokenizer.word_delimiter_token: " "}
        tokens = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
        self.recogniser, self.config.encoder = None, None
        self.config.update(
            {"recogniser": name, "recogniser_revision": revision, "blank_id": tokenizer.pad_token_id}
        )
        self.config.vocabulary = [spelt.get(token, token) for token in tokens]

    def fetch_recogniser(self) -> Any:
        if self.recogniser is None and self.config.recogniser:
            with torch.inference_mode(False), torch.random.fork_rng([]):
                self.recogniser = AutoModelForCTC.from_pretrained(
                    self.config.recogniser,
                    revision=self.config.recogniser_revision,
                    mask_time_prob=0.0,
                    use_safetensors=True,
                ).to(self.device)
            self.config.encoder = self.recogniser.config.to_diff_dict()
        return self.recogniser

    def save_pretrained(
        self, folder: str | os.PathLike[str], with_recogniser: bool = True, **kwargs: Any
    ) -> None:
        """Writes the recogniser too, so that the checkpoint needs no network, unless told not to."""
        if with_recogniser:
            self.fetch_recogniser()
            kwargs.pop("state_dict", None)  # Trainer's copy is from before the fetch.
        else:
            self.recogniser, self.config.encoder = None, None
        super().save_pretrained(folder, **kwargs)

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
        counted = self._only_in_chewing(events, chewing) if self.config.hears_chewing else events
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

    def _only_in_chewing(self, events: torch.Tensor, chewing: torch.Tensor) -> torch.Tensor:
        """A lone click is not a chew: where the seconds around are not chewing, a chew is no event."""
        reach = round(self.config.chewing_span_s * FRAME_RATE / 2)
        evidence = F.pad(chewing_evidence(chewing, self.config.chewing_offset), (reach, reach))
        is_chew = torch.tensor([label in (CHEW, *CHEW_PLACES) for label in self.config.labels])
        is_lone = (F.avg_pool1d(evidence, 2 * reach + 1, 1) <= 0)[..., None] & is_chew.to(events.device)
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
        for first, last in true_runs(wanted):
            if last - first > _LEAD and (recogniser := self.fetch_recogniser()):
                spoken = run_fast(recogniser, samples[first * FRAME : last * FRAME])
                heard.text[first:last, : spoken.shape[1]] = spoken.log_softmax(1)
        return heard
