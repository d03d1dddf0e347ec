"""Training the heads of a frozen encoder: each clip is encoded once, and its states are kept."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import load_file, save_file
from torch.nn.utils.rnn import pad_sequence
from tqdm.auto import tqdm

from chew_hub.decoding.frames import RATE
from chew_hub.models.frozen_ctc import FrozenCtcForSpeechEating
from chew_hub.models.speech.encoder import has_fast_bfloat16
from chew_hub.models.speech.modeling import PADDING
from chew_hub.simulation.clips import Clip, through_microphone
from chew_hub.training.speech.examples import Example, Examples, example_of
from chew_hub.training.speech.segments import CLIP_S, Sources, segment_from_pause
from chew_hub.training.trainer import ONE_CYCLE, processes, run_trainer
from chew_hub.writing import atomically

# The share of eating that other sounds stand in for, where the study has any.
_OTHER_SHARE = 0.3
# A pretrained character head learns at this share of the event head's rate.
_KEPT_HEAD_RATE = 0.03


class VariedSources(Sources):
    """Each part has a speed and a microphone of its own. `others` are clips of neither speech nor eating."""

    def __init__(self, speech: Sequence[Clip], eating: Sequence[Clip], others: Sequence[Clip] = ()) -> None:
        super().__init__(speech, eating)
        # Long recordings weigh more, but not so much that two of them drown the rest.
        weights = np.array([max(1, len(clip.tokens)) ** -0.5 for clip, _ in self.starts])
        self.others, self.chances = others, weights / weights.sum()

    def speech(self, rng: Generator, longest_s: float = CLIP_S) -> Clip | None:
        clip = super().speech(rng, longest_s)
        return clip and _varied(rng, clip, longest_s, 0.08)

    def eating(self, rng: Generator, longest_s: float = CLIP_S) -> Clip | None:
        if not self.starts:
            return None
        if self.others and rng.random() < _OTHER_SHARE:
            samples, length = self.others[int(rng.integers(len(self.others)))].samples, int(longest_s * RATE)
            start = rng.integers(max(1, len(samples) - length))
            return _varied(rng, Clip(samples[start : start + length]), longest_s, 0.2)
        clip, index = self.starts[rng.choice(len(self.starts), p=self.chances)]
        if clip.is_timed:
            clip = segment_from_pause(rng, clip, index, longest_s, longest_lead_s=0.5)
        return _varied(rng, clip, longest_s, 0.2) if clip.duration_s <= longest_s + 1e-3 else None


def _varied(rng: Generator, clip: Clip, longest_s: float, speed_range: float) -> Clip:
    clip = clip.at_speed(max(np.exp(rng.uniform(-speed_range, speed_range)), clip.duration_s / longest_s))
    return replace(clip, samples=through_microphone(rng, clip.samples, 0.1)) if rng.random() < 0.7 else clip


class StateCache:
    """A folder of the model's states, by encoder and sound. Any run may share it. 14 MB for each minute."""

    def __init__(self, model: FrozenCtcForSpeechEating, folder: Path) -> None:
        digest = hashlib.sha256(str(list(model.config.event_layers)).encode())
        for values in model.fetch_recogniser().base_model.state_dict().values():
            digest.update(values.cpu().contiguous().view(torch.uint8).numpy())
        self.states, self.folder = model.states, folder / digest.hexdigest()[:16]

    def path(self, samples: torch.Tensor) -> Path:
        """The file of a sound's states, which are computed unless it exists."""
        path = self.folder / f"{hashlib.sha256(samples.numpy().data).hexdigest()}.safetensors"
        if not path.exists():
            with atomically(path) as file:
                save_file({"states": self.states(samples.to(processes().device)).bfloat16()}, file)
        return path


class CachedExamples(torch.utils.data.Dataset[Example]):
    """One epoch of `examples`, as their states and weak labels. No event's time is kept."""

    def __init__(self, examples: Examples, cache: StateCache) -> None:
        self.known: list[tuple[Path, Example]] = []
        for index in tqdm(range(len(examples)), "Encoding", unit="clip", disable=None):
            clip = examples.clip(index)
            example = example_of(
                Clip(clip.samples, (), _spelt(clip, examples.config.vocabulary)), examples.config
            )
            weak = {name: example[name] for name in ("lengths", "labels")}
            self.known.append((cache.path(example["input_values"]), weak))

    def __len__(self) -> int:
        return len(self.known)

    def __getitem__(self, index: int) -> Example:
        path, weak = self.known[index]
        return load_file(path) | weak

    def some_states(self) -> torch.Tensor:
        """Enough frames to give their mean and spread."""
        return torch.cat([self[index]["states"][::4] for index in range(min(len(self), 64))])


def _spelt(clip: Clip, vocabulary: Sequence[str]) -> tuple[str, ...]:
    """In the vocabulary's case, with a space after each word.

    Pretrained heads write one there. Were it not in the label, an event would learn to cover it.
    """
    tokens: list[str] = []
    for is_text, own in groupby(clip.tokens, lambda token: len(token) == 1):
        spaced = "".join(f"{word} " for word in "".join(own).split()) if is_text else own
        tokens += [t if t in vocabulary or not is_text else t.swapcase() for t in spaced]
    return tuple(tokens)


def _collate(examples: Sequence[Example]) -> Example:
    padded = {
        name: pad_sequence([example[name] for example in examples], True, padding)
        for name, padding in (("states", 0), ("labels", PADDING))
    }
    return padded | {"lengths": torch.stack([example["lengths"] for example in examples])}


def fit_heads(
    model: FrozenCtcForSpeechEating,
    examples: CachedExamples,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    seed: int,
) -> None:
    """Trains in place on a cosine schedule."""
    rates = {"kept": learning_rate * _KEPT_HEAD_RATE, "added": learning_rate}
    groups: list[dict[str, Any]] = [
        {"params": model.events.parameters()},
        *(
            {"params": head.parameters(), "lr": rates[n], "weight_decay": 0.0}
            for n, head in model.characters.items()
        ),
    ]
    with model.recogniser_set_aside():
        run_trainer(
            model,
            examples,
            collator=_collate,
            optimizers=(
                torch.optim.AdamW(groups, learning_rate, weight_decay=ONE_CYCLE["weight_decay"], fused=True),
                None,
            ),
            num_train_epochs=epochs,
            per_device_train_batch_size=batch_size,
            max_grad_norm=1.0,
            bf16=has_fast_bfloat16(processes().device),
            seed=seed,
            **ONE_CYCLE,
        )
