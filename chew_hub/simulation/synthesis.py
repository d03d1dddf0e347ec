"""Sounds made from nothing: chews, and things that could be taken for them."""

from collections.abc import Callable

import numpy as np
import scipy
from numpy.random import Generator

from chew_hub.simulation.noise import (
    add_at,
    amplitude,
    beats,
    coloured,
    faded,
    filtered,
    log_uniform,
    random_shape,
    unit_rms,
    wander,
    white,
)

RATE = 8000


def _seconds(length: int) -> np.ndarray:
    return np.arange(length, dtype=np.float32) / RATE


def _slow(rng: Generator, length: int, corner_hz: float) -> np.ndarray:
    """Unit noise slow enough to be drawn at a hundredth of the rate."""
    coarse = wander(rng, length // 100 + 2, RATE / 100, corner_hz)[0]
    return np.interp(np.arange(length) / 100, np.arange(len(coarse)), coarse).astype(np.float32)


def burst(rng: Generator, duration_s: float, attack: float, crackle: float) -> np.ndarray:
    """A swell of noise, from smooth (`crackle` 0) to a few separate cracks (1), peaking at `attack`."""
    length = max(16, round(duration_s * RATE))
    position = np.linspace(0, 1, length, dtype=np.float32)
    ramp = np.where(position < attack, position / attack, (1 - position) / (1 - attack)).clip(0)
    envelope = ramp ** rng.uniform(0.7, 3)
    grain = np.repeat(white(rng, length // 24 + 1), 24)[:length]
    return unit_rms(white(rng, length) * envelope * np.exp(1.7 * crackle * grain))


def smack(rng: Generator, duration_s: float, attack: float, formant_hz: float) -> np.ndarray:
    """A wet chew: a cluster of tiny clicks, through the resonances of a mouth that keeps changing shape."""
    clicks = np.pad(burst(rng, duration_s, attack, rng.uniform(0.8, 1.5)), (0, 200))
    return through_mouth(rng, clicks, formant_hz)


def through_mouth(rng: Generator, x: np.ndarray, formant_hz: float, rate: int = RATE) -> np.ndarray:
    """`x` at unit level, through three resonances of which the lowest is near `formant_hz`."""
    formants = formant_hz * np.exp(rng.normal(np.array([[0], [0.6], [1.0]]), 0.17))
    hz = np.fft.rfftfreq(len(x), 1 / rate)
    response = (rng.uniform(0.2, 1, (3, 1)) / (1 + 1j * (hz - formants) / rng.uniform(60, 250))).sum(0)
    return unit_rms(scipy.fft.irfft(scipy.fft.rfft(x) * response * hz / (hz + 500)).astype(np.float32))


def ring(rng: Generator, low_hz: float, high_hz: float, decay_s: float, partials: int = 3) -> np.ndarray:
    """Something struck: partials between two frequencies, dying away over `decay_s`."""
    time = _seconds(round(5 * decay_s * RATE) + 8)
    pitches = np.exp(rng.uniform(np.log(low_hz), np.log(high_hz), (partials, 1))).astype(np.float32)
    return unit_rms(np.sin(2 * np.pi * pitches * time).sum(0) * np.exp(-time / decay_s))


def voice(rng: Generator, length: int) -> np.ndarray:
    """Syllables with a pitch and formants, and hissing consonants between them."""
    pitch = log_uniform(rng, 90, 250) * np.exp(0.12 * _slow(rng, length, 2))
    glottis = (np.cumsum(pitch / RATE) % 1 - 0.5).astype(np.float32)
    track = np.zeros(length, np.float32)
    for start in (beats(rng, length / RATE, rng.uniform(0.18, 0.3), 0.35) * RATE).astype(int):
        vowel = glottis[start : start + 64 * rng.integers(12, 32)]
        if len(vowel) < 64 or rng.random() < 0.15:
            continue
        formants = rng.uniform([[300], [900], [2200]], [[850], [2200], [3200]])
        gain = (1 / (1 + ((np.fft.rfftfreq(len(vowel), 1 / RATE) - formants) / 90) ** 2)).sum(0) + 0.05
        add_at(track, faded(unit_rms(filtered(vowel, gain)), 300) * amplitude(rng.normal(0, 3)), start)
        add_at(track, np.diff(burst(rng, rng.uniform(0.02, 0.1), 0.5, 0)) * rng.uniform(0, 0.15), start - 400)
    return track


def music(rng: Generator, length: int) -> np.ndarray:
    """Notes on a strict beat, mostly with drums."""
    track = np.zeros(length, np.float32)
    beat_s, root_hz = rng.uniform(0.33, 0.9), log_uniform(rng, 55, 130)
    for octave in rng.choice(5, rng.integers(1, 5)):
        step_s, sustain = beat_s * rng.choice([0.5, 1, 1, 2, 4]), log_uniform(rng, 0.15, 3)
        harmonics = np.arange(1, rng.integers(2, 9), dtype=np.float32)[:, None]
        time = _seconds(round(step_s * 1.3 * RATE))
        envelope = faded(np.exp(-time / np.float32(sustain * step_s)), int(log_uniform(rng, 10, 600)))
        pitches = (root_hz * 2 ** (octave + np.array([0, 2, 4, 5, 7, 9]) / 12)).astype(np.float32)
        notes = [
            (np.sin(2 * np.pi * hz * harmonics * time) / harmonics * (hz * harmonics < RATE / 2)).sum(0)
            for hz in pitches
        ]
        for start_s in np.arange(0, length / RATE, step_s):
            add_at(track, notes[rng.integers(len(notes))] * envelope, round(start_s * RATE))
    track = unit_rms(track)
    if rng.random() < 0.7:
        snare, hat = burst(rng, rng.uniform(0.08, 0.25), 0.03, 0), np.diff(burst(rng, 0.05, 0.05, 0)) * 0.3
        drums, level = [2 * ring(rng, 50, 110, 0.04, 1), hat, snare, hat], amplitude(rng.uniform(-14, 3))
        for step, start_s in enumerate(np.arange(0, length / RATE, beat_s / 2)):
            add_at(track, drums[step % 4] * level, round(start_s * RATE))
    return track


def ambience(rng: Generator, length: int) -> np.ndarray:
    """Noise of any colour that swells slowly, sometimes with mains hum."""
    noise = coloured(white(rng, length), random_shape(rng, rng.uniform(0, 4), (-7, 1)))
    noise = unit_rms(noise) * amplitude(rng.uniform(0, 4) * _slow(rng, length, log_uniform(rng, 0.1, 1)))
    if rng.random() < 0.25:
        phase = 2 * np.pi * rng.choice([50, 60, 100, 120]) * np.arange(length) / RATE
        noise += (np.sin(phase) + rng.random() * np.sin(3 * phase)).astype(np.float32) * log_uniform(
            rng, 0.3, 30
        )
    return noise


def rumble(rng: Generator, length: int) -> np.ndarray:
    """Breath or cloth on a microphone: low noise that comes in gusts."""
    noise = coloured(
        white(rng, length), random_shape(rng, 3), log_uniform(rng, 40, 300) / RATE, rng.uniform(1.5, 4)
    )
    return noise * amplitude(rng.uniform(0, 10) * _slow(rng, length, log_uniform(rng, 0.3, 2)))


def _repeated(
    rng: Generator, length: int, period_s: float, jitter: float, make: Callable[[], np.ndarray]
) -> np.ndarray:
    track = np.zeros(length, np.float32)
    for start_s in beats(rng, length / RATE, period_s, jitter):
        add_at(track, make() * amplitude(rng.normal(0, 4)), round(start_s * RATE))
    return track


def clatter(rng: Generator, length: int) -> np.ndarray:
    """Cutlery and crockery, which ring."""
    decay_s = log_uniform(rng, 0.012, 0.12)
    return _repeated(rng, length, log_uniform(rng, 0.3, 2), 0.8, lambda: ring(rng, 500, 3800, decay_s))


def tones(rng: Generator, length: int) -> np.ndarray:
    """Beeps or a steady tone."""
    tone = np.sin(2 * np.pi * log_uniform(rng, 100, 3500) * np.arange(length) / RATE).astype(np.float32)
    return tone * (np.sin(2 * np.pi * log_uniform(rng, 0.3, 4) * _seconds(length)) > rng.uniform(-2, 0.9))


def gulps(rng: Generator, length: int) -> np.ndarray:
    """`length` samples of drinking."""
    return _repeated(
        rng, length, rng.uniform(1, 2.2), 0.25, lambda: ring(rng, 120, 700, rng.uniform(0.02, 0.06))
    )


def breaths(rng: Generator, length: int) -> np.ndarray:
    """`length` samples of breathing."""
    period_s = rng.uniform(1.2, 2.6)
    track = _repeated(rng, length, period_s, 0.15, lambda: burst(rng, period_s * rng.uniform(0.7, 1), 0.4, 0))
    return coloured(track, random_shape(rng, 4, (-4, 1)))


def typing(rng: Generator, length: int) -> np.ndarray:
    """Keys or buttons: each press and release is a click with the same few resonances."""
    decay_s, lowest_hz, keys = log_uniform(rng, 0.002, 0.012), log_uniform(rng, 80, 800), []
    for _ in range(4):
        click = ring(rng, lowest_hz, 3800, decay_s, 8)
        click += white(rng, len(click)) * np.abs(click) * rng.uniform(0, 1.5)
        key = np.pad(click, (0, RATE // 3))
        add_at(key, click * rng.uniform(0.2, 0.9), round(rng.uniform(0.05, 0.25) * RATE))
        keys.append(key)
    return _repeated(rng, length, log_uniform(rng, 0.12, 2), 0.6, lambda: keys[rng.integers(len(keys))])


def rustling(rng: Generator, length: int) -> np.ndarray:
    """Paper or plastic, which crackles like food but keeps no beat."""
    crackle = rng.uniform(0.4, 1.4)
    return _repeated(
        rng,
        length,
        rng.uniform(0.8, 2.5),
        0.7,
        lambda: burst(rng, log_uniform(rng, 0.5, 2.5), rng.uniform(0.1, 0.9), crackle),
    )


def scrubbing(rng: Generator, length: int) -> np.ndarray:
    """A brush or a pencil, going to and fro faster than a jaw."""
    period_s, crackle = rng.uniform(0.14, 0.33), rng.uniform(0, 0.5)
    track = _repeated(
        rng, length, period_s, 0.12, lambda: burst(rng, period_s * rng.uniform(0.7, 1.2), 0.5, crackle)
    )
    return coloured(track, random_shape(rng, 5, (-1, 5)))


def footsteps(rng: Generator, length: int) -> np.ndarray:
    """A heel and a toe on a floor that rings, in a room."""
    step = ring(rng, 60, log_uniform(rng, 250, 1500), log_uniform(rng, 0.01, 0.05), 6)
    step = np.pad(step + white(rng, len(step)) * np.abs(step) * rng.uniform(0, 0.6), (0, RATE // 5))
    add_at(step, step.copy() * rng.uniform(0, 0.7), round(rng.uniform(0.05, 0.16) * RATE))
    return reverberated(rng, _repeated(rng, length, rng.uniform(0.45, 1.1), 0.06, lambda: step))


def reverberated(
    rng: Generator,
    x: np.ndarray,
    rate: int = RATE,
    ring_s: tuple[float, float] = (0.05, 0.4),
    echo_db: tuple[float, float] = (-24, -4),
) -> np.ndarray:
    """`x` in a room, from the ranges of how long it rings and of how loud that is beside the direct sound."""
    time = _seconds(round(rng.uniform(*ring_s) * rate))
    tail = white(rng, len(time)) * np.exp(-6 * time / time[-1])
    tail *= amplitude(rng.uniform(*echo_db)) / np.linalg.norm(tail)
    return x + scipy.signal.oaconvolve(x, tail)[: len(x)]
