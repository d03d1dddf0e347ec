"""Scenes at a table: chewing, swallowing, talk, and things that sound like them, with their true times.

Every kind of sound gets the same rooms, floors, splices and microphones, so those tell nothing.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import scipy
import soxr
from numpy.random import Generator

from chew_hub.decoding.mouth_sounds import CHEW_HALF_S, SWALLOW_HALF_S, find_speech_sounds
from chew_hub.recording import Interval, Recording, Stream
from chew_hub.simulation import mouth, synthesis
from chew_hub.simulation.clips import RATE, Clip, cut_intervals, equalised, levelled, through_microphone
from chew_hub.simulation.meals import FOODS, Script, ScriptedChew
from chew_hub.simulation.noise import (
    add_at,
    amplitude,
    beats,
    faded,
    log_uniform,
    random_shape,
    wander,
    white,
)
from chew_hub.simulation.sounds import SoundBank

KINDS = {"chewing": 0.26, "swallowing": 0.17, "speech": 0.13, "other": 0.35, "music": 0.05, "noise": 0.04}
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
    gush = equalised(
        white(rng, length) * swell * uneven,
        random_shape(rng, 3),
        log_uniform(rng, 250, 1100),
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
    track = equalised(track, random_shape(rng, 3), log_uniform(rng, 400, 2000), rng.uniform(1, 2.5))
    return levelled(levelled(track) + levelled(gush, rng.uniform(-14, 3)))


@dataclass(frozen=True, eq=False)
class Table:
    """`clips` are real sounds by kind. Kinds without any are all synthetic."""

    clips: Mapping[str, Sequence[Clip]] = field(default_factory=dict)

    def scene(self, rng: Generator, length: int) -> Clip:
        track, filled = np.zeros(length, np.float32), 0
        intervals: list[Interval] = []
        while filled < length:
            size = length - filled if rng.random() < 0.45 else round(rng.uniform(0.8, 6) * RATE)
            kind = str(rng.choice(list(KINDS), p=list(KINDS.values())))
            # Chews come in runs, so a sound on its own is something else.
            part = self._part(rng, kind, max(size, 5 * RATE // 2 if kind == "chewing" else RATE // 2))
            add_at(track, part.samples, filled)
            intervals += part.timed(delay_s=filled / RATE)
            filled += len(part.samples) + round(rng.exponential(0.25) * RATE)
        if rng.random() < 0.25:
            time = np.arange(round(rng.uniform(0.05, 0.4) * RATE), dtype=np.float32)
            tail = white(rng, len(time)) * np.exp(-6 * time / time[-1])
            tail *= amplitude(rng.uniform(-24, -4)) / np.linalg.norm(tail)
            track += scipy.signal.oaconvolve(track, tail)[:length]
        if rng.random() < 0.65:
            track += levelled(self.sound(rng, "noise", length).samples, rng.uniform(-42, -12))
        if rng.random() < 0.12:
            track += levelled(
                self.sound(rng, str(rng.choice(["music", "other"])), length).samples, rng.uniform(-32, -14)
            )
        return Clip(through_microphone(rng, track), cut_intervals(intervals, 0, length / RATE))

    def _part(self, rng: Generator, kind: str, length: int) -> Clip:
        part = self.sound(rng, kind, length)
        samples, intervals = part.samples, part.intervals
        if rng.random() < 0.5:
            samples = equalised(samples, random_shape(rng, 3.5, (-3, 2)))
        samples = levelled(samples)
        if kind == "chewing" and rng.random() < 0.15:
            talk = self.sound(rng, "speech", length)
            samples, intervals = (
                samples + levelled(talk.samples, rng.uniform(-6, 10)),
                intervals + talk.intervals,
            )
        if rng.random() < 0.2:  # A floor that starts and stops with the splice.
            samples = samples + levelled(self.sound(rng, "noise", length).samples, rng.uniform(-35, -12))
        return Clip(faded(samples, 80) * amplitude(rng.uniform(-8, 6)), intervals)

    def sound(self, rng: Generator, kind: str, length: int) -> Clip:
        """`length` samples of one kind: real, real but rearranged, or synthetic."""
        turn = rng.random() if self.clips.get(kind) else 1
        if turn < {"chewing": 0.45, "swallowing": 0.25, "speech": 0.93, "other": 0.68}.get(kind, 0.4):
            return self._played(rng, kind, length)
        if kind == "chewing":
            return self._chews(rng, length, is_real=turn < 0.75)
        if kind == "swallowing":
            return self._swallows(rng, length, is_real=turn < 0.65)
        if kind == "speech":
            voice = _synthetic(rng, synthesis.voice, length, 1.3)
            return Clip(voice, tuple(Interval(*said, kind) for said in find_speech_sounds(voice, RATE)))
        if turn < 0.78 and kind == "other":
            return self._repeated(rng, length)
        own = _MAKERS[kind]
        return Clip(_synthetic(rng, own[rng.integers(len(own))], length))

    def _pick(self, rng: Generator, kind: str) -> Clip:
        # Long clips weigh more, but not so much that two of them drown the rest.
        weights = np.array([len(clip.samples) for clip in self.clips[kind]]) ** 0.5
        return self.clips[kind][rng.choice(len(weights), p=weights / weights.sum())]

    def _excerpt(self, rng: Generator, kind: str, length: int) -> Clip:
        clip, speed = (
            self._pick(rng, kind),
            np.exp(rng.uniform(-1, 1) * {"speech": 0.15, "chewing": 0.25}.get(kind, 0.35)),
        )
        needed = int(length * speed)
        start = rng.integers(max(1, len(clip.samples) - needed))
        cut = clip.samples[start : start + needed]
        if kind == "other" and rng.random() < 0.15:
            cut = cut[::-1].copy()
        return Clip(cut, cut_intervals(clip.intervals, start / RATE, len(cut) / RATE)).at_speed(speed)

    def _played(self, rng: Generator, kind: str, length: int) -> Clip:
        track, filled = np.zeros(length, np.float32), 0
        intervals: list[Interval] = []
        while filled < length:
            piece = self._excerpt(rng, kind, length - filled + RATE // 4)
            add_at(track, faded(levelled(piece.samples, rng.normal(0, 2)), 40), filled)
            intervals += piece.timed(delay_s=filled / RATE)
            filled += len(piece.samples) + round(rng.uniform(0, _LONGEST_PAUSE_S[kind]) * RATE)
        kept = [i._replace(end=min(i.end, length / RATE)) if i.label == "speech" else i for i in intervals]
        return Clip(track, tuple(i for i in kept if i.start + i.end < 2 * length / RATE))

    def _grains(self, rng: Generator, kind: str, half_s: float) -> list[np.ndarray]:
        """The events of one excerpt, each cut out around its middle."""
        while not (clip := self._excerpt(rng, kind, 8 * RATE)).intervals:
            pass
        half = round(half_s * RATE)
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
        period_s = log_uniform(rng, 0.43, 1.0)
        times = beats(rng, length / RATE, period_s, rng.uniform(0.04, 0.15))
        if not len(times):
            return Clip(np.zeros(length, np.float32))
        if is_real:
            track = self._scatter(
                rng, self._grains(rng, "chewing", rng.uniform(0.2, 0.6) * period_s), times, length
            )
            if rng.random() < 0.4:  # The jaw opens with a sound of its own, which is not another chew.
                opening = self._grains(rng, "chewing", 0.15 * period_s)
                later = times + rng.uniform(0.35, 0.6) * period_s
                track += self._scatter(rng, opening, later, length) * amplitude(rng.uniform(-16, -3))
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

    def _repeated(self, rng: Generator, length: int) -> Clip:
        """Another sound at the pace of chewing, so that rhythm alone proves nothing."""
        samples, half = self._excerpt(rng, "other", 3 * RATE).samples, round(rng.uniform(0.1, 0.5) * RATE)
        loudest = int(np.abs(samples).argmax())
        grain = faded(np.pad(samples, half)[loudest : loudest + 2 * half], half // 2)
        return Clip(
            self._scatter(rng, [grain], beats(rng, length / RATE, log_uniform(rng, 0.3, 2.5), 0.1), length)
        )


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
