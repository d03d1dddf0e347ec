"""The sound made inside the head, before it reaches any sensor."""

from collections.abc import Mapping

import numpy as np
from numpy.random import Generator

from chew_hub.simulation import synthesis
from chew_hub.simulation.meals import SWALLOW, Script
from chew_hub.simulation.noise import OCTAVES, add_at, amplitude, coloured, faded, log_uniform, random_shape
from chew_hub.simulation.sounds import SoundBank
from chew_hub.simulation.synthesis import RATE


def chewing_sound(rng: Generator, script: Script, sounds: SoundBank, length: int) -> dict[str, np.ndarray]:
    """The chews of each side as one track. A firm chew of brittle food has about unit level."""
    crunches = sounds.crunches(rng) if sounds.clips.get("chewing") and rng.random() < 0.45 else []
    duty, attack, grit = log_uniform(rng, 0.08, 0.6), rng.uniform(0.03, 0.55), rng.uniform(0, 1.2)
    # Many people make a second, wetter sound as the jaw opens.
    opening_db, opening_phase = rng.uniform(-24, 0), rng.uniform(0.35, 0.6)
    stray_clicks = rng.choice([0, 0.5, 2, 4])
    formant_hz = log_uniform(rng, 600, 1800) if rng.random() < 0.5 else None

    if rng.random() < 0.25:  # With the mouth closed, some food gives only one smooth swell a chew.
        grit, opening_db, stray_clicks, formant_hz = rng.uniform(0, 0.3), -80, 0, None

    def made(duration_s: float, peak_at: float) -> np.ndarray:
        if formant_hz:
            return synthesis.smack(rng, duration_s, peak_at, formant_hz)
        return synthesis.burst(rng, duration_s, peak_at, grit * rng.uniform(0.5, 1))

    dull_and_bright = {chew.side: np.zeros((2, length), np.float32) for chew in script.chews}
    for chew in script.chews:
        brittleness = chew.food.brittleness
        level = chew.strength * amplitude(14 * (brittleness - 1))
        mix = (level * np.sqrt([[1 - brittleness], [brittleness]])).astype(np.float32)
        track = dull_and_bright[chew.side]
        if crunches:
            sound = crunches[rng.integers(len(crunches))]
            add_at(track, mix * sound, round(chew.time * RATE) - len(sound) // 2)
        else:
            sound = made(chew.period * duty * rng.uniform(0.75, 1.3), attack)
            add_at(track, mix * sound, round(chew.time * RATE - attack * len(sound)))
        extras = [(opening_phase + rng.normal(0, 0.04), rng.uniform(0.03, 0.12), opening_db)]
        extras += [
            (rng.uniform(-0.5, 0.5), rng.uniform(0.004, 0.03), -9) for _ in range(rng.poisson(stray_clicks))
        ]
        for phase, duration_s, extra_db in extras:
            sound = made(duration_s, 0.2) * amplitude(extra_db + rng.normal(0, 3))
            add_at(track, mix * sound, round((chew.time + phase * chew.period) * RATE))
    timbre = random_shape(rng, 2.5)
    dull = timbre + rng.uniform(-4, 0) * (np.arange(OCTAVES) - 4)
    return {
        side: coloured(both[0], dull) + coloured(both[1], timbre) for side, both in dull_and_bright.items()
    }


def episode_sound(
    rng: Generator,
    script: Script,
    sounds: SoundBank,
    length: int,
    kinds: Mapping[str, tuple[str, float, float]],
) -> np.ndarray:
    """`kinds` maps an episode's label to its kind of sound and the range of its level in dB."""
    track = np.zeros(length, np.float32)
    for start, end, label in script.during(*kinds):
        kind, low_db, high_db = kinds[label]
        sound = sounds.draw(rng, kind, max(RATE, round((end - start) * RATE)))[: round((end - start) * RATE)]
        add_at(track, faded(sound, 160) * amplitude(rng.uniform(low_db, high_db)), round(start * RATE))
    return track


def body_sound(rng: Generator, script: Script, sounds: SoundBank, length: int) -> np.ndarray:
    """Voice, swallows and footfalls, which reach both ears alike."""
    own = {
        "talking": ("speech", -8, 4),
        "drinking": ("swallowing", -22, -8),
        SWALLOW: ("swallowing", -24, -12),
    }
    track = episode_sound(rng, script, sounds, length, own)
    level = amplitude(rng.uniform(-18, 0))
    for step_s in script.steps:
        add_at(track, synthesis.ring(rng, 25, 140, rng.uniform(0.015, 0.04)) * level, round(step_s * RATE))
    return track
