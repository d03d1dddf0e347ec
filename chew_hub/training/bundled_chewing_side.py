"""The recipe of the bundled chewing-side checkpoint."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from tqdm.auto import tqdm
from transformers import set_seed

from chew_hub.models.ear_contrast import (
    EarContrastConfig,
    EarContrastFeatureExtractor,
    EarContrastForChewingSide,
)
from chew_hub.readers.rows import to_row
from chew_hub.recording import Recording
from chew_hub.signal.resampling import resample
from chew_hub.simulation import FOODS, SoundBank
from chew_hub.simulation.air_microphone import simulate_air_microphone
from chew_hub.simulation.study import protocol
from chew_hub.training.calibration_prior import store_anchors, store_take_covariance
from chew_hub.training.fitting import fit
from chew_hub.training.windows import Batch, Row, labelled_windows, store_windows

# Wearers with lower seeds are never trained on, so tests, benchmarks and the demo can use them.
FIRST_TRAINING_WEARER = 1_000_000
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


def _wearer_rows(wearer: int, sounds: SoundBank) -> Iterator[Row]:
    rng = np.random.default_rng([wearer, 1_000])
    noise = str(rng.choice(["dining hall", "construction", "music"]))
    for take in protocol(wearer, list(rng.choice(list(FOODS), 3, replace=False)), ["quiet", noise]):
        recording = take.record(_TAKE_S, sounds, _SENSOR_SETS[rng.integers(len(_SENSOR_SETS))])
        yield to_row(_as_other_devices(rng, recording), **take.columns)
    for _ in range(_SCENES_PER_WEARER):
        yield to_row(
            simulate_air_microphone(rng, sounds, _SCENE_S), id="air microphone", subject="air microphone"
        )


def _wearer_windows(wearer: int, folder: Path) -> Batch:
    sounds = _load_sounds(folder)
    extractor, config = EarContrastFeatureExtractor(), EarContrastConfig()
    batches = list(labelled_windows(lambda: _wearer_rows(wearer, sounds), extractor, config))
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def train_bundled(
    sounds: Path, wearers: int = 600, epochs: int = 4, seed: int = 0
) -> tuple[EarContrastForChewingSide, EarContrastFeatureExtractor]:
    """Simulates `wearers` people with the open sounds in `sounds`, and trains on them."""
    first = FIRST_TRAINING_WEARER * (seed + 1)
    jobs = (delayed(_wearer_windows)(first + number, sounds) for number in range(wearers))
    train = store_windows(
        tqdm(Parallel(n_jobs=-1, return_as="generator")(jobs), "Simulating wearers", wearers)
    )
    set_seed(seed)
    config = EarContrastConfig(
        checkpoint_name="chewing-side",
        trained_on="simulated earbud wearers and real air-microphone sounds; sides from simulation only",
    )
    model = EarContrastForChewingSide(config)
    fit(
        model,
        train,
        num_train_epochs=epochs,
        per_device_train_batch_size=128,
        learning_rate=4e-3,
        lr_scheduler_type="cosine",
        warmup_steps=0.03,
        weight_decay=0.05,
        seed=seed,
    )
    store_anchors(model, train, seed)
    store_take_covariance(model, train)
    return model, EarContrastFeatureExtractor()
