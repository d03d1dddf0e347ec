"""The recipe of the bundled oco-chewing checkpoint."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from transformers import set_seed

from chew_hub.models.jaw_rhythm import JawRhythmConfig, JawRhythmFeatureExtractor, JawRhythmForChewing
from chew_hub.recording import Recording
from chew_hub.sensors.rows import to_row
from chew_hub.simulation import (
    Script,
    Wearer,
    script_activity,
    script_day,
    script_free_meal,
    simulate_ocosense,
)
from chew_hub.simulation.face import FACE_ACTIVITIES
from chew_hub.simulation.gait import simulate_gait
from chew_hub.simulation.glasses import simulate_idle_sensor, simulate_jaw_sensor, simulate_steady_chewing
from chew_hub.simulation.motion import RATE
from chew_hub.simulation.wearers import training_wearers
from chew_hub.tasks.oco_chewing.meal_model import fit_meal_model
from chew_hub.training.anchors import store_anchors
from chew_hub.training.fitting import fit
from chew_hub.training.windows import Row, simulated_windows

_SCENE_S, _DAY_S = 30, 4 * 3600
# How many wearers record each further scene. Gait with no IMU beside it is kept rare: in one channel it can
# be just like steady chewing, and more of it costs real chewing.
_SHARES = {"gait": 0.8, "chewing in gait": 0.6, "gait without IMU": 0.15, "steady chewing": 0.7}


def _wearer_rows(seed: int) -> Iterator[Row]:
    rng, wearer = np.random.default_rng(seed), Wearer(seed)
    scripts = [script_free_meal(rng, wearer, _SCENE_S) for _ in range(3)] + [Script() for _ in range(3)]
    for script in scripts:
        while script.duration_s < _SCENE_S:
            script.add(str(rng.choice([*FACE_ACTIVITIES, "faces", "faces", "talking"])), rng.uniform(6, 25))
        yield to_row(_recorded(rng, wearer, script.cut(_SCENE_S)))
    yield to_row(simulate_idle_sensor(rng, _SCENE_S))
    has = {scene: rng.random() < share for scene, share in _SHARES.items()}
    calm = script_activity(rng, str(rng.choice(["still", "still", "talking"])), _SCENE_S)
    gaits = ("walking", "walking", "jogging", "stairs")
    if has["gait"]:
        yield to_row(_recorded(rng, wearer, calm, gaits))
    if has["chewing in gait"]:
        yield to_row(_recorded(rng, wearer, script_free_meal(rng, wearer, _SCENE_S), gaits))
    if has["gait without IMU"]:  # Stairs are as uneven as chewing.
        recording = _recorded(rng, wearer, calm, gaits[:-1])
        yield to_row(replace(recording, streams={"oco": recording.streams["oco"]}))
    if has["steady chewing"]:
        yield to_row(simulate_steady_chewing(rng, _SCENE_S))


def _recorded(rng: Generator, wearer: Wearer, script: Script, gaits: tuple[str, ...] = ()) -> Recording:
    """In one of `gaits`, if any: throughout, or with stops."""
    render = simulate_ocosense if rng.random() < 0.25 else simulate_jaw_sensor
    if not gaits:
        return render(rng, wearer, script)
    turns = np.arange(_SCENE_S * RATE) / RATE / rng.uniform(12, 40) + rng.random()
    moving = turns % 1 < rng.choice([0.6, 1], p=[0.4, 0.6])
    return render(rng, wearer, script, simulate_gait(rng, str(rng.choice(gaits)), moving))


@dataclass(frozen=True)
class BundledOcoChewing:
    """Short scenes of `wearers` simulated people teach the network, and `days` more the meal model."""

    wearers: int = 5000
    days: int = 6
    epochs: int = 5
    seed: int = 0

    def train(self) -> tuple[JawRhythmForChewing, JawRhythmFeatureExtractor]:
        config = JawRhythmConfig(
            checkpoint_name="oco-chewing",
            licence="apache-2.0",
            trained_on="simulated jaw motion only",
            chew_edge_cycles=1.5,
        )
        extractor, seeds = JawRhythmFeatureExtractor(), training_wearers(self.wearers + self.days, self.seed)
        train = simulated_windows(_wearer_rows, seeds[: self.wearers], extractor, config)
        set_seed(self.seed)
        model = JawRhythmForChewing(config)
        fit(
            model,
            train,
            epochs=self.epochs,
            seed=self.seed,
            one_cycle=True,
            batch_size=512,
            learning_rate=3e-3,
        )
        store_anchors(model, train, self.seed)
        extractor.gait_left = 0.4  # People chew in far less of their walking than these scenes do.
        extractor.keeps_to_context = True
        people = ((np.random.default_rng(seed), Wearer(seed)) for seed in seeds[self.wearers :])
        days = (
            simulate_ocosense(rng, wearer, script_day(rng, wearer, _DAY_S, meals=2)) for rng, wearer in people
        )
        fit_meal_model(model, extractor, days)
        return model, extractor
