"""Walking as a head feels it, and as it leaks into a sensor that rests on the face."""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.random import Generator

from chew_hub.simulation.motion import RATE
from chew_hub.simulation.noise import log_uniform, wander

# Steps a second, their unevenness, and the vertical bounce in g.
GAITS = {
    "walking": ((1.4, 2.2), (0.01, 0.04), (0.08, 0.35)),
    "jogging": ((2.3, 3.0), (0.01, 0.03), (0.4, 0.9)),
    "stairs": ((1.1, 2.1), (0.03, 0.1), (0.12, 0.4)),
}
_HARMONICS = np.arange(1, 11)  # Of the stride, which is two steps.


class Gait(NamedTuple):
    """At 100 Hz. `head` is (6, time): acceleration without gravity in g, and angular rate in rad/s.

    `leak` is (3, time) of about unit size: how a frame moves on the face. `size` is its ratio to a chew's.
    """

    head: np.ndarray
    leak: np.ndarray
    size: float


def simulate_gait(rng: Generator, kind: str, moving: np.ndarray) -> Gait:
    """One of GAITS, while `moving` (time,) is true. A leak is a fifth to five times as large as chewing."""
    length, (cadence, unevenness, bounce) = len(moving), GAITS[kind]
    pace = rng.uniform(*cadence) * np.exp(rng.uniform(*unevenness) * wander(rng, length, RATE, 0.4)[0])
    waves = np.exp(1j * np.pi * _HARMONICS[:, None] * np.cumsum(pace) / RATE).astype(np.complex64)
    waves *= 1 + rng.uniform(1, 4) * unevenness[1] * wander(rng, length, RATE, 0.5, len(_HARMONICS))
    # A head surges, bounces and nods with each step. It sways, rolls and turns with each stride.
    by_step = np.array([[1], [0], [1], [0], [1], [0]]) == (_HARMONICS % 2 == 0)
    sizes = np.where(by_step, 1, rng.uniform(0.05, 0.4)) * np.minimum(2 / _HARMONICS, 1) ** rng.uniform(
        0.7, 2.5
    )
    sizes = sizes * np.exp(rng.normal(0, 0.4, sizes.shape) + 2j * np.pi * rng.random(sizes.shape))
    steps = (sizes @ waves).real + rng.uniform(0.05, 0.4) * wander(
        rng, length, RATE, log_uniform(rng, 1, 8), 6, 1
    )
    envelope = scipy.ndimage.uniform_filter1d(moving.astype(float), RATE)
    envelope *= np.exp(0.15 * wander(rng, length, RATE, 0.15)[0])
    head = steps * envelope * [[0.45], [0.35], [1], [0.8], [1.2], [0.8]]
    return Gait(rng.uniform(*bounce) * head, _leak(rng, head), 0.35 * log_uniform(rng, 0.2, 5))


def _leak(rng: Generator, head: np.ndarray) -> np.ndarray:
    """A frame is a mass on a spring, which grips better at some times, and in one direction."""
    stiffness, damping = 2 * np.pi * log_uniform(rng, 2.5, 15), rng.uniform(0.15, 1)
    spring = scipy.signal.bilinear([stiffness**2], [1, 2 * damping * stiffness, stiffness**2], RATE)
    leak = scipy.signal.lfilter(*spring, rng.normal(size=(3, 6)) * [1, 1, 1, 0.3, 0.3, 0.3] @ head)
    leak /= np.abs(leak).max(1, keepdims=True) / 3 + 1e-9
    leak += rng.normal(0, 0.15, (3, 1)) * np.abs(leak)
    return leak * np.exp(rng.uniform(0, 0.25) * wander(rng, head.shape[1], RATE, 0.15, 3))


def head_imu(rng: Generator, gait: Gait, chewing: np.ndarray) -> np.ndarray:
    """(6, time) at 100 Hz, in g and rad/s: the gait, idle turning, and a little of `chewing` (time,)."""
    length = len(chewing)
    restless = log_uniform(rng, 0.005, 0.08) * np.exp(0.7 * wander(rng, length, RATE, 0.15))
    idle = restless * wander(rng, length, RATE, log_uniform(rng, 0.3, 1.5), 6)
    felt = idle + log_uniform(rng, 0.002, 0.03) * rng.normal(size=(6, 1)) * chewing
    imu = gait.head + felt * np.repeat([1, 3], 3)[:, None] + rng.normal(0, 0.003, (6, length))
    imu[2] += 1
    turn = scipy.spatial.transform.Rotation.from_quat(rng.normal(size=4)).as_matrix()
    return (turn @ imu.reshape(2, 3, -1)).reshape(6, -1)
