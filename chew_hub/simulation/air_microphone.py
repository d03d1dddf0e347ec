"""Short scenes from a plain microphone, so that a model also learns real chewing sound as it is."""

import numpy as np
from numpy.random import Generator

from chew_hub.recording import Interval, Recording, Stream
from chew_hub.simulation import mouth, synthesis
from chew_hub.simulation.meals import FOODS, Script
from chew_hub.simulation.noise import (
    add_at,
    amplitude,
    coloured,
    faded,
    filtered,
    log_uniform,
    random_shape,
    unit_rms,
    white,
)
from chew_hub.simulation.sounds import SoundBank
from chew_hub.simulation.synthesis import RATE
from chew_hub.simulation.wearers import Wearer

_KINDS = {"chewing": 0.44, "speech": 0.13, "other": 0.2, "swallowing": 0.04, "music": 0.11, "noise": 0.08}


def simulate_air_microphone(rng: Generator, sounds: SoundBank, duration_s: int) -> Recording:
    """Chewing or something else. Both get the same rooms, floors and microphones, so those tell nothing."""
    length = duration_s * RATE
    kind = rng.choice(list(_KINDS), p=list(_KINDS.values()))
    sound = unit_rms(_chewing(rng, sounds, length) if kind == "chewing" else sounds.draw(rng, kind, length))
    if rng.random() < 0.3:
        sound = synthesis.reverberated(rng, sound)
    if rng.random() < 0.6:
        sound = coloured(sound, random_shape(rng, 4, (-5, 3)))
    sound = unit_rms(sound)
    if rng.random() < 0.8:
        sound += sounds.draw(rng, "noise", length) * amplitude(rng.uniform(-35, -2))
    if rng.random() < 0.3:  # Rumble can be far louder than the chewing, and still hide none of it.
        rumble = unit_rms(coloured(white(rng, length), random_shape(rng, 3, (-14, -8))))
        sound += rumble * amplitude(rng.uniform(-15, 8))
    if rng.random() < 0.2:
        sound += sounds.draw(rng, rng.choice(["speech", "music"]), length) * amplitude(rng.uniform(-30, -10))
    if rng.random() < 0.25:
        hz = np.fft.rfftfreq(length, 1 / RATE)
        band = (
            1
            / (1 + (hz / log_uniform(rng, 900, 4000)) ** 8)
            / (1 + (log_uniform(rng, 30, 400) / hz.clip(1)) ** 4)
        )
        sound = filtered(sound, band)
    sound = unit_rms(sound) + white(rng, length) * amplitude(rng.uniform(-70, -22))
    if rng.random() < 0.06:  # A very quiet recording has only a few steps of resolution.
        step = np.float32(log_uniform(rng, 0.05, 0.8 if kind == "chewing" else 5))
        sound = np.rint(sound / step) * step
    label = "chewing" if kind == "chewing" else "other"
    return Recording({"mic": Stream(0.02 * sound[None], RATE)}, (Interval(0, duration_s, label),))


def _chewing(rng: Generator, sounds: SoundBank, length: int) -> np.ndarray:
    if sounds.clips.get("chewing") and rng.random() < 0.35:
        track, filled = np.zeros(length, np.float32), 0
        while filled < length:
            piece = sounds.clip(rng, "chewing", length, speed_range=0.35)
            add_at(track, faded(unit_rms(piece), 80), filled)
            filled += len(piece) + round(rng.uniform(0, 0.25) * RATE)
        return track
    script, food = Script(), FOODS[rng.choice(list(FOODS))]
    speed = log_uniform(rng, 0.7, 1.5)  # Snacks and gum are chewed faster than meals.
    script.add_mouthful(rng, Wearer(int(rng.integers(2**31))), food, "left", length / RATE * speed)
    chews = [chew._replace(time=chew.time / speed, period=chew.period / speed) for chew in script.chews]
    return mouth.chewing_sound(rng, Script(chews=chews), sounds, length)["left"]
