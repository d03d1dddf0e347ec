"""Words and their times from a Whisper model."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSpeechSeq2Seq, AutoProcessor, GenerationConfig, pipeline

from chew_hub.decoding.frames import FRAME, FRAME_RATE
from chew_hub.models.speech.encoder import has_fast_bfloat16
from chew_hub.models.speech.modeling import Word
from chew_hub.signal.gaps import true_runs

# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese are written without spaces.
_UNSPACED = r"[\u0e00-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]"


def sentence(words: Iterable[str]) -> str:
    """Whisper's words as their language writes them."""
    return re.sub(f"(?<={_UNSPACED}) | (?={_UNSPACED})", "", " ".join(words))


def whisper_language(name: str, language: str, **options: Any) -> str:
    """The code of a language that is given by code or in English; "" if the model is to find it."""
    from transformers.models.whisper.tokenization_whisper import TO_LANGUAGE_CODE

    code = TO_LANGUAGE_CODE.get(language.lower(), language.lower())
    known = getattr(GenerationConfig.from_pretrained(name, **options), "lang_to_id", None) or ()
    if code in ("", "en") and not known:  # An English model refuses to be told any language.
        return ""
    if code and f"<|{code}|>" not in known:
        codes = ", ".join(sorted(token.strip("<|>") for token in known)) or "en"
        raise ValueError(f"{name} does not know the language {language!r}; it knows {codes}")
    return code


@lru_cache(maxsize=1)
def load_whisper(name: str, device: torch.device, **options: Any) -> Any:
    """transformers' pipeline. It has a tokenizer and settings of its own, so no checkpoint holds it."""
    dtype = torch.bfloat16 if has_fast_bfloat16(device) else torch.float32
    parts = AutoProcessor.from_pretrained(name, **options)
    with torch.inference_mode(False), torch.random.fork_rng([]):
        model = AutoModelForSpeechSeq2Seq.from_pretrained(name, dtype=dtype, use_safetensors=True, **options)
        return pipeline(
            "automatic-speech-recognition",
            model,
            tokenizer=parts.tokenizer,
            feature_extractor=parts.feature_extractor,
            device=device,
        )


def whisper_words(whisper: Any, samples: np.ndarray, is_speech: np.ndarray, language: str) -> list[Word]:
    """The words in the frames that are `is_speech`. The rest is silenced, or Whisper makes words of it."""
    first, last = np.flatnonzero(is_speech)[[0, -1]] + (0, 1)
    sound = (samples.reshape(-1, FRAME) * is_speech[:, None])[first:last].ravel()
    settings: dict[str, Any] = {"num_beams": 1}
    if getattr(whisper.model.generation_config, "is_multilingual", False):
        settings |= {"task": "transcribe", "language": language or None}
    found = whisper(
        sound * (0.5 / (np.abs(sound).max() + 1e-20)),
        return_timestamps="word",
        return_language=True,  # The language decides how text is parted into words.
        generate_kwargs=settings,
    )
    words: list[Word] = []
    for chunk in found["chunks"]:
        start, stop = (last if s is None else first + round(s * FRAME_RATE) for s in chunk["timestamp"])
        start = max(min(start, last - 1), words[-1].last + 1 if words else 0)
        # Whisper counts a pause as part of the word beside it.
        heard = true_runs(is_speech[start : max(stop, start + 1)])
        if len(heard) and (text := chunk["text"].strip()):
            begins, ends = max(heard, key=lambda run: run[1] - run[0])
            words.append(Word(int(start + begins), int(start + ends), text))
    return words
