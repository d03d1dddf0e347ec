"""The real sounds that the detector learns from and is tested on, split by author."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from chew_hub.datasets import build
from chew_hub.decoding.frames import RATE
from chew_hub.decoding.mouth_sounds import find_speech_sounds
from chew_hub.models.speech import SpeechEatingFeatureExtractor
from chew_hub.readers.formats.delimited import read_delimited
from chew_hub.readers.formats.sound import read_sound
from chew_hub.recording import Interval
from chew_hub.result import SPEECH
from chew_hub.signal.resampling import resample
from chew_hub.simulation.clips import Clip
from chew_hub.simulation.meal_sounds import Table
from chew_hub.simulation.sounds import splits_in_turn
from chew_hub.training.speech.corpus import Corpus

# Asterisk's Italian and Russian prompts are CC BY. Its other languages are share-alike, and are left out.
_VOICES, _PROMPTS_PER_VOICE = ("it_IT_m_Carlo", "ru_RU_f_IvrvoiceRU"), 60
PROMPTS_CREDIT = "Asterisk's prompts by Carlo Flora and by Maxim Topal (both CC BY 3.0)"
_NOT_SPOKEN = ("beep", "tone", "monkey")
_STEADY = {"rain", "wind", "engine", "train", "airplane", "sea_waves", "washing_machine", "vacuum_cleaner"}
_VORBIS_COMPRESSION = 0.6  # About the bit rate of the everyday sounds.


class Source(NamedTuple):
    """One real clip. `kind` is one of a `Table`'s, and `everyday_class` is "" for the other collections."""

    clip: Clip
    kind: str
    author: str
    split: str
    everyday_class: str = ""


def read_samples(path: Path) -> np.ndarray:
    """The first channel of a sound file, at 16 kHz."""
    return resample(read_sound(path)[0], RATE).data[0]


def open_sources(folder: Path) -> list[Source]:
    """Everything in the folder of open sounds. An author has one split across all its collections."""
    study = build("open-sounds", data_dir=folder)["train"]
    corpus = Corpus.of(study, SpeechEatingFeatureExtractor())
    kinds = [label or SPEECH for label in corpus.labels]
    sources = list(map(Source, corpus.clips, kinds, corpus.subjects, study["condition"]))
    everyday = read_delimited(folder / "everyday-sounds" / "credits.csv", "file")
    splits = {source.author: source.split for source in sources}
    splits |= splits_in_turn(set(everyday["author"]) - set(splits))
    for name, kind, author in zip(everyday["file"], everyday["kind"], everyday["author"], strict=True):
        clip = Clip(read_samples(folder / "everyday-sounds" / name))
        sources.append(Source(clip, "other", author, splits[author], kind))
    return sources


def prompt_sources(folder: Path) -> Iterator[Source]:
    """The longest of each voice's telephone prompts. `folder` is Asterisk's `sounds`."""
    for voice in _VOICES:
        paths = [p for p in sorted((folder / voice).glob("*.wav")) if not any(map(p.name.count, _NOT_SPOKEN))]
        if not paths:
            raise FileNotFoundError(f"{folder} lacks {voice}: install asterisk-core-sounds-{voice[:2]}-wav")
        for path in sorted(paths, key=lambda path: -path.stat().st_size)[:_PROMPTS_PER_VOICE]:
            samples = read_samples(path)[: 10 * RATE]
            said = tuple(Interval(*stretch, SPEECH) for stretch in find_speech_sounds(samples, RATE))
            yield Source(Clip(samples, said), SPEECH, voice, "train")


def in_one_codec(source: Source) -> Source:
    """Through Vorbis, as the everyday sounds are, so that the codec tells nothing; without their padding."""
    samples = source.clip.samples
    if source.everyday_class:
        heard = np.flatnonzero(np.abs(samples) > 1e-5 * np.abs(samples).max())
        return source._replace(clip=Clip(samples[heard[0] : heard[-1] + 1]))
    file = io.BytesIO()
    with soundfile.SoundFile(
        file, "w", RATE, 1, format="OGG", compression_level=_VORBIS_COMPRESSION
    ) as sound:
        for block in np.split(0.7 * samples / np.abs(samples).max(), range(RATE, len(samples), RATE)):
            sound.write(block)
    file.seek(0)
    return source._replace(clip=replace(source.clip, samples=soundfile.read(file, dtype="float32")[0]))


def table_of(sources: list[Source]) -> Table:
    """A chewer with many files weighs as much as one who gave the same sound in a single file."""
    chewed: Counter[str] = Counter()
    for source in sources:
        chewed[source.author] += len(source.clip.samples) * (source.kind == "chewing")
    clips = defaultdict(list)
    for clip, kind, author, _, everyday_class in sources:
        if kind == "chewing":
            clip = replace(clip, weight=(len(clip.samples) / chewed[author]) ** 0.5)
        clips[kind].append(clip)
        if everyday_class in _STEADY:
            clips["noise"].append(replace(clip, weight=0.05))
    return Table(dict(clips))
