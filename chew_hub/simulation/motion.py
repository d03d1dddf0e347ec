"""How the jaw and the head move, before any sensor feels it."""

import numpy as np
import scipy
from numpy.random import Generator

from chew_hub.simulation.meals import SWALLOW, Script
from chew_hub.simulation.noise import add_at, beats, faded, log_uniform, wander
from chew_hub.simulation.wearers import Wearer

RATE = 100
# Activity -> typical head acceleration (m/s²) and the corner of its spectrum (Hz).
_HEAD = {
    "talking": (0.12, 1.5),
    "drinking": (0.4, 0.4),
    "head movement": (1.0, 0.7),
    "faces": (0.08, 1.0),
    "walking": (0.3, 1.2),
    "travelling": (0.3, 1.5),
    "handling": (0.15, 1.2),
}
# Activity -> the jaw's typical time between movements (s), their irregularity and their size.
_JAW = {
    "talking": (0.24, 0.45, 0.45),
    "faces": (1.6, 0.6, 1.0),
    "drinking": (1.6, 0.3, 0.5),
    SWALLOW: (1.0, 0.2, 0.5),
}


def _stroke(duration_s: float, closing: float, sharpness: float) -> np.ndarray:
    position = np.linspace(0, 1, max(4, round(duration_s * RATE)))
    return np.sin(np.pi * np.interp(position, [0, closing, 1], [0, 0.5, 1])) ** (2 * sharpness)


def chewing_motion(script: Script, wearer: Wearer, length: int) -> dict[str, np.ndarray]:
    """How far the jaw muscles bulge, for the chews of each side. A firm chew reaches about 1."""
    traits = wearer.traits("stroke")
    closing, sharpness = traits.uniform(0.35, 0.65), log_uniform(traits, 0.9, 3)
    tracks = {chew.side: np.zeros(length) for chew in script.chews}
    for chew in script.chews:
        stroke = (
            _stroke(chew.period, closing, sharpness)
            * np.sqrt(chew.strength)
            * (0.6 + 0.6 * chew.food.chewiness)
        )
        add_at(tracks[chew.side], stroke, round((chew.time - closing * chew.period) * RATE))
    return tracks


def other_jaw_motion(rng: Generator, script: Script, length: int) -> np.ndarray:
    """`length` samples of the jaw's motion in the script's activities other than chewing."""
    track = np.zeros(length)
    for start, end, label in script.during(*_JAW):
        period_s, jitter, size = _JAW[label]
        for time in start + beats(rng, end - start, period_s, jitter):
            stroke = _stroke(min(period_s * rng.uniform(0.7, 1.6), end - time), rng.uniform(0.3, 0.7), 1)
            add_at(track, stroke * size * np.exp(rng.normal(0, 0.5)), round(time * RATE))
    return track


def head_motion(rng: Generator, script: Script, length: int) -> np.ndarray:
    """(6, length): acceleration without gravity and angular rate, which both earbuds share."""
    track = np.zeros((6, length))
    time = np.arange(length) / RATE
    for start, end, label in script.episodes:
        size, corner_hz = _HEAD.get(label, (0.025, 0.7))
        count = round((end - start) * RATE) + 20
        piece = wander(rng, count, RATE, corner_hz * log_uniform(rng, 0.5, 2), 6, rng.uniform(1, 3))
        piece *= size * log_uniform(rng, 0.3, 2.5) * np.exp(0.5 * wander(rng, count, RATE, 0.2))
        if label == "travelling":
            piece += _vehicle(rng, count)
        if label == "head movement" and rng.random() < 0.5:  # Nodding or shaking.
            piece += rng.normal(0, 1.2, (6, 1)) * _swing(rng, count, rng.uniform(0.4, 2.5))
        piece[3:] *= log_uniform(rng, 0.15, 0.9)
        add_at(track, faded(piece, 20), round(start * RATE) - 10)
    if len(script.steps) > 1:
        phase = 2 * np.pi * np.interp(time, script.steps, np.arange(len(script.steps)))
        size = log_uniform(rng, 0.5, 3) * np.array([1, 1, 1, 0.1, 0.1, 0.1])[:, None]
        for harmonic in (0.5, 1, 2, 3, 4):
            track += (
                size
                * rng.normal(0, 1, (6, 1))
                * np.sin(harmonic * phase + rng.uniform(0, 7))
                / (1 + (harmonic - 1) ** 2 * 3)
            )
    return track


def _swing(rng: Generator, length: int, rate_hz: float) -> np.ndarray:
    return np.sin(2 * np.pi * np.cumsum(rate_hz * np.exp(0.08 * wander(rng, length, RATE, 0.3)[0])) / RATE)


def _vehicle(rng: Generator, length: int) -> np.ndarray:
    """Road vibration through a resonant seat and body, and half of the time pedalling."""
    resonance = scipy.signal.iirpeak(log_uniform(rng, 2.5, 14), rng.uniform(0.7, 4), fs=RATE)
    shaking = scipy.signal.lfilter(*resonance, rng.normal(0, log_uniform(rng, 0.05, 2), (6, length)))
    if rng.random() < 0.5:
        return shaking
    swing = _swing(rng, length, rng.uniform(0.7, 1.6))
    return shaking + log_uniform(rng, 0.15, 0.8) * rng.normal(0, 1, (6, 2)) @ np.stack(
        [swing, 2 * swing**2 - 1]
    )
