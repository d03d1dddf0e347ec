"""The detector's training: a round on all sounds alike, and one that favours those that fooled the first."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import soxr
import torch
from datasets.fingerprint import get_temporary_cache_files_directory
from transformers import set_seed

from chew_hub.decoding.frames import RATE
from chew_hub.models.chew_detector.network import NetworkShape
from chew_hub.models.speech.encoder import has_fast_bfloat16
from chew_hub.simulation import synthesis
from chew_hub.training.chew_detector.optimiser import MuonForConvolutions
from chew_hub.training.chew_detector.scenes import Scenes, stored_scenes
from chew_hub.training.chew_detector.sources import Source, in_one_codec, table_of
from chew_hub.training.chew_detector.student import Excerpts, Student
from chew_hub.training.trainer import ONE_CYCLE, processes, run_trainer

# Nothing above 3.6 kHz, so that a microphone at 8 kHz gives the same. It sees 2 s to each side.
SHAPE = NetworkShape(bands=32, top_hz=3600.0, nearby=51, width=96, dilations=(1, 2, 4, 8, 16, 4, 10, 1))
_BATCH, _LEARNING_RATE, _WEIGHT_DECAY = 24, 4e-3, 0.1
# A sound that is taken for chewing throughout is drawn so many times as often.
_HARDEST_WEIGHT = 10.0


def train_detector(
    sources: Sequence[Source], scenes: int, epochs: int, seed: int, cache: str = ""
) -> Student:
    """Learns from `scenes` scenes, `epochs` times over. The folder `cache` keeps them for another run."""
    folder = Path(cache or tempfile.mkdtemp(dir=get_temporary_cache_files_directory()))
    folder.mkdir(parents=True, exist_ok=True)
    sources = list(map(in_one_codec, sources))
    set_seed(seed)
    student, first = Student(SHAPE), scenes // 3
    shards = stored_scenes(Scenes(table_of(sources), seed), range(first), student.network.spectra, folder)
    _fit(student, Excerpts(shards), 1 + epochs // 4, seed)
    mined = Scenes(table_of([_weighed(source, student) for source in sources]), seed)
    shards += stored_scenes(mined, range(first, scenes), student.cpu().network.spectra, folder)
    _fit(student, Excerpts(shards), epochs, seed + 1)
    return student


def _fit(student: Student, excerpts: Excerpts, epochs: int, seed: int) -> None:
    run_trainer(
        student,
        excerpts,
        collator=dict,
        optimizers=(MuonForConvolutions(student, _LEARNING_RATE, _WEIGHT_DECAY), None),
        num_train_epochs=epochs,
        per_device_train_batch_size=_BATCH,
        max_grad_norm=1.0,
        bf16=has_fast_bfloat16(processes().device),
        seed=seed,
        **ONE_CYCLE,
    )


@torch.no_grad()
def _weighed(source: Source, student: Student) -> Source:
    if source.kind != "other":
        return source
    samples = torch.from_numpy(soxr.resample(source.clip.samples, RATE, synthesis.RATE))
    samples = torch.nn.functional.pad(samples, (0, synthesis.RATE // 10)).to(student.speech.weight.device)
    found = student.detected(student.network(samples[None, None]))
    # The root lets near misses count too. A false swallow counts for less.
    fooled = max(
        float(found.chewing.sigmoid().mean()) ** 0.5, float(found.events[..., 2].exp().max()) ** 2 / 2
    )
    return source._replace(clip=replace(source.clip, weight=1 + (_HARDEST_WEIGHT - 1) * fooled))
