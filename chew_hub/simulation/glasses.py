"""A script, as OCOsense glasses or any other jaw sensor would record it."""

import math

import numpy as np
import scipy
from numpy.random import Generator

from chew_hub.recording import Interval, Recording, Stream
from chew_hub.sensors.devices import ASSUMED_COUNTS_PER_MM, OCO_CHANNELS, SIDES
from chew_hub.simulation.face import face_motion
from chew_hub.simulation.meals import SWALLOW, Script
from chew_hub.simulation.motion import RATE
from chew_hub.simulation.noise import add_at, log_uniform, wander
from chew_hub.simulation.wearers import Wearer

# Millimetres at the cheek and the temple, for each of `face_motion`'s movements.
_SKIN_MM = {"chewing": (2.0, 0.5), "jaw": (1.2, 0.25), "expression": (3.0, 0.5), "body": (0.25, 0.15)}


def _intervals(script: Script, speed: float = 1.0) -> tuple[Interval, ...]:
    names = dict.fromkeys(SIDES, "chewing") | {SWALLOW: SWALLOW}
    labelled = [Interval(start, end, names.get(label, "other")) for start, end, label in script.episodes]
    return tuple(Interval(start / speed, end / speed, label) for start, end, label in labelled + script.meals)


def simulate_ocosense(rng: Generator, wearer: Wearer, script: Script) -> Recording:
    """Eight channels of whole counts of displacement at 50 Hz. Fit varies, and a temple is often dead."""
    traits, length = wearer.traits("skin"), math.ceil(script.duration_s) * RATE
    position = np.zeros((len(OCO_CHANNELS), length))
    for name, movement in face_motion(rng, wearer, script, length).items():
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
    return Recording(
        {"oco": Stream(samples, RATE // 2, OCO_CHANNELS, ("counts",) * len(samples))}, _intervals(script)
    )


def simulate_jaw_sensor(rng: Generator, wearer: Wearer, script: Script) -> Recording:
    """An unknown sensor near the jaw: a few channels, each with its own response, noise and faults."""
    length, channels = math.ceil(script.duration_s) * RATE, int(rng.choice([1, 1, 1, 2, 3, 6]))
    x = np.zeros((channels, length))
    for name, movement in face_motion(rng, wearer, script, length).items():
        mixing = rng.normal(size=(channels, len(movement)))
        size = 1.0 if name == "chewing" else log_uniform(rng, 0.1, 2.0)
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
    return Recording({"oco": Stream(x.astype(np.float32), rate)}, _intervals(script, speed))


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
    return Recording({"oco": Stream(x.astype(np.float32), rate)}, (Interval(0, duration_s, "other"),))
