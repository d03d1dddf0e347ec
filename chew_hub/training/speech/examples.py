"""Clips as the tensors that Trainer takes, drawn afresh for each epoch."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch.nn.utils.rnn import pad_sequence
from transformers import TrainerCallback

from chew_hub.decoding.frames import FRAME, FRAME_RATE
from chew_hub.models.speech import SpeechEatingConfig
from chew_hub.models.speech.modeling import PADDING
from chew_hub.result import SPEECH
from chew_hub.simulation.clips import Clip
from chew_hub.training.speech.corpus import event_token

_EVENT_SPREAD_S = 0.09

Example = dict[str, torch.Tensor]
# From a generator, and the example's place in the whole run.
Draw = Callable[[Generator, int], Clip]


def example_of(clip: Clip, config: SpeechEatingConfig) -> Example:
    """Characters outside the vocabulary are left out."""
    samples = np.pad(clip.samples, (0, -len(clip.samples) % FRAME)).astype(np.float32)
    times = (np.arange(len(samples) // FRAME) + 0.5) / FRAME_RATE
    frames = np.zeros((len(times), config.num_labels + 1), np.float32)
    for start, end, label in clip.intervals:
        if label == SPEECH:
            frames[(times >= start) & (times < end), -1] = 1
        else:
            track = frames[:, config.label2id[label]]
            np.maximum(track, np.exp(-0.5 * ((times - (start + end) / 2) / _EVENT_SPREAD_S) ** 2), out=track)
    frames[frames < 1e-4] = 0
    if not clip.is_timed:
        frames[:, :-1] = PADDING
    ids = {token: index for index, token in enumerate([*config.vocabulary, *map(event_token, config.labels)])}
    return {
        "input_values": torch.from_numpy(samples),
        "lengths": torch.tensor(len(samples)),
        "labels": torch.tensor([ids[token] for token in clip.tokens if token in ids], dtype=torch.long),
        "frame_labels": torch.from_numpy(frames),
    }


def collate(examples: Sequence[Example]) -> Example:
    """Trainer's `data_collator`: pads a batch to its longest."""
    padded = {
        name: pad_sequence([example[name] for example in examples], True, padding)
        for name, padding in (("input_values", 0), ("labels", PADDING), ("frame_labels", PADDING))
    }
    return {**padded, "lengths": torch.stack([example["lengths"] for example in examples])}


class Examples(torch.utils.data.Dataset[Example]):
    """`count` examples an epoch. Each depends only on the seed, the epoch and its index."""

    def __init__(self, draw: Draw, count: int, config: SpeechEatingConfig, seed: int) -> None:
        self.draw, self.count, self.config, self.seed, self.epoch = draw, count, config, seed, 0

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Example:
        if index >= self.count:
            raise IndexError(index)
        return example_of(self.clip(index), self.config)

    def clip(self, index: int) -> Clip:
        """With its true times."""
        place = self.epoch * self.count + index
        return self.draw(np.random.default_rng([self.seed, place]), place)


class FreshExamples(TrainerCallback):
    """Tells `examples` the epoch. Without it, every epoch draws the same ones."""

    def __init__(self, examples: Examples) -> None:
        self.examples = examples

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.examples.epoch = round(state.epoch)
