"""Handing speech to a recogniser that the user may choose: a CTC model, or Whisper."""

import copy
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import torch
from transformers import AutoConfig

from chew_hub.decoding.frames import FRAME
from chew_hub.models.speech.encoder import check_encoder, run_fast
from chew_hub.models.speech.modeling import Heard
from chew_hub.models.speech.recogniser import ModelWithRecogniser, ctc_vocabulary, is_ctc_model
from chew_hub.models.speech.whisper import load_whisper, whisper_language, whisper_words
from chew_hub.signal.gaps import true_runs

_twins: WeakKeyDictionary[torch.nn.Module, tuple[Any, Any]] = WeakKeyDictionary()


class Transcriber(ModelWithRecogniser):
    """A model whose events do not depend on its recogniser."""

    def use_recogniser(self, name: str, revision: str = "main", language: str = "") -> None:
        """Transcribes with another model: Whisper, or a wav2vec2, XLS-R, MMS, WavLM or HuBERT CTC model.

        Args:
            language: For Whisper a code or name, such as "ja"; without it Whisper guesses for each chunk.
                For MMS, an adapter's code, such as "jpn".
        """
        options = {"revision": revision, **self.hub_options}
        stored = AutoConfig.from_pretrained(name, **options)
        if is_whisper := stored.model_type == "whisper":
            language, vocabulary, blank = whisper_language(name, language, **options), ["", " "], 0
        else:
            check_encoder(stored, name)
            if not is_ctc_model(stored):
                raise ValueError(f"{name} is a bare encoder, and cannot transcribe; choose a CTC model")
            if language and not getattr(stored, "adapter_attn_dim", None):
                raise ValueError(f"{name} has one language; for {language!r} choose a Whisper or MMS model")
            vocabulary, blank = ctc_vocabulary(
                name, **options, **({"target_lang": language} if language else {})
            )
        self.recogniser, config = None, self.config
        config.recogniser, config.recogniser_revision, config.encoder = name, revision, None
        config.language, config.has_whisper = language, is_whisper
        config.vocabulary, config.blank_id = vocabulary, blank

    def with_recogniser(self, name: str = "", language: str = "") -> Self:
        """The same layers beside another recogniser or language. This model stays as it is."""
        config, name = self.config, name or self.config.recogniser
        key = name, language, self.device, config.to_json_string()
        if self not in _twins or _twins[self][0] != key:
            (own := copy.deepcopy(config)).encoder = None
            with torch.device("meta"):
                twin = type(self)(own).eval()
            for part, layer in self.named_children():
                setattr(twin, part, layer)
            twin.hub_options = self.hub_options
            twin.use_recogniser(
                name, config.recogniser_revision if name == config.recogniser else "main", language
            )
            _twins[self] = key, twin
        return _twins[self][1]

    def transcribed(self, heard: Heard, samples: torch.Tensor, wanted: np.ndarray, shortest: int) -> Heard:
        """`heard`, with the text of each run of `wanted` frames that is longer than `shortest`."""
        runs, config = (
            [(first, last) for first, last in true_runs(wanted) if last - first > shortest],
            self.config,
        )
        if config.has_whisper:
            if not runs:
                return heard._replace(words=[])
            whisper = load_whisper(
                config.recogniser, self.device, revision=config.recogniser_revision, **self.hub_options
            )
            return heard._replace(
                words=whisper_words(whisper, samples.cpu().numpy(), wanted, config.language)
            )
        for first, last in runs:
            if recogniser := self.fetch_recogniser():
                spoken = run_fast(recogniser, samples[first * FRAME : last * FRAME])
                heard.text[first:last, : spoken.shape[1]] = spoken.log_softmax(1)
        return heard
