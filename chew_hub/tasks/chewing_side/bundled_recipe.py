"""The recipe of the bundled chewing-side checkpoint."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from transformers import set_seed

from chew_hub.decoding.frames import RATE as SCENE_RATE
from chew_hub.decoding.sound_peaks import PeakSettings
from chew_hub.models.ear_contrast import (
    EarContrastConfig,
    EarContrastFeatureExtractor,
    EarContrastForChewingSide,
)
from chew_hub.models.ear_contrast.microphone import RATE
from chew_hub.models.event_head import EventHeadForSpeechEating
from chew_hub.recording import Recording, Stream
from chew_hub.result import CHEW, CHEWING, OTHER
from chew_hub.sensors.rows import to_row
from chew_hub.signal.resampling import resample
from chew_hub.simulation import FOODS, SoundBank
from chew_hub.simulation.meal_sounds import Table
from chew_hub.simulation.study import protocol
from chew_hub.simulation.wearers import training_wearers
from chew_hub.task import CHECKPOINTS
from chew_hub.training.anchors import store_anchors, store_take_covariance
from chew_hub.training.chew_detector.sources import open_sources, table_of
from chew_hub.training.fitting import fit
from chew_hub.training.windows import Row, simulated_windows

_TAKE_S, _SCENE_S, _SCENES_PER_WEARER = 6, 5, 75
_ANCHOR_WEARERS = 16
_SENSOR_SETS = [("mic", "bone", "imu")] * 3 + [
    ("mic",),
    ("mic",),
    ("bone",),
    ("imu",),
    ("imu",),
    ("bone", "imu"),
    ("mic", "imu"),
]


@cache
def _load_sounds(folder: Path) -> tuple[SoundBank, Table]:
    """For earbuds, and for a plain microphone. The test sounds stay unheard."""
    heard = [source for source in open_sources(folder) if source.split != "test"]
    return SoundBank.load(folder, "train", "validation"), table_of(heard)


def _as_other_devices(rng: Generator, recording: Recording) -> Recording:
    """Some devices have one earbud, no outer microphones, no gyroscope or a slower clock."""
    lacking = {word for word in ("right", "outer", "gyro") if rng.random() < 0.12}
    streams = {}
    for name, stream in recording.streams.items():
        rows = [row for row, channel in enumerate(stream.channels) if not lacking & set(channel.split("_"))]
        stream = stream.select(rows, [stream.channels[row] for row in rows])
        slower = {"bone": 800, "imu": 20, "mic": 4000}[name]
        streams[name] = resample(stream, slower) if rng.random() < 0.06 else stream
    return replace(recording, streams=streams)


def _wearer_rows(wearer: int, folder: Path) -> Iterator[Row]:
    rng, (sounds, table) = np.random.default_rng([wearer, 1_000]), _load_sounds(folder)
    noise = str(rng.choice(["dining hall", "construction", "music"]))
    for take in protocol(wearer, list(rng.choice(list(FOODS), 3, replace=False)), ["quiet", noise]):
        recording = take.record(_TAKE_S, sounds, _SENSOR_SETS[rng.integers(len(_SENSOR_SETS))])
        yield to_row(_as_other_devices(rng, recording), **take.columns)
    for _ in range(_SCENES_PER_WEARER):
        scene = table.scene(rng, _SCENE_S * SCENE_RATE)
        chews = sum(interval.label == CHEW for interval in scene.intervals)
        if not 0 < chews < _SCENE_S:  # A scene that is partly chewing has no one label.
            recording = Recording({"mic": Stream(0.02 * scene.samples[None], SCENE_RATE)})
            yield to_row(recording, id="table", subject="table", label=CHEWING if chews else OTHER)


@dataclass(frozen=True)
class BundledChewingSide:
    """Trains the sides, bone and IMU on simulated wearers, and adds the chew detector for the microphones.

    Args:
        sounds: The folder of open sounds.
        detector: The speech-eating checkpoint whose detector it takes.
        sides: A checkpoint whose other weights it keeps; or `scratch`, to train those.
        wearers, epochs: For training from scratch. The first 16 wearers also give the anchors.
    """

    sounds: str = ""
    detector: str = "bundled"
    sides: str = "scratch"
    wearers: int = 600
    epochs: int = 4
    seed: int = 0

    def train(self) -> tuple[EarContrastForChewingSide, EarContrastFeatureExtractor]:
        if not self.sounds:
            raise ValueError("this recipe needs the folder of open sounds: --set sounds=DIR")
        rows = partial(_wearer_rows, folder=Path(self.sounds))
        head = EventHeadForSpeechEating.from_pretrained(_checkpoint(self.detector, "speech-eating"))
        if not head.config.hears_chewing or head.config.top_hz > RATE / 2:
            raise ValueError(f"{self.detector} has no chew detector for {RATE} Hz")
        if self.sides == "scratch":
            sides = self._sides(rows)
        else:
            sides = EarContrastForChewingSide.from_pretrained(_checkpoint(self.sides, "chewing-side"))
        counting = ("chewing_offset", *(field.name for field in fields(PeakSettings)))
        config = EarContrastConfig(
            checkpoint_name="chewing-side",
            licence="cc-by-4.0",
            credit=head.config.credit,
            trained_on="simulated earbud wearers and real air-microphone sounds; sides from simulation only",
            detector=head.config.shape._asdict(),
            **{name: getattr(head.config, name) for name in counting},
        )
        model, extractor = EarContrastForChewingSide(config), EarContrastFeatureExtractor(config.detector)
        # The microphone's encoder keeps its embedding, and leaves its vote to the detector.
        silenced = {n: 0 * x for n, x in sides.state_dict().items() if n.startswith("encoders.mic.gate.")}
        model.load_state_dict(sides.state_dict() | silenced, strict=False)
        assert model.detector
        model.detector.copy_detector(head)
        seeds = training_wearers(min(_ANCHOR_WEARERS, self.wearers), self.seed)
        store_anchors(model, simulated_windows(rows, seeds, extractor, config), self.seed)
        return model, extractor

    def _sides(self, rows: Callable[[int], Iterator[Row]]) -> EarContrastForChewingSide:
        config, seeds = EarContrastConfig(), training_wearers(self.wearers, self.seed)
        train = simulated_windows(rows, seeds, EarContrastFeatureExtractor(), config)
        set_seed(self.seed)
        model = EarContrastForChewingSide(config)
        settings: dict[str, Any] = {"one_cycle": True, "batch_size": 128, "learning_rate": 4e-3}
        fit(model, train, epochs=self.epochs, seed=self.seed, **settings)
        store_take_covariance(model, train)
        return model


def _checkpoint(name: str, task: str) -> str | Path:
    return CHECKPOINTS / task if name == "bundled" else name
