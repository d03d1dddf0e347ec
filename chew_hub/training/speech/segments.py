"""The paper's training clips: label-initiated segments, their concatenation with speech, and augmentation."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from chew_hub.decoding.frames import RATE
from chew_hub.models.speech.speechbrain_loader import from_speechbrain
from chew_hub.recording import Interval
from chew_hub.result import SPEECH
from chew_hub.simulation.clips import Clip, levelled
from chew_hub.simulation.noise import amplitude, white
from chew_hub.training.speech.corpus import weak_labels

CLIP_S, ALONE_FROM_S = 10.0, 7.0
_SHORTEST_S = 1.0


def label_initiated_segment(clip: Clip, index: int, longest_s: float = CLIP_S, lead_s: float = 0.0) -> Clip:
    """LISA: from `lead_s` before the start of one event, for up to `longest_s`. No event is cut in two."""
    start_s = max(0, clip.intervals[index].start - lead_s)
    end_s = min(start_s + longest_s, clip.duration_s)
    kept: list[Interval] = []
    for event in clip.intervals[index : index + round(20 * longest_s)]:
        if kept and min(event.end, clip.duration_s) > end_s:
            end_s = min(end_s, max(event.start, kept[-1].end + start_s))
            break
        kept.append(Interval(event.start - start_s, event.end - start_s, event.label))
    return Clip(clip.samples[round(start_s * RATE) : round(end_s * RATE)], tuple(kept), weak_labels(kept))


def segment_from_pause(
    rng: Generator, clip: Clip, index: int, length_s: float, longest_lead_s: float
) -> Clip:
    """A label-initiated segment that starts at a random moment of the pause before its first interval."""
    pause_s = clip.intervals[index].start - (clip.intervals[index - 1].end if index else 0)
    return label_initiated_segment(clip, index, length_s, rng.random() * np.clip(pause_s, 0, longest_lead_s))


class Sources:
    """Every utterance of up to 10 s, and every label-initiated segment. Longer utterances are left out."""

    def __init__(self, speech: Sequence[Clip], eating: Sequence[Clip]) -> None:
        self.utterances = sorted(
            (clip for clip in speech if clip.duration_s <= CLIP_S), key=lambda clip: clip.duration_s
        )
        self.durations_s = [clip.duration_s for clip in self.utterances]
        self.starts = [
            (clip, index)
            for clip in eating
            for index in (range(len(clip.intervals)) if clip.is_timed else [0] * (clip.duration_s <= CLIP_S))
            if not clip.is_timed
            or (clip.intervals[index].label != SPEECH and clip.intervals[index].start < clip.duration_s - 0.1)
        ]

    def speech(self, rng: Generator, longest_s: float = CLIP_S) -> Clip | None:
        fitting = np.searchsorted(self.durations_s, longest_s, "right")
        return self.utterances[rng.integers(fitting)] if fitting else None

    def eating(self, rng: Generator, longest_s: float = CLIP_S) -> Clip | None:
        if not self.starts:
            return None
        clip, index = self.starts[rng.integers(len(self.starts))]
        if clip.is_timed:
            return label_initiated_segment(clip, index, longest_s)
        return clip if clip.duration_s <= longest_s else None

    def concatenation(self, rng: Generator, place: int) -> Clip:
        """Section 2.3.2: a clip of 7 to 10 s alone, or shorter ones joined, with white noise to make 10 s.

        Examples open with speech and with eating by turns, and each goes on with whichever it has less of.
        """
        draws, seconds = (self.speech, self.eating), [0.0, 0.0]
        # Segments of a long meal would all fill the 10 s, and speech would never follow eating.
        turn, room_s = place % 2, rng.uniform(3, 1.2 * CLIP_S) if place % 2 else CLIP_S
        parts: list[Clip] = []
        while room_s >= _SHORTEST_S and not (len(parts) == 1 and sum(seconds) >= ALONE_FROM_S):
            part = draws[turn](rng, min(room_s, CLIP_S))
            if part is None:
                turn = 1 - turn
                part = draws[turn](rng, min(room_s, CLIP_S))
            if part is None:
                break
            parts.append(part)
            seconds[turn] += part.duration_s
            turn, room_s = int(seconds[1] < seconds[0]), CLIP_S - sum(seconds)
        return joined(rng, parts, round(CLIP_S * RATE))


def joined(rng: Generator, parts: Sequence[Clip], length: int) -> Clip:
    """The parts at about one level, with white noise before, between and after them."""
    spare = max(0, length - sum(len(part.samples) for part in parts))
    pauses = (rng.dirichlet(np.ones(len(parts) + 1)) * spare).astype(int)
    track, filled = white(rng, length) * amplitude(rng.uniform(-55, -35)), 0
    intervals: list[Interval] = []
    tokens: list[str] = []
    for part, pause in zip(parts, pauses, strict=False):
        filled += pause
        track[filled : filled + len(part.samples)] = levelled(part.samples, rng.uniform(-4, 4))[
            : length - filled
        ]
        intervals += part.timed(delay_s=filled / RATE)
        is_second_sentence = part.text and any(len(token) == 1 for token in tokens)
        tokens += [" ", *part.tokens] if is_second_sentence else part.tokens
        filled += len(part.samples)
    return Clip(track, tuple(intervals), tuple(tokens), all(part.is_timed for part in parts))


@cache
def _augmenters() -> tuple[Any, Any, Any]:
    speed, bands, chunks = (
        from_speechbrain("augment.time_domain", name) for name in ("SpeedPerturb", "DropFreq", "DropChunk")
    )
    return (
        speed(RATE, speeds=[95, 100, 105]),
        bands(drop_freq_count_low=1, drop_freq_count_high=3),
        chunks(drop_length_low=1000, drop_length_high=2000, drop_count_low=1, drop_count_high=5),
    )


def augmented(rng: Generator, clip: Clip) -> Clip:
    """Speed, dropped bands and dropped chunks, with the authors' settings."""
    speed, drop_bands, drop_chunks = _augmenters()
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        sound = drop_bands(speed(torch.tensor(clip.samples)[None]))
        if sound.shape[1] > RATE:  # The chunks could cover all of a shorter clip.
            sound = drop_chunks(sound, torch.ones(1))
    return replace(clip, samples=sound[0].numpy(), intervals=clip.timed(sound.shape[1] / len(clip.samples)))
