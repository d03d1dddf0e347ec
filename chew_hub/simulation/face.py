"""How the skin of the face moves: with chewing, and with what could be taken for it."""

import numpy as np
import scipy
from numpy.random import Generator

from chew_hub.simulation import motion
from chew_hub.simulation.meals import Script
from chew_hub.simulation.motion import RATE
from chew_hub.simulation.noise import add_at, beats, faded, log_uniform, wander
from chew_hub.simulation.wearers import Wearer

FACE_ACTIVITIES = ("still", "talking", "drinking", "faces", "walking", "brushing", "grinding", "clenching")


def face_motion(rng: Generator, wearer: Wearer, script: Script, length: int) -> dict[str, np.ndarray]:
    """Movement -> (components, time) at 100 Hz, each about unit size."""
    jaw, expression, body = np.zeros((3, 2, length))
    jaw[0] = motion.other_jaw_motion(rng, script, length)
    for start, end, label in script.episodes:
        count = round((end - start) * RATE)
        if count > 20 and label in _MOVEMENTS:
            track = {"faces": expression, "walking": body, "still": body}.get(label, jaw)
            add_at(track, faded(_MOVEMENTS[label](rng, count), 10), round(start * RATE))
    return {
        "chewing": _chewing(rng, wearer, script, length),
        "jaw": jaw,
        "expression": expression,
        "body": body,
    }


def _chewing(rng: Generator, wearer: Wearer, script: Script, length: int) -> np.ndarray:
    """The bite, the sideways sweep that leads it, and a double-peaked part, none twice the same."""
    bite = sum(motion.chewing_motion(script, wearer, length).values(), np.zeros(length))
    sweep, double = np.zeros((2, length))
    lead, doubling = rng.uniform(0, 7), rng.uniform(0, 0.6)
    for chew in script.chews:
        phase = np.linspace(-np.pi, np.pi, round(chew.period * RATE))
        start, size = round((chew.time - chew.period / 2) * RATE), np.sqrt(chew.strength) / 2
        add_at(sweep, size * np.sin(phase), start)
        add_at(
            double,
            size * doubling * (np.sin(2 * phase + lead) + 0.4 * np.sin(3 * phase)) * np.cos(phase / 2),
            start,
        )
    chewing = np.stack([bite, sweep, double])
    if script.chews:
        # The tongue and cheeks move the food about.
        busy = scipy.ndimage.uniform_filter1d(bite, RATE)
        chewing += rng.uniform(0, 0.7) * busy * wander(rng, length, RATE, log_uniform(rng, 0.3, 2), 3)
        chewing *= np.exp(rng.uniform(0, 0.35) * wander(rng, length, RATE, log_uniform(rng, 0.3, 1.2)))
    return chewing


def _holds(rng: Generator, count: int, period_s: float, ramp_s: float) -> np.ndarray:
    """Poses taken and released at uneven times."""
    track = np.zeros((2, count))
    times = (beats(rng, count / RATE, period_s, 0.5) * RATE).astype(int)
    for start, stop in zip(times[::2], times[1::2], strict=False):
        track[:, start:stop] = rng.normal(0, 1, (2, 1))
    return scipy.ndimage.gaussian_filter1d(track, ramp_s * RATE) * (1 + 0.06 * wander(rng, count, RATE, 2, 2))


def _oscillation(rng: Generator, count: int, rate_hz: float, unsteadiness: float) -> np.ndarray:
    """A phase in radians."""
    return 2 * np.pi * np.cumsum(rate_hz * np.exp(unsteadiness * wander(rng, count, RATE, 0.5)[0])) / RATE


def _talking(rng: Generator, count: int) -> np.ndarray:
    phrases = scipy.special.expit(4 * wander(rng, count, RATE, 0.35) + 2)
    return rng.uniform(0.1, 0.4) * phrases * wander(
        rng, count, RATE, rng.uniform(2.5, 6), 2, 2
    ) + 0.3 * _holds(rng, count, 2, 0.12)


def _brushing(rng: Generator, count: int) -> np.ndarray:
    stroke = np.sin(_oscillation(rng, count, rng.uniform(3.6, 6), 0.08))
    return 0.4 * stroke * (1 + 0.5 * wander(rng, count, RATE, 0.3, 2)) + _holds(rng, count, 3, 0.2)


def _grinding(rng: Generator, count: int) -> np.ndarray:
    """Slower than chewing and uneven, with the teeth sticking and slipping."""
    phase = _oscillation(rng, count, rng.uniform(0.3, 0.65), 0.3)
    return np.tanh(1.5 * np.stack([np.sin(phase), np.cos(phase)])) / 2 + 0.05 * wander(rng, count, RATE, 9, 2)


def _walking(rng: Generator, count: int) -> np.ndarray:
    """Each heel strike sets the frame ringing on the nose, and the head sways once in two steps."""
    period_s = rng.uniform(0.36, 0.68)
    strikes = np.zeros(count)
    steps = (beats(rng, count / RATE, period_s, 0.02) * RATE).astype(int)
    strikes[steps] = 1 + rng.uniform(0.1, 0.4) * (-1) ** np.arange(len(steps))
    time = np.arange(RATE // 2) / RATE
    ringing = np.convolve(
        strikes, np.sin(2 * np.pi * rng.uniform(4.5, 9) * time) * np.exp(-time / rng.uniform(0.07, 0.16))
    )[:count]
    phase = np.pi * np.interp(np.arange(count), steps, np.arange(len(steps))) if len(steps) else strikes
    sway = rng.uniform(0.2, 0.8) * np.sin(phase) + rng.uniform(0, 0.35) * np.sin(
        2 * phase + rng.uniform(0, 7)
    )
    return (2 * ringing + sway) * [[1], [0.3]]


def _resting(rng: Generator, count: int) -> np.ndarray:
    """Breathing and blinks."""
    blinks = np.zeros(count)
    blinks[(beats(rng, count / RATE, rng.uniform(2, 6), 0.6) * RATE).astype(int)] = 12
    breath = np.sin(_oscillation(rng, count, rng.uniform(0.15, 0.4), 0.2))
    return rng.uniform(0, 0.3, (2, 1)) * np.stack([breath, scipy.ndimage.gaussian_filter1d(blinks, 5)])


_MOVEMENTS = {
    "still": _resting,
    "talking": _talking,
    "faces": lambda rng, count: _holds(rng, count, log_uniform(rng, 0.9, 4), log_uniform(rng, 0.04, 0.25)),
    "walking": _walking,
    "brushing": _brushing,
    "grinding": _grinding,
    "clenching": lambda rng, count: 0.25 * _holds(rng, count, rng.uniform(2, 5), 0.12),
}
