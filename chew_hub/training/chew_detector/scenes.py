"""Scenes for the detector to learn from, each made once and kept on disk."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import joblib
import numpy as np
import soxr
import torch
from numpy.random import Generator
from safetensors.torch import load_file, save_file
from tqdm.auto import tqdm

from chew_hub.decoding.frames import RATE
from chew_hub.decoding.mouth_sounds import CHEW_HALF_S
from chew_hub.models.chew_detector.network import Spectra
from chew_hub.models.speech import SpeechEatingConfig, SpeechEatingFeatureExtractor
from chew_hub.models.speech.modeling import PADDING
from chew_hub.recording import Interval
from chew_hub.result import CHEW, SWALLOW
from chew_hub.simulation import CONDITIONS, FOODS, SoundBank, Wearer, simulate_earbuds, synthesis
from chew_hub.simulation.clips import Clip
from chew_hub.simulation.meal_sounds import Table
from chew_hub.simulation.meals import ACTIVITIES, Script, script_activity
from chew_hub.simulation.wearers import training_wearers
from chew_hub.training.speech.examples import example_of
from chew_hub.writing import atomically

SCENE_S, SHARD = 8, 500
_EARBUD_SHARE, _WEARERS = 0.09, training_wearers(600, 0)
_BATCH = 20

Tensors = dict[str, torch.Tensor]


@dataclass(frozen=True, eq=False)
class Scenes:
    """An endless supply of scenes. Each depends only on the sounds, the seed and its number."""

    table: Table
    seed: int

    @cached_property
    def _bank(self) -> SoundBank:
        return SoundBank(
            {
                kind: [soxr.resample(c.samples / c.samples.std(), RATE, synthesis.RATE) for c in clips]
                for kind, clips in self.table.clips.items()
            }
        )

    def __getitem__(self, number: int) -> Tensors:
        """`samples` at 8 kHz, and `frame_labels`: how much each frame is a chew, a swallow and speech."""
        rng = np.random.default_rng([self.seed, number])
        in_ear = rng.random() < _EARBUD_SHARE
        clip = self._in_ear(rng) if in_ear else self.table.scene(rng, SCENE_S * RATE)
        labels = example_of(clip, SpeechEatingConfig())["frame_labels"]
        if in_ear:  # That simulation times neither swallows nor speech.
            labels[:, 1:] = PADDING
        # speech-eating's front end has a high-pass, and chewing-side's has none.
        samples = SpeechEatingFeatureExtractor().high_passed(clip.samples) if number % 2 else clip.samples
        return {
            "samples": torch.from_numpy(soxr.resample(samples, RATE, synthesis.RATE)),
            "frame_labels": labels,
        }

    def _in_ear(self, rng: Generator) -> Clip:
        wearer, script = Wearer(int(rng.choice(_WEARERS))), Script()
        if rng.random() < 0.4:
            script = script_activity(rng, str(rng.choice(ACTIVITIES)), SCENE_S)
        while script.duration_s < SCENE_S:
            script.add_mouthful(rng, wearer, FOODS[rng.choice(list(FOODS))], "left", rng.uniform(3, 14))
            script.add(str(rng.choice([SWALLOW, "still", "talking", "drinking"])), rng.uniform(1, 4))
        script, condition = script.cut(SCENE_S), str(rng.choice(CONDITIONS, p=[0.3, 0.2, 0.2, 0.3]))
        mic = simulate_earbuds(rng, wearer, script, self._bank, condition, ["mic"]).streams["mic"].data
        chews = tuple(Interval(c.time - CHEW_HALF_S, c.time + CHEW_HALF_S, CHEW) for c in script.chews)
        return Clip(soxr.resample(mic[rng.choice([0, 2])], synthesis.RATE, RATE), chews)


def stored_scenes(scenes: Scenes, numbers: range, spectra: Spectra, cache: Path) -> list[Tensors]:
    """Those scenes' `spectra` and `frame_labels`, in whole shards that are mapped from `cache`.

    A shard is named after its first scenes, so one that other sounds or code made is not reused.
    """

    def made(first: int) -> Tensors:
        batch = torch.utils.data.default_collate([scenes[number] for number in range(first, first + _BATCH)])
        return {
            "spectra": spectra(batch["samples"][:, None]).half(),
            "frame_labels": batch["frame_labels"].half(),
        }

    paths = []
    for first in tqdm(numbers[::SHARD], "Scenes", unit="shard"):
        batches = [made(first)]
        paths.append(cache / f"{joblib.hash([x.numpy() for x in batches[0].values()])}.safetensors")
        if not paths[-1].exists():
            batches += map(made, range(first + _BATCH, first + SHARD, _BATCH))
            with atomically(paths[-1]) as file:
                save_file({name: torch.cat([batch[name] for batch in batches]) for name in batches[0]}, file)
    return list(map(load_file, paths))
