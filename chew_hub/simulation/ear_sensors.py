"""One renderer for each sensor of an earbud. Each gives both ears' channels, left first."""

from dataclasses import dataclass

import numpy as np
import scipy
import soxr
from numpy.random import Generator

from chew_hub.sensors.devices import SIDES
from chew_hub.sensors.units import GRAVITY
from chew_hub.simulation import motion, synthesis
from chew_hub.simulation.noise import (
    OCTAVES,
    amplitude,
    coloured,
    log_uniform,
    random_shape,
    unit_rms,
    wander,
    white,
)
from chew_hub.simulation.wearers import Wearer

BONE_RATE = 1600


@dataclass(frozen=True)
class Scene:
    """Everything there is to sense. Sound is at 8 kHz and motion at 100 Hz; chewing is by side."""

    wearer: Wearer
    chewing_sound: dict[str, np.ndarray]
    body_sound: np.ndarray
    room_sound: np.ndarray  # (ears, time)
    played_sound: np.ndarray  # (ears, time), through the earbuds
    chewing_motion: dict[str, np.ndarray]
    other_jaw_motion: np.ndarray
    head_motion: np.ndarray


def _cue_db(wearer: Wearer, sensor: str, low_db: float, high_db: float) -> dict[tuple[str, str], np.ndarray]:
    """(ear, chewing side) -> spectral shape: louder at the nearer ear, with the wearer's own colouring."""
    traits = wearer.traits(f"{sensor} cue")
    advantage = traits.uniform(low_db, high_db) + random_shape(traits, 2.2, (-0.7, 0.9))
    sign = -1 if wearer.reversed_cue else 1
    return {
        (ear, side): advantage * sign * (0.5 if ear == side else -0.5) + random_shape(traits, 0.7)
        for ear in SIDES
        for side in SIDES
    }


def _conducted(rng: Generator, scene: Scene, sensor: str, low_db: float, high_db: float) -> list[np.ndarray]:
    """The head's sound as it arrives at each ear."""
    cue_db, ears = _cue_db(scene.wearer, sensor, low_db, high_db), []
    for ear in SIDES:
        sound = scene.body_sound.copy()
        for side, track in scene.chewing_sound.items():
            sound += coloured(track, cue_db[ear, side] + random_shape(rng, 0.4))
        # The food moves about the mouth from chew to chew.
        drift = wander(rng, len(sound) // 80, 100, 1.0)[0]
        ears.append(sound * amplitude(1.1 * drift).repeat(80))
    return ears


def _fit_db(rng: Generator, traits: Generator, shared: np.ndarray) -> np.ndarray:
    """One ear's own shape, changed by how the earbud sits today: a loose seal loses the lows."""
    seal = rng.normal(0, 2.5) * np.linspace(1, 0, OCTAVES) ** 2
    return (
        shared
        + random_shape(traits, 1.8)
        + traits.normal(0, 1.5)
        + seal
        + random_shape(rng, 0.6)
        + rng.normal(0, 0.7)
    )


def microphones(rng: Generator, scene: Scene) -> np.ndarray:
    """The inner and outer microphone of both ears."""
    traits = scene.wearer.traits("canal")
    canal = random_shape(traits, 2, (-6, -0.5))
    isolation = random_shape(traits, 1.5, (-3, -1)) - traits.uniform(8, 20)
    airborne_db, hiss_db, level_db = traits.uniform(-22, -8), rng.uniform(-48, -28), rng.uniform(-42, -24)
    channels = []
    for ear, conducted in enumerate(_conducted(rng, scene, "mic", 2, 6.5)):
        room, played = scene.room_sound[ear], scene.played_sound[ear]
        inner = coloured(conducted, _fit_db(rng, traits, canal)) + played
        inner += coloured(room, isolation + rng.normal(0, 1.2))
        outer = conducted * amplitude(airborne_db + rng.normal(0, 0.7)) + room + played * 0.03
        pair = np.stack([inner, outer]) + white(rng, 2, len(room)) * amplitude(hiss_db)
        channels.append(pair * amplitude(level_db + rng.uniform(-4, 4)))
    return np.concatenate(channels).clip(-1, 1)


def _seating(rng: Generator, traits: Generator) -> np.ndarray:
    """The rotation from the head's axes to an earbud's."""
    rotation = scipy.spatial.transform.Rotation
    return (rotation.from_rotvec(rng.normal(0, 0.12, 3)) * rotation.random(rng=traits)).as_matrix()


def bone_accelerometers(rng: Generator, scene: Scene) -> np.ndarray:
    """Three axes of both ears' bone sensors."""
    traits = scene.wearer.traits("bone")
    skull, level, noise = (
        random_shape(traits, 2.5, (-4, 1)),
        log_uniform(traits, 0.15, 0.9),
        log_uniform(rng, 0.004, 0.012),
    )
    channels = []
    for ear, conducted in enumerate(_conducted(rng, scene, "bone", 1, 5)):
        sound = conducted + 0.03 * scene.played_sound[ear] + 0.01 * scene.room_sound[ear]
        sound = coloured(soxr.resample(sound, synthesis.RATE, BONE_RATE), _fit_db(rng, traits, skull))
        head = soxr.resample(scene.head_motion[:3].T, motion.RATE, BONE_RATE).T + np.array(
            [[0], [0], [GRAVITY]]
        )
        felt = _seating(rng, traits) @ (head + level * unit_rms(traits.normal(size=(3, 1))) * sound)
        channels.append(felt + noise * white(rng, *felt.shape))
    return np.concatenate(channels)


def _jaw_at_ears(
    rng: Generator, scene: Scene, sensor: str, low_db: float, high_db: float
) -> list[np.ndarray]:
    cue_db = _cue_db(scene.wearer, sensor, low_db, high_db)
    return [
        amplitude(rng.normal(0, 0.8))
        * sum(
            (coloured(x, cue_db[ear, side]) for side, x in scene.chewing_motion.items()),
            scene.other_jaw_motion,
        )
        for ear in SIDES
    ]


def inertial_units(rng: Generator, scene: Scene) -> np.ndarray:
    """Both ears' acceleration in m/s² and angular rate in rad/s."""
    traits = scene.wearer.traits("imu")
    size = np.repeat([1, log_uniform(traits, 0.15, 0.7)], 3)[:, None] * log_uniform(traits, 0.04, 0.45)
    noise = np.repeat([log_uniform(rng, 0.003, 0.03), log_uniform(rng, 0.0005, 0.01)], 3)[:, None]
    channels = []
    for jaw in _jaw_at_ears(rng, scene, "imu", 1, 4):
        speed = np.gradient(scipy.ndimage.gaussian_filter1d(jaw, 1.5)) * motion.RATE / 9
        push = np.gradient(speed) * motion.RATE / 15
        mixing = scipy.linalg.block_diag(
            unit_rms(traits.normal(size=(3, 3))), unit_rms(traits.normal(size=(3, 2)))
        )
        felt = size * 0.6 * (mixing @ np.stack([jaw, speed, push, speed, 0.5 * push])) + scene.head_motion
        felt[2] += GRAVITY
        channels.append(np.kron(np.eye(2), _seating(rng, traits)) @ felt + noise * white(rng, *felt.shape))
    return np.concatenate(channels)


def barometers(rng: Generator, scene: Scene) -> np.ndarray:
    """The canal is rarely sealed, so little of the jaw gets through."""
    jaws = np.stack(_jaw_at_ears(rng, scene, "pressure", 0, 2)) * log_uniform(rng, 0.2, 6)
    weather = rng.uniform(98_000, 103_000) + 6 * wander(rng, jaws.shape[1], motion.RATE, 0.05).astype(float)
    return weather + jaws + 2 * white(rng, *jaws.shape)


def pulse_sensors(rng: Generator, scene: Scene) -> np.ndarray:
    """At 50 Hz: a heartbeat in the chewing band, under the artefacts of the jaw and the head."""
    jaws = np.stack(_jaw_at_ears(rng, scene, "ppg", 0, 2))
    phase = 2 * np.pi * rng.uniform(0.9, 1.6) * np.arange(jaws.shape[1]) / motion.RATE
    light = (
        np.sin(phase) + 0.4 * np.sin(2 * phase + 1) + jaws * log_uniform(rng, 1, 8) + 3 * scene.head_motion[0]
    )
    light = light[:, ::2].repeat(3, 0)
    return rng.uniform(15_000, 60_000, (6, 1)) * (1 + 0.002 * light) + 12 * white(rng, *light.shape)
