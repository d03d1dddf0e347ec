"""The recipe of the bundled chewing-side checkpoint."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from transformers import set_seed

from chew_hub.models.ear_contrast import (
    EarContrastConfig,
    EarContrastFeatureExtractor,
    EarContrastForChewingSide,
)
from chew_hub.recording import Recording
from chew_hub.sensors.rows import to_row
from chew_hub.signal.resampling import resample
from chew_hub.simulation import FOODS, SoundBank
from chew_hub.simulation.air_microphone import simulate_air_microphone
from chew_hub.simulation.sounds import CREDIT
from chew_hub.simulation.study import protocol
from chew_hub.simulation.wearers import training_wearers
from chew_hub.training.anchors import store_anchors, store_take_covariance
from chew_hub.training.fitting import fit
from chew_hub.training.windows import Row, simulated_windows

_TAKE_S, _SCENE_S, _SCENES_PER_WEARER = 6, 5, 75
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
def _load_sounds(folder: Path) -> SoundBank:
    """The validation sounds served to choose the recipe. Only the test sounds stay unheard."""
    return SoundBank.load(folder, "train", "validation")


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
    rng, sounds = np.random.default_rng([wearer, 1_000]), _load_sounds(folder)
    noise = str(rng.choice(["dining hall", "construction", "music"]))
    for take in protocol(wearer, list(rng.choice(list(FOODS), 3, replace=False)), ["quiet", noise]):
        recording = take.record(_TAKE_S, sounds, _SENSOR_SETS[rng.integers(len(_SENSOR_SETS))])
        yield to_row(_as_other_devices(rng, recording), **take.columns)
    for _ in range(_SCENES_PER_WEARER):
        yield to_row(
            simulate_air_microphone(rng, sounds, _SCENE_S), id="air microphone", subject="air microphone"
        )


@dataclass(frozen=True)
class BundledChewingSide:
    """`sounds` is the folder of open sounds."""

    sounds: str = ""
    wearers: int = 600
    epochs: int = 4
    seed: int = 0

    def train(self) -> tuple[EarContrastForChewingSide, EarContrastFeatureExtractor]:
        if not self.sounds:
            raise ValueError("this recipe needs the folder of open sounds: --set sounds=DIR")
        config = EarContrastConfig(
            checkpoint_name="chewing-side",
            licence="cc-by-4.0",
            credit=CREDIT,
            trained_on="simulated earbud wearers and real air-microphone sounds; sides from simulation only",
        )
        extractor, seeds = EarContrastFeatureExtractor(), training_wearers(self.wearers, self.seed)
        train = simulated_windows(partial(_wearer_rows, folder=Path(self.sounds)), seeds, extractor, config)
        set_seed(self.seed)
        model = EarContrastForChewingSide(config)
        fit(
            model,
            train,
            epochs=self.epochs,
            seed=self.seed,
            one_cycle=True,
            batch_size=128,
            learning_rate=4e-3,
        )
        store_anchors(model, train, self.seed)
        store_take_covariance(model, train)
        return model, extractor
