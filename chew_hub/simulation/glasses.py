"""A script, as OCOsense glasses or any other jaw sensor would record it."""

import math
from dataclasses import replace

import numpy as np
import scipy
from numpy.random import Generator

from chew_hub.recording import Interval, Recording, Stream
from chew_hub.sensors.devices import ASSUMED_COUNTS_PER_MM, MOTION_CHANNELS, OCO_CHANNELS, SIDES
from chew_hub.signal.gaps import runs
from chew_hub.simulation.face import face_motion
from chew_hub.simulation.gait import Gait, head_imu
from chew_hub.simulation.meals import SWALLOW, Script
from chew_hub.simulation.motion import RATE
from chew_hub.simulation.noise import add_at, log_uniform, wander
from chew_hub.simulation.wearers import Wearer

# Millimetres at the cheek and the temple, for each of `face_motion`'s movements.
_SKIN_MM = {"chewing": (2.0, 0.5), "jaw": (1.2, 0.25), "expression": (3.0, 0.5), "body": (0.25, 0.15)}
_SKIN_MM["gait"] = (1.5, 0.8)


def _intervals(script: Script, speed: float = 1.0) -> tuple[Interval, ...]:
    names = dict.fromkeys(SIDES, "chewing") | {SWALLOW: SWALLOW}
    labelled = [Interval(start, end, names.get(label, "other")) for start, end, label in script.episodes]
    return tuple(Interval(start / speed, end / speed, label) for start, end, label in labelled + script.meals)


def _movements(rng: Generator, wearer: Wearer, script: Script, gait: Gait | None) -> dict[str, np.ndarray]:
    movements = face_motion(rng, wearer, script, math.ceil(script.duration_s) * RATE)
    return movements | ({"gait": gait.size * gait.leak} if gait else {})


def _with_imu(
    rng: Generator, recording: Recording, gait: Gait | None, chewing: np.ndarray, speed: float = 1.0
) -> Recording:
    if gait is None:
        return recording
    samples = head_imu(rng, gait, chewing[0])[:, : round(recording.duration_s * speed * RATE) : 2]
    imu = Stream(samples.astype(np.float32), RATE / 2 * speed, MOTION_CHANNELS, ("g",) * 3 + ("rad/s",) * 3)
    return replace(recording, streams={**recording.streams, "imu": imu})


def simulate_ocosense(rng: Generator, wearer: Wearer, script: Script, gait: Gait | None = None) -> Recording:
    """Eight channels of whole counts of displacement at 50 Hz. Fit varies, and a temple is often dead.

    With `gait`, which lasts the script's seconds rounded up, the wearer walks and the glasses have an `imu`.
    """
    traits, length = wearer.traits("skin"), math.ceil(script.duration_s) * RATE
    position = np.zeros((len(OCO_CHANNELS), length))
    movements = _movements(rng, wearer, script, gait)
    for name, movement in movements.items():
        directions = traits.normal(0, 0.7, (len(position), len(movement))) + rng.normal(
            0, 0.15, (len(position), len(movement))
        )
        position += np.repeat(_SKIN_MM[name], 4)[:, None] * directions @ movement
    position *= np.exp(traits.normal(0, 0.4, 4) + rng.normal(0, 0.2, 4)).repeat(2)[:, None]
    position += 0.05 * wander(rng, length, RATE, 0.3, len(position))
    counts = np.diff(position[:, ::2], prepend=position[:, :1]) * ASSUMED_COUNTS_PER_MM
    counts = np.rint(counts + rng.normal(0, rng.uniform(0.3, 1.2), counts.shape))
    for temple in (slice(4, 6), slice(6, 8)):
        counts[temple] *= rng.random() > 0.15
    samples = counts[:, : round(script.duration_s * RATE / 2)].astype(np.float32)
    stream = Stream(samples, RATE // 2, OCO_CHANNELS, ("counts",) * len(samples))
    return _with_imu(rng, Recording({"oco": stream}, _intervals(script)), gait, movements["chewing"])


def simulate_jaw_sensor(
    rng: Generator, wearer: Wearer, script: Script, gait: Gait | None = None
) -> Recording:
    """An unknown sensor near the jaw: a few channels, each with its own response, noise and faults.

    `gait` is as for `simulate_ocosense`.
    """
    length, channels = math.ceil(script.duration_s) * RATE, int(rng.choice([1, 1, 1, 2, 3, 6]))
    x = np.zeros((channels, length))
    movements = _movements(rng, wearer, script, gait)
    for name, movement in movements.items():
        mixing = rng.normal(size=(channels, len(movement)))
        size = 1.0 if name in ("chewing", "gait") else log_uniform(rng, 0.1, 2.0)
        x += size * mixing / np.linalg.norm(mixing, axis=1, keepdims=True) @ movement
    x += rng.normal(0, 0.12, (channels, 1)) * x**2
    if rng.random() < 0.2:  # A sensor that also hears the crunch.
        for chew in script.chews:
            add_at(x, rng.normal(0, 0.5 * chew.strength, (channels, 12)), round(chew.time * RATE))
    if rng.random() < 0.3:  # A slow sensor.
        x = scipy.ndimage.gaussian_filter1d(x, rng.uniform(1.5, 5))
    x += log_uniform(rng, 0.01, 3) * wander(
        rng, length, RATE, log_uniform(rng, 0.02, 0.15), channels, rng.uniform(1.2, 3)
    )
    x += log_uniform(rng, 0.003, 0.12) * wander(
        rng, length, RATE, log_uniform(rng, 0.5, 30), channels, rng.uniform(0.5, 2)
    )
    if rng.random() < 0.3:  # The sensor slips.
        x += np.cumsum(
            (rng.random(length) < log_uniform(rng, 0.03, 0.4) / RATE)
            * rng.normal(0, log_uniform(rng, 0.3, 8), x.shape),
            1,
        )
    if rng.random() < 0.3:
        x = np.array(np.gradient(x, axis=1)) * RATE / 10
    x = x[:, :: rng.choice([1, 2, 2, 4, 5])]
    x += log_uniform(rng, 0.002, 0.25) * rng.normal(size=x.shape)
    if rng.random() < 0.15:
        x += (rng.random(x.shape) < 0.004) * rng.normal(0, 3, x.shape)
    if rng.random() < 0.3:
        x = np.rint(x / log_uniform(rng, 0.02, 0.4))
    # Time is stretched to widen the range of chewing rates.
    speed = log_uniform(rng, 0.8, 1.4) if script.chews else 1.0
    rate = x.shape[1] / math.ceil(script.duration_s) * speed
    recording = Recording({"oco": _jaw_stream(x, rate)}, _intervals(script, speed))
    return _with_imu(rng, recording, gait, movements["chewing"], speed)


def _jaw_stream(x: np.ndarray, rate: float) -> Stream:
    return Stream(x.astype(np.float32), rate, tuple(f"jaw_{row}" for row in range(len(x))))


def simulate_idle_sensor(rng: Generator, duration_s: int) -> Recording:
    """No face at all: noise of any colour, drift, hum and coarse steps."""
    rate, channels = int(rng.choice([20, 25, 50, 100, 128, 200])), int(rng.choice([1, 1, 3, 8]))
    time = np.arange(duration_s * rate) / rate
    x = wander(rng, len(time), rate, log_uniform(rng, 0.01, 20), channels, rng.uniform(0.4, 2)).astype(float)
    x *= rng.choice([0, 1], p=[0.15, 0.85]) * log_uniform(rng, 0.01, 1)
    if rng.random() < 0.35:
        x += rng.normal(0, 0.3, (channels, 1)) * time + rng.normal() * np.sin(
            2 * np.pi * log_uniform(rng, 0.01, 0.45) * time
        )
    hum_hz = rng.choice([50, 60]) + rng.normal(0, 0.03)
    if rng.random() < 0.3:
        x += log_uniform(rng, 0.1, 10) * np.sin(2 * np.pi * hum_hz * time + rng.uniform(0, 7))
    if rng.random() < 0.25:
        x = np.rint(x / log_uniform(rng, 0.01, 1))
    return Recording({"oco": _jaw_stream(x, rate)}, (Interval(0, duration_s, "other"),))


def simulate_steady_chewing(rng: Generator, duration_s: int) -> Recording:
    """One clean channel of chews that are nearly all alike: throughout, or in bouts of four or more."""
    length, unevenness = duration_s * RATE, rng.uniform(0, 0.1)
    pace = rng.uniform(0.9, 2.5) * np.exp(unevenness * wander(rng, length, RATE, 0.8)[0])
    phase = np.cumsum(pace) / RATE
    strokes = np.sin(np.pi * np.interp(phase % 1, [0, rng.uniform(0.35, 0.65), 1], [0, 0.5, 1])) ** 2
    x = np.tanh(log_uniform(rng, 0.1, 2.5) * strokes ** log_uniform(rng, 0.7, 3))
    bouts = rng.integers(4, 12 if rng.random() < 0.7 else 100, duration_s)
    is_on = np.repeat(np.arange(duration_s) % 2 == rng.integers(2), bouts)[phase.astype(int)]
    x *= is_on * np.exp(rng.normal(0, rng.uniform(0, 0.2), int(phase[-1]) + 1))[phase.astype(int)] / x.max()
    x = np.gradient(x) * RATE / 10 if rng.random() < 0.25 else x
    x = x[None, ::2] + log_uniform(rng, 0.002, 0.12) * rng.normal(size=length // 2)
    labelled = (Interval(a / RATE, b / RATE, "chewing" if is_on[a] else "other") for a, b in runs(is_on))
    return Recording({"oco": _jaw_stream(x, RATE / 2)}, tuple(labelled))
