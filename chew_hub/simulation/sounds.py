"""The simulation's supply of sound: real clips where there are any, and synthetic sound always."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy
import soxr
from numpy.random import Generator

from chew_hub.readers.formats.delimited import read_delimited
from chew_hub.readers.formats.sound import read_sound
from chew_hub.signal.resampling import resample
from chew_hub.simulation import synthesis
from chew_hub.simulation.noise import add_at, amplitude, faded, pick, unit_rms
from chew_hub.simulation.synthesis import RATE

CREDIT = (
    "LibriSpeech (Panayotov et al., CC BY 4.0); gezortenplotz (CC BY); Kevin MacLeod (CC BY 3.0); and the "
    "Freesound authors in chew_hub's sound credits, some of whose clips came through ESC-50 (CC BY-NC)"
)
_SYNTHETIC: dict[str, list[Callable[[Generator, int], np.ndarray]]] = {
    "speech": [synthesis.voice],
    "swallowing": [synthesis.gulps],
    "other": [synthesis.clatter, synthesis.breaths, synthesis.tones],
    "noise": [synthesis.ambience],
    "music": [synthesis.music],
}
_NOISE_FILES = {
    "city": ("noise", "train"),
    "vibe-ace": ("music", "train"),
    "coffee-shop": ("noise", "test"),
    "brahms": ("music", "test"),
}
_REAL_SHARE = {"speech": 0.85, "swallowing": 0.8, "other": 0.8, "noise": 0.35, "music": 0.35}


class SoundFile(NamedTuple):
    """One file of the open sounds, with what it holds and the split that it belongs to."""

    path: Path
    kind: str
    split: str


def splits_in_turn(sources: Iterable[str]) -> dict[str, str]:
    """Of every seven sources in alphabetical order, one is for testing and one for validation."""
    turns = ("train", "test", "train", "train", "validation", "train", "train")
    return dict(zip(sorted(set(sources)), cycle(turns)))


def catalogue(folder: Path) -> Iterator[SoundFile]:
    """The open sounds, split so that no author or speaker is in two splits.

    Chewing is too scarce to set aside by turns: three sources validate, and none is left to test.
    """
    mouth = read_delimited(folder / "mouth-sounds" / "credits.csv", "file")
    splits = splits_in_turn(mouth["author"]) | dict.fromkeys(
        mouth["author"][mouth["kind"] == "chewing"], "train"
    )
    splits |= dict.fromkeys(("Pizzazif", "Rudmer_Rotteveel"), "validation")
    for name, kind, author in zip(mouth["file"], mouth["kind"], mouth["author"], strict=True):
        yield SoundFile(folder / "mouth-sounds" / name, kind, splits[author])
    speech = read_delimited(folder / "librispeech" / "metadata.csv", "file_name")
    splits = splits_in_turn(speech["speaker"])
    for name, speaker in zip(speech["file_name"], speech["speaker"], strict=True):
        yield SoundFile(folder / "librispeech" / name, "speech", splits[speaker])
    for name, (kind, split) in _NOISE_FILES.items():
        yield SoundFile(folder / "noise" / f"{name}.ogg", kind, split)
    for path in sorted(folder.glob("dinner-chewing/*.flac")):
        yield SoundFile(path, "chewing", "validation")
    yield from (SoundFile(path, "speech", "test") for path in sorted(folder.glob("common-voice-ja/*.wav")))


@dataclass(frozen=True, eq=False)
class SoundBank:
    """Clips by kind: chewing, swallowing, speech, other, noise and music. An empty bank is all synthetic."""

    clips: Mapping[str, list[np.ndarray]] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: str | Path, *splits: str) -> "SoundBank":
        """Some of train, validation and test, from the open sounds that docs/training.md describes."""
        clips: dict[str, list[np.ndarray]] = {}
        for file in catalogue(Path(folder)):
            if file.split in splits:
                clips.setdefault(file.kind, []).append(
                    unit_rms(resample(read_sound(file.path)[0], RATE).data[0])
                )
        return cls(clips)

    def clip(self, rng: Generator, kind: str, length: int, speed_range: float = 0.2) -> np.ndarray:
        """At most `length` samples of one real clip, played a little fast or slow."""
        clips = self.clips[kind]
        clip = clips[pick(rng, [len(clip) for clip in clips])]
        speed = round(np.exp(rng.uniform(-speed_range, speed_range)), 2)
        needed = int(length * speed)
        start = rng.integers(max(1, len(clip) - needed))
        return soxr.resample(clip[start : start + needed], RATE * speed, RATE, "MQ")[:length]

    def draw(self, rng: Generator, kind: str, length: int) -> np.ndarray:
        """`length` samples of a kind of sound other than chewing, at unit level."""
        if not self.clips.get(kind) or rng.random() > _REAL_SHARE[kind]:
            makers = _SYNTHETIC[kind]
            return unit_rms(makers[rng.integers(len(makers))](rng, length))
        track, filled = np.zeros(length, np.float32), 0
        pause_s = {"noise": 0, "music": 0, "speech": 0.4}.get(kind, 1.2)
        while filled < length:
            piece = self.clip(rng, kind, length - filled + RATE // 4)
            add_at(track, faded(piece, 160) * amplitude(rng.normal(0, 2)), filled - 160)
            filled += len(piece) - 160 + round(rng.uniform(0, pause_s) * RATE)
        return unit_rms(track)

    def crunches(self, rng: Generator) -> list[np.ndarray]:
        """The loudest moments of one stretch of real chewing, each cut out as a chew."""
        clip = self.clip(rng, "chewing", 12 * RATE)
        envelope = scipy.ndimage.uniform_filter1d(np.diff(clip) ** 2, RATE // 20)
        peaks = scipy.signal.find_peaks(envelope, height=envelope.mean(), distance=RATE // 3)[0]
        padded = np.pad(clip, RATE // 4)
        cuts = [padded[peak + RATE // 8 : peak + 3 * RATE // 8] for peak in peaks]
        return [unit_rms(np.diff(faded(cut, RATE // 16)) + 0.1 * faded(cut, RATE // 16)[1:]) for cut in cuts]
