"""A script, as two earbuds would record it."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from chew_hub.recording import Interval, Recording, Stream
from chew_hub.sensors.devices import EARBUD_LAYOUT, SIDES
from chew_hub.simulation import ear_sensors, motion, mouth, synthesis
from chew_hub.simulation.meals import SWALLOW, Script
from chew_hub.simulation.noise import amplitude, wander
from chew_hub.simulation.sounds import SoundBank
from chew_hub.simulation.wearers import Wearer

# The paper's noise conditions.
CONDITIONS = ("quiet", "dining hall", "construction", "music")
_RENDERERS = {
    "mic": (ear_sensors.microphones, synthesis.RATE),
    "bone": (ear_sensors.bone_accelerometers, ear_sensors.BONE_RATE),
    "imu": (ear_sensors.inertial_units, motion.RATE),
    "pressure": (ear_sensors.barometers, motion.RATE),
    "ppg": (ear_sensors.pulse_sensors, motion.RATE // 2),
}
_CLOCK_ERROR_S, _CLOCK_JITTER_S = 0.002, 0.0003


def simulate_earbuds(
    rng: Generator,
    wearer: Wearer,
    script: Script,
    sounds: SoundBank | None = None,
    condition: str = "quiet",
    sensors: Sequence[str] = ("mic", "bone", "imu"),
) -> Recording:
    """One wearing of the earbuds: their fit, gain and clocks are drawn afresh.

    Intervals are labelled left, right, other and swallow.
    """
    if condition not in CONDITIONS:
        raise ValueError(f"condition must be one of {', '.join(CONDITIONS)}; got {condition!r}")
    sounds = sounds or SoundBank()
    seconds = math.ceil(script.duration_s)
    length, frames = seconds * synthesis.RATE, seconds * motion.RATE
    played = np.zeros((2, length), np.float32)
    if condition == "music":
        played += sounds.draw(rng, "music", length) * amplitude(
            rng.uniform(-26, -12) + rng.normal(0, 0.5, (2, 1))
        )
    scene = ear_sensors.Scene(
        wearer,
        mouth.chewing_sound(rng, script, sounds, length),
        mouth.body_sound(rng, script, sounds, length),
        _room(rng, script, sounds, condition, length),
        played,
        motion.chewing_motion(script, wearer, frames),
        motion.other_jaw_motion(rng, script, frames),
        motion.head_motion(rng, script, frames),
    )
    right_lag_s = rng.normal(0, _CLOCK_ERROR_S) + _CLOCK_JITTER_S * wander(rng, seconds, 1, 0.1)[0]
    streams = {}
    # A generator each, so that leaving a sensor out does not change the others.
    for (name, (render, rate)), own_rng in zip(_RENDERERS.items(), rng.spawn(len(_RENDERERS)), strict=True):
        if name in sensors:
            samples = render(own_rng, scene).astype(np.float32)
            late = np.arange(samples.shape[1]) - np.rint(right_lag_s * rate).astype(int).repeat(rate)
            samples[len(samples) // 2 :] = samples[len(samples) // 2 :].take(late, axis=1, mode="clip")
            streams[name] = Stream(
                samples[:, : round(script.duration_s * rate)], rate, EARBUD_LAYOUT[name].channels
            )
    kept = (*SIDES, SWALLOW)
    intervals = (
        Interval(start, end, label if label in kept else "other") for start, end, label in script.episodes
    )
    return Recording(streams, tuple(intervals))


def _room(rng: Generator, script: Script, sounds: SoundBank, condition: str, length: int) -> np.ndarray:
    """(ears, time): sound from one direction, over a diffuse part that each ear hears differently."""
    level_db = rng.uniform(*{"dining hall": (-22, -12), "construction": (-14, -4)}.get(condition, (-45, -28)))
    source = sounds.draw(rng, "noise", length)
    if condition == "dining hall":
        source = 0.7 * source + 0.3 * sounds.draw(rng, "other", length)
        source += sum(0.4 * sounds.draw(rng, "speech", length) for _ in range(2))
    source *= amplitude(level_db)
    direct = source + mouth.episode_sound(rng, script, sounds, length, {"handling": ("other", -20, 0)})
    shadow = amplitude(rng.normal(0, 1) * np.array([[1], [-1]]))
    return direct * shadow + 0.4 * np.stack([np.roll(source, shift) for shift in rng.integers(100, 900, 2)])
