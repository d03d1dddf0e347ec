"""Scenes at a table: chewing, swallowing, talk, and things that sound like them, with their true times.

Every kind of sound gets the same rooms, floors, splices and microphones, so those tell nothing.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle

import numpy as np
import scipy
import soxr
from numpy.random import Generator

from chew_hub.decoding.mouth_sounds import CHEW_HALF_S, SWALLOW_HALF_S, find_speech_sounds
from chew_hub.recording import Interval, Recording, Stream
from chew_hub.simulation import mouth, synthesis
from chew_hub.simulation.clips import RATE, Clip, cut_intervals, levelled, through_microphone
from chew_hub.simulation.meals import FOODS, Script, ScriptedChew
from chew_hub.simulation.noise import (
    add_at,
    amplitude,
    beats,
    coloured,
    faded,
    log_uniform,
    pick,
    random_shape,
    wander,
    white,
)
from chew_hub.simulation.sounds import SoundBank

KINDS = {"chewing": 0.29, "swallowing": 0.09, "speech": 0.11, "other": 0.46, "music": 0.03, "noise": 0.02}
_LONGEST_PAUSE_S = {"chewing": 0.1, "swallowing": 1.5, "speech": 0.9, "other": 0.6, "music": 0, "noise": 0}
_MAKERS: dict[str, list[Callable[[Generator, int], np.ndarray]]] = {
    "other": [
        synthesis.clatter,
        synthesis.breaths,
        synthesis.tones,
        synthesis.typing,
        synthesis.rustling,
        synthesis.scrubbing,
        synthesis.footsteps,
        synthesis.footsteps,
    ],
    "music": [synthesis.music],
    "noise": [synthesis.ambience],
}


def _sped_up(samples: np.ndarray, speed: float, length: int) -> np.ndarray:
    """Synthetic sound is made at half the rate, so playing it faster gives it highs."""
    played = soxr.resample(samples.astype(np.float32), round(synthesis.RATE * speed, -2), RATE, "LQ")[:length]
    return np.pad(played, (0, length - len(played)))


def _synthetic(
    rng: Generator, make: Callable[[Generator, int], np.ndarray], length: int, fastest: float = 2
) -> np.ndarray:
    speed = round(rng.uniform(1, fastest), 1)
    needed = scipy.fft.next_fast_len(
        max(synthesis.RATE, int(length * speed * synthesis.RATE / RATE)), real=True
    )
    return _sped_up(make(rng, needed), speed, length)


def _events(times: np.ndarray, half_s: float, label: str) -> tuple[Interval, ...]:
    return tuple(Interval(time - half_s, time + half_s, label) for time in times.tolist())


def _gulp(rng: Generator) -> np.ndarray:
    """A second and a half of a swallow as a microphone on the throat hears it.

    The bolus passes with a low gush that sharp clicks ride on. A lone click often comes before or after.
    """
    length, gush_s = 3 * RATE // 2, rng.uniform(0.2, 0.6)
    time = np.arange(length, dtype=np.float32) / RATE - 0.75
    rise = rng.uniform(0.05, 0.5)
    swell = np.exp(-np.abs(time / (gush_s * np.where(time < 0, rise, 1 - rise))) * 2.5)
    uneven = np.exp(rng.uniform(0.2, 0.8) * wander(rng, 300, 200, 25)[0]).repeat(length // 300)
    gush = coloured(
        white(rng, length) * swell * uneven,
        random_shape(rng, 3),
        log_uniform(rng, 250, 1100) / RATE,
        rng.uniform(1.5, 3),
    )
    spread_s = gush_s * rng.uniform(0.1, 0.3)
    clicks = [
        (0.0, 0.0),
        *((rng.normal(0.03, spread_s), rng.normal(-4, 5)) for _ in range(rng.choice([0, 1, 3, 6, 12]))),
    ]
    clicks += [
        (side * rng.uniform(0.2, 0.65), rng.uniform(-22, -2)) for side in (-1, 1, 1) if rng.random() < 0.45
    ]
    track = np.zeros(length, np.float32)
    for time_s, decibels in clicks:
        decay = np.exp(-np.arange(800, dtype=np.float32) / (log_uniform(rng, 0.001, 0.008) * RATE))
        add_at(track, white(rng, 800) * decay * amplitude(decibels), round((0.75 + time_s) * RATE))
    track = coloured(track, random_shape(rng, 3), log_uniform(rng, 400, 2000) / RATE, rng.uniform(1, 2.5))
    return levelled(levelled(track) + levelled(gush, rng.uniform(-14, 3)))


@dataclass(frozen=True, eq=False)
class Table:
    """`clips` are real sounds by kind. Kinds without any are all synthetic."""

    clips: Mapping[str, Sequence[Clip]] = field(default_factory=dict)

    def scene(self, rng: Generator, length: int) -> Clip:
        """Sounds of any kind, one after another, in one room and through one microphone."""
        track, filled = np.zeros(length, np.float32), 0
        intervals: list[Interval] = []
        while filled < length:
            size = length - filled if rng.random() < 0.55 else round(rng.uniform(0.8, 6) * RATE)
            kind = str(rng.choice(list(KINDS), p=list(KINDS.values())))
            # Chews come in runs, so a sound on its own is something else.
            size = max(size, 5 * RATE // 2 if kind == "chewing" else RATE // 2)
            part = self._part(rng, kind, scipy.fft.next_fast_len(size, real=True))
            add_at(track, part.samples, filled)
            intervals += part.timed(delay_s=filled / RATE)
            filled += len(part.samples) + round(rng.exponential(0.25) * RATE)
        if rng.random() < 0.3:
            track = synthesis.reverberated(rng, track, RATE, (0.05, 0.7), (-22, 3))
        if rng.random() < 0.55:
            track += levelled(self.sound(rng, "noise", length).samples, rng.uniform(-42, -8))
        if rng.random() < 0.15:
            behind = self.sound(rng, str(rng.choice(["music", "other", "other"])), length)
            track += levelled(behind.samples, rng.uniform(-32, -10))
        track = through_microphone(rng, track, 0.33)
        if rng.random() < 0.12:  # Muffled after the hiss, so that the highs are empty.
            track = levelled(coloured(track, random_shape(rng, 1), log_uniform(rng, 900, 3000) / RATE, 4))
        if rng.random() < 0.35:
            track += levelled(_synthetic(rng, synthesis.rumble, length), rng.uniform(-20, 10))
        return Clip(track, cut_intervals(intervals, 0, length / RATE))

    def _part(self, rng: Generator, kind: str, length: int) -> Clip:
        part = self.sound(rng, kind, length)
        samples, intervals = part.samples, part.intervals
        if rng.random() < 0.5:
            samples = coloured(samples, random_shape(rng, 3.5, (-3, 2)))
        samples = levelled(samples)
        # Talk lies over other sounds as often as over chewing, or it would vouch for the chewing.
        if kind in ("chewing", "other", "speech") and rng.random() < 0.13:
            talk = self.sound(rng, "speech", length)
            samples, intervals = (
                samples + levelled(talk.samples, rng.uniform(-6, 10)),
                intervals + talk.intervals,
            )
        if kind == "chewing" and rng.random() < 0.15:  # Wet food makes sounds between the chews too.
            samples += levelled(self.sound(rng, kind, length).samples, rng.uniform(-18, -5))
        if kind == "speech" and rng.random() < 0.4:  # Far off, among small sounds near the microphone.
            samples = levelled(synthesis.reverberated(rng, samples, RATE, (0.3, 0.9), (-6, 8)))
            samples += levelled(self.sound(rng, "other", length).samples, rng.uniform(-24, 8))
        if rng.random() < 0.15:  # A floor that starts and stops with the splice.
            samples = samples + levelled(self.sound(rng, "noise", length).samples, rng.uniform(-35, -12))
        return Clip(faded(samples, 80) * amplitude(rng.uniform(-8, 6)), intervals)

    def sound(self, rng: Generator, kind: str, length: int) -> Clip:
        """`length` samples of one kind: real, real but rearranged, or synthetic."""
        turn = rng.random() if self.clips.get(kind) else 1
        if turn < {"chewing": 0.52, "swallowing": 0.25, "speech": 0.93, "other": 0.6}.get(kind, 0.4):
            return self._played(rng, kind, length)
        if kind == "chewing":
            return self._chews(rng, length, is_real=turn < 0.82)
        if kind == "swallowing":
            return self._swallows(rng, length, is_real=turn < 0.65)
        if kind == "speech":
            voice = _synthetic(rng, synthesis.voice, length, 1.3)
            return Clip(voice, tuple(Interval(*said, kind) for said in find_speech_sounds(voice, RATE)))
        if turn < 0.93 and kind == "other":
            return self._repeated(rng, length) if turn < 0.74 else self._fidgeting(rng, length)
        own = _MAKERS[kind]
        return Clip(_synthetic(rng, own[rng.integers(len(own))], length))

    @cached_property
    def _chances(self) -> dict[str, np.ndarray]:
        """By kind, the clips' lengths and their weights."""
        return {k: np.array([(len(c.samples), c.weight) for c in own]).T for k, own in self.clips.items()}

    def _pick(self, rng: Generator, kind: str) -> Clip:
        return self.clips[kind][pick(rng, *self._chances[kind])]

    @staticmethod
    def _excerpt(rng: Generator, clip: Clip, kind: str, length: int) -> Clip:
        speed = np.exp(rng.uniform(-1, 1) * {"speech": 0.15, "chewing": 0.25}.get(kind, 0.35))
        needed = int(length * speed)
        start = rng.integers(max(1, len(clip.samples) - needed))
        cut = clip.samples[start : start + needed]
        if kind == "other" and rng.random() < 0.15:
            cut = cut[::-1].copy()
        return Clip(cut, cut_intervals(clip.intervals, start / RATE, len(cut) / RATE)).at_speed(speed)

    def _played(self, rng: Generator, kind: str, length: int) -> Clip:
        track, filled = np.zeros(length, np.float32), 0
        intervals: list[Interval] = []
        clip = self._pick(rng, kind)
        while filled < length:
            clip = clip if rng.random() < 0.5 else self._pick(rng, kind)
            piece = self._excerpt(rng, clip, kind, length - filled + RATE // 4)
            add_at(track, faded(levelled(piece.samples, rng.normal(0, 2)), 40), filled)
            intervals += piece.timed(delay_s=filled / RATE)
            filled += len(piece.samples) + round(rng.uniform(0, _LONGEST_PAUSE_S[kind]) * RATE)
        kept = [i._replace(end=min(i.end, length / RATE)) if i.label == "speech" else i for i in intervals]
        return Clip(track, tuple(i for i in kept if i.start + i.end < 2 * length / RATE))

    def _grains(self, rng: Generator, kind: str, half_s: float) -> list[np.ndarray]:
        """The events of one excerpt, each cut out around its middle."""
        while not (clip := self._excerpt(rng, self._pick(rng, kind), kind, 8 * RATE)).intervals:
            pass
        half = 64 * round(half_s * RATE / 64)
        padded = np.pad(clip.samples, 2 * RATE)
        middles = [round((start + end) / 2 * RATE) + 2 * RATE for start, end, _ in clip.intervals]
        return [levelled(faded(padded[middle - half : middle + half], half // 2)) for middle in middles]

    @staticmethod
    def _scatter(rng: Generator, grains: list[np.ndarray], times: np.ndarray, length: int) -> np.ndarray:
        track = np.zeros(length, np.float32)
        for time in times:
            grain = grains[rng.integers(len(grains))]
            add_at(track, grain * amplitude(rng.normal(0, 3)), round(time * RATE) - len(grain) // 2)
        return track

    def _chews(self, rng: Generator, length: int, is_real: bool) -> Clip:
        period_s = log_uniform(rng, 0.42, 1.05)
        times = beats(rng, length / RATE, period_s, rng.uniform(0.04, 0.15))
        if not len(times):
            return Clip(np.zeros(length, np.float32))
        if is_real:
            grains = self._grains(rng, "chewing", log_uniform(rng, 0.1, 0.6) * period_s)
            if rng.random() < 0.4:  # From another mouth, which is open.
                formant_hz = log_uniform(rng, 500, 1800)
                grains = [levelled(synthesis.through_mouth(rng, x, formant_hz, RATE)) for x in grains]
            track = self._scatter(rng, grains, times, length)
            if rng.random() < 0.4:  # The jaw opens with a sound of its own, which is not another chew.
                opening = self._grains(rng, "chewing", 0.15 * period_s)
                later = times + rng.uniform(0.35, 0.6) * period_s
                # As food softens the bite grows quieter, and the opening does not.
                first_db, last_db = rng.uniform(-18, -4 if period_s < 0.6 else 1, 2)
                softening = np.linspace(first_db, last_db, length)
                track += self._scatter(rng, opening, later, length) * amplitude(softening)
        else:
            speed, food = round(rng.uniform(1, 2), 1), FOODS[rng.choice(list(FOODS))]
            chews = [
                ScriptedChew(t * speed, period_s * speed, np.exp(rng.normal(0, 0.3)), "left", food)
                for t in times
            ]
            size = scipy.fft.next_fast_len(int(length * speed * synthesis.RATE / RATE), real=True)
            track = _sped_up(
                mouth.chewing_sound(rng, Script(chews=chews), SoundBank(), size)["left"], speed, length
            )
        return Clip(track, _events(times, CHEW_HALF_S, "chew"))

    def _swallows(self, rng: Generator, length: int, is_real: bool) -> Clip:
        times = beats(rng, length / RATE, min(log_uniform(rng, 1.1, 4), max(1.1, length / RATE)), 0.15)
        grains = (
            self._grains(rng, "swallowing", rng.uniform(0.3, 0.55))
            if is_real
            else [_gulp(rng) for _ in range(2)]
        )
        return Clip(self._scatter(rng, grains, times, length), _events(times, SWALLOW_HALF_S, "swallow"))

    def _knocks(self, rng: Generator, half_s: float) -> list[np.ndarray]:
        """The loudest moments of one sound that is not eating."""
        samples = self._excerpt(rng, self._pick(rng, "other"), "other", 5 * RATE).samples
        half, padded = round(half_s * RATE), np.pad(samples, RATE // 2)
        peaks, found = scipy.signal.find_peaks(np.abs(padded[::8]), 0, distance=RATE // 32)
        loudest = 8 * peaks[np.argsort(-found["peak_heights"])[: rng.integers(1, 9)]]
        return [faded(padded[max(0, at - half) : at + half], half // 2) for at in loudest] or [samples]

    def _repeated(self, rng: Generator, length: int) -> Clip:
        """Another sound at the pace of chewing, so that rhythm alone proves nothing."""
        period_s = log_uniform(rng, *((0.4, 1.0) if rng.random() < 0.6 else (0.3, 4)))
        knocks = self._knocks(rng, rng.uniform(0.1, 0.5))
        if rng.random() < 0.55:
            return Clip(
                self._scatter(rng, knocks, beats(rng, length / RATE, period_s, rng.uniform(0, 0.15)), length)
            )
        # A clock: the same one or two sounds, of any kind, on a strict beat.
        if rng.random() < 0.5:
            tick_s, crackle = log_uniform(rng, 0.005, 0.2), rng.uniform(0, 1.2)
            knocks = [synthesis.burst(rng, tick_s, log_uniform(rng, 0.01, 0.3), crackle) for _ in range(2)]
        track, ticks = np.zeros(length, np.float32), knocks[: rng.integers(1, 3)]
        for tick, time in zip(cycle(ticks), beats(rng, length / RATE, period_s, 0.002)):
            add_at(track, tick, round(time * RATE))
        return Clip(levelled(track) + white(rng, length) * amplitude(rng.uniform(-60, -10)))

    def _fidgeting(self, rng: Generator, length: int) -> Clip:
        """People who sit still in a room: small, mixed sounds that keep no beat, hardly above the floor."""
        track = np.zeros(length, np.float32)
        for _ in range(rng.integers(2, 5)):
            grains = [levelled(x) for x in self._knocks(rng, log_uniform(rng, 0.01, 0.3))]
            if rng.random() < 0.3:
                grains = [synthesis.burst(rng, log_uniform(rng, 0.01, 0.8), 0.2, rng.uniform(0, 1.4))]
            times = beats(rng, length / RATE, log_uniform(rng, 0.15, 2.5), 1.1)
            track += self._scatter(rng, grains, times, length) * amplitude(rng.normal(0, 4))
        if rng.random() < 0.35:  # Cloth or paper.
            track += levelled(_synthetic(rng, synthesis.rustling, length), rng.uniform(-10, 6))
        track *= amplitude(rng.uniform(0, 6) * wander(rng, length // 400 + 1, 40, 0.7)[0]).repeat(400)[
            :length
        ]
        track = levelled(coloured(track, random_shape(rng, 3, (-5, 1))))
        return Clip(track + levelled(_synthetic(rng, synthesis.ambience, length), rng.uniform(-28, -3)))


def simulate_table(rng: Generator, duration_s: float) -> Recording:
    """A synthetic meal: mouthfuls, each with its swallow, and now and then wordless talk."""
    table, length = Table(), round(duration_s * RATE)
    track, filled = white(rng, length) * amplitude(-40), RATE // 2
    intervals: list[Interval] = []
    while filled < length:
        for kind, seconds in [("chewing", rng.uniform(5, 11)), ("swallowing", 1.5), ("speech", 3.0)][
            : rng.integers(2, 4)
        ]:
            part = table.sound(rng, kind, round(seconds * RATE))
            add_at(track, levelled(part.samples), filled)
            intervals += part.timed(delay_s=filled / RATE)
            filled += len(part.samples) + RATE // 2
    kept = tuple(
        i._replace(start=max(0, i.start), end=min(i.end, duration_s))
        for i in intervals
        if i.start + i.end < 2 * duration_s
    )
    return Recording({"audio": Stream(0.05 * track[None], RATE, ("audio",))}, kept)
