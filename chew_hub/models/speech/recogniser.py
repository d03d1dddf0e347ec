"""A pretrained recogniser that is never trained, and so may be fetched by name instead of being saved."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import AutoModelForCTC, AutoTokenizer

from chew_hub.hub import is_hub_name
from chew_hub.models.speech.configuration import SpeechEatingConfig
from chew_hub.models.speech.encoder import encoder_config
from chew_hub.models.speech.modeling import SpeechEatingModel

RECOGNISER, RECOGNISER_REVISION = "facebook/wav2vec2-base-960h", "22aad52d435eb6dbaf354bdad9b0da84ce7d6156"


class RecogniserConfig(SpeechEatingConfig):
    """The recogniser's weights are in the checkpoint if `encoder` is set, and fetched on first use if not.

    Args:
        recogniser, recogniser_revision: The recogniser's Hub name or folder, or "" for none.
        language: The code that a Whisper or MMS model is told.
        has_whisper: Whether the recogniser is Whisper, which is always fetched.
    """

    recogniser: str = ""
    recogniser_revision: str = "main"
    language: str = ""
    has_whisper: bool = False


def revision_of(name: str) -> str:
    """The default recogniser is pinned."""
    return RECOGNISER_REVISION if name == RECOGNISER else "main"


def is_ctc_model(stored: Any) -> bool:
    """Whether a pretrained model's config says that it has a character head."""
    return any(kind.endswith("ForCTC") for kind in stored.architectures or ())


def ctc_vocabulary(name: str, **options: Any) -> tuple[list[str], int]:
    """The text of each of a CTC model's tokens, and which is the blank. `options` go to its tokenizer."""
    tokenizer = AutoTokenizer.from_pretrained(name, **options)
    spelt = dict.fromkeys(tokenizer.all_special_tokens, "") | {tokenizer.word_delimiter_token: " "}
    tokens = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    return [spelt.get(token, token) for token in tokens], tokenizer.pad_token_id


class ModelWithRecogniser(SpeechEatingModel):
    """Holds its `recogniser` as a module, once that is fetched."""

    def __init__(self, config: RecogniserConfig) -> None:
        super().__init__(config)
        self.recogniser: Any = config.encoder and AutoModelForCTC.from_config(encoder_config(config.encoder))
        if self.recogniser:
            self.recogniser.requires_grad_(False)

    def fetch_recogniser(self) -> Any:
        """The CTC recogniser, which is loaded on first use; or None if the config names none."""
        config = self.config
        if self.recogniser is None and config.recogniser and not config.has_whisper:
            options = {"revision": config.recogniser_revision, "use_safetensors": True, **self.hub_options}
            with torch.inference_mode(False), torch.random.fork_rng([]):
                recogniser = AutoModelForCTC.from_pretrained(config.recogniser, mask_time_prob=0.0, **options)
                if config.language:
                    recogniser.load_adapter(config.language, **options)
                self.recogniser = recogniser.to(self.device, self.dtype).requires_grad_(False)
            config.encoder = recogniser.config.to_diff_dict()
        return self.recogniser

    @contextmanager
    def recogniser_set_aside(self) -> Iterator[None]:
        """For training: Trainer's checkpoints need not hold the recogniser, which does not change."""
        config = self.config
        held = self.recogniser, config.encoder, config.recogniser
        self.recogniser, config.encoder, config.recogniser = None, None, ""
        try:
            yield
        finally:
            self.recogniser, config.encoder, config.recogniser = held

    def save_pretrained(
        self, folder: str | os.PathLike[str], with_recogniser: bool = True, **kwargs: Any
    ) -> None:
        """Writes the recogniser too, so that the checkpoint needs no network, unless told not to."""
        if with_recogniser:
            self.fetch_recogniser()
            kwargs.pop("state_dict", None)  # Trainer's copy is from before the fetch.
        elif self.recogniser and not self.config.recogniser:
            raise ValueError("this encoder has no Hub name to be fetched by, so it must be saved")
        else:
            self.recogniser, self.config.encoder = None, None
        name = self.config.recogniser
        if self.recogniser and name and not is_hub_name(name):  # Its folder's path must not be published.
            self.config.recogniser = ""
        try:
            super().save_pretrained(folder, **kwargs)
        finally:
            self.config.recogniser = name
