"""Labelled pieces of 16 kHz sound, and what microphones and rooms do to them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import scipy
import soxr
from numpy.random import Generator

from chew_hub.decoding.frames import RATE
from chew_hub.recording import Interval
from chew_hub.simulation.noise import amplitude, coloured, log_uniform, random_shape, white


@dataclass(frozen=True, eq=False)
class Clip:
    """`intervals` are the events and the stretches of speech, in seconds.

    `tokens` is the weak label: characters and "<event>"s in order. Without `is_timed`, it is all there is.
    `weight` makes a scene draw the clip more or less often.
    """

    samples: np.ndarray
    intervals: tuple[Interval, ...] = ()
    tokens: tuple[str, ...] = ()
    is_timed: bool = True
    weight: float = 1.0

    @property
    def text(self) -> str:
        return "".join(token for token in self.tokens if len(token) == 1)

    @property
    def duration_s(self) -> float:
        return len(self.samples) / RATE

    def timed(self, factor: float = 1.0, delay_s: float = 0.0) -> tuple[Interval, ...]:
        return tuple(
            Interval(a * factor + delay_s, b * factor + delay_s, label) for a, b, label in self.intervals
        )

    def at_speed(self, speed: float) -> "Clip":
        samples = soxr.resample(self.samples, round(RATE * speed, -2), RATE, "LQ")
        return replace(self, samples=samples, intervals=self.timed(len(samples) / len(self.samples)))


def cut_intervals(intervals: Iterable[Interval], start_s: float, duration_s: float) -> tuple[Interval, ...]:
    """Those that touch a stretch, counted from its start. They keep their length, so their middle stays."""
    return tuple(
        Interval(a - start_s, b - start_s, label)
        for a, b, label in intervals
        if b >= start_s and a < start_s + duration_s
    )


def levelled(samples: np.ndarray, decibels: float = 0.0) -> np.ndarray:
    """Scaled by its loud moments, so that pauses do not count."""
    padded = np.pad(samples, (0, -len(samples) % 1600))
    loud = np.quantile(np.square(padded).reshape(-1, 1600).mean(1), 0.9, method="higher")
    floor = 0.05 * np.mean(np.square(padded)) + 1e-20
    return samples * (amplitude(decibels) / np.sqrt(max(loud, floor)).astype(np.float32))


def through_microphone(rng: Generator, samples: np.ndarray, contact_share: float = 0.3) -> np.ndarray:
    """Any colour, bandwidth and hiss. A contact microphone has little above 2 kHz."""
    turn, length = rng.random(), len(samples)
    samples = np.pad(samples, (0, scipy.fft.next_fast_len(length, real=True) - length))
    if turn < contact_share:
        cutoff_hz = log_uniform(rng, 600, 2600)
        samples = coloured(samples, random_shape(rng, 3, (-6, 1)), cutoff_hz / RATE, rng.uniform(1.5, 5))
    elif turn < 0.85:
        cutoff_hz = log_uniform(rng, 3000, 7000) if rng.random() < 0.3 else np.inf
        samples = coloured(samples, random_shape(rng, 3, (-4, 3)), cutoff_hz / RATE, 12)
    samples = levelled(samples[:length])
    if rng.random() < 0.05:
        samples = samples.clip(*np.array([-1, 1], np.float32) * rng.uniform(1.5, 5))
    if rng.random() < 0.7:
        samples = samples + white(rng, length) * amplitude(rng.uniform(-70, -18))
    return samples.astype(np.float32)
