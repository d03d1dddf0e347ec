"""From a speech-eating model's frames to words, events and segments."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
import scipy

from chew_hub.decoding.frames import FRAME_RATE, Frames
from chew_hub.decoding.sound_peaks import PeakSettings, event_peaks
from chew_hub.result import (
    CHEW,
    CHEW_PLACES,
    CHEWING,
    MISSING,
    SPEECH,
    WORD,
    Event,
    Parts,
    Segment,
    middle,
    rounded,
    stretch,
)
from chew_hub.signal.gaps import runs, true_runs


@dataclass(kw_only=True, repr=False)
class SoundSettings(PeakSettings):
    """How `decode_frames` finds events, words and segments.

    Args:
        vocabulary, blank_id: The text of each token, which is "" for silent ones; and the CTC blank.
        event_pooling_s: Probabilities are pooled over this long before peaks are sought.
        event_thresholds: By label, a higher probability from which a peak is that event.
        event_spacing_s: By label, a longer least time between two of its events.
        event_length_s: How long an event is reported to be.
        speech_threshold, speech_pause_s: The probability above which a frame is speech; and the longest
            pause within it.
        word_pause_s: In a language without spaces, a longer pause parts two words.
        bout_min_chews, bout_pause_s: Chewing is at least so many chews, at most so far apart.
        dead_s: Equal samples for this long are `missing`.
        live_event_s: Live, how far later frames can still change an event.
    """

    vocabulary: Sequence[str] = ("",)
    blank_id: int = 0
    event_pooling_s: float = 0.0
    event_thresholds: dict[str, float] | None = None
    event_spacing_s: dict[str, float] | None = None
    event_length_s: float = 0.08
    speech_threshold: float = 0.5
    speech_pause_s: float = 0.3
    word_pause_s: float = 0.6
    bout_min_chews: int = 3
    bout_pause_s: float = 2.0
    dead_s: float = 5.0
    live_event_s: float = 2.5


def decode_frames(
    frames: Frames, settings: SoundSettings, labels: Sequence[str], duration_s: float, start: int = 0
) -> Parts:
    """What is in `frames`, which begin at frame `start` of a recording. `labels` name their events."""

    def seconds(frame: float) -> float:
        return min((start + frame) / FRAME_RATE, duration_s)

    missing, half_s = frames.absent.copy(), settings.event_length_s / 2
    for first, last in true_runs(frames.flat):
        missing[first:last] |= last - first >= settings.dead_s * FRAME_RATE
    events: list[Event] = [
        {**stretch(max(0, time - half_s), min(time + half_s, duration_s), label), "score": rounded(score)}
        for peak, label, score in _peaks(frames.events * ~missing[:, None], settings, labels)
        for time in [seconds(peak + 0.5)]
    ]
    tokens = np.where(missing, settings.blank_id, frames.tokens)
    for first, last, score, text in _words(tokens, frames.token_scores, settings):
        events.append({**stretch(seconds(first), seconds(last), WORD), "score": rounded(score), "text": text})
    events.sort(key=itemgetter("start"))
    pause = round(settings.speech_pause_s * FRAME_RATE) | 1
    is_speech = scipy.ndimage.grey_closing(frames.speech > settings.speech_threshold, pause) & ~missing
    segments: list[Segment] = [
        {**stretch(seconds(first), seconds(last), label)}
        for label, flags in ((SPEECH, is_speech), (MISSING, missing))
        for first, last in true_runs(flags)
    ]
    segments += _bouts(events, segments, duration_s, settings)
    return {"windows": [], "segments": sorted(segments, key=itemgetter("start")), "events": events}


def _peaks(
    events: np.ndarray, settings: SoundSettings, labels: Sequence[str]
) -> list[tuple[int, str, float]]:
    """Each event's frame, label and score, from (frames, labels) probabilities. One sound is one event."""
    track = events.sum(1)
    if size := round(settings.event_pooling_s * FRAME_RATE):
        # CTC may spread an event thinly over its length, so take the chance that any frame nearby is it.
        weights = np.hanning(size | 1)
        events = scipy.ndimage.convolve1d(events, weights, 0, mode="constant")
        track = -np.expm1(-events.sum(1))
    peaks = event_peaks(track, FRAME_RATE, settings)
    named, kept = events[peaks].argmax(1), []
    for index, label in enumerate(labels):
        own = np.zeros(len(track) + 2)
        is_own = (named == index) & (events[peaks, index] >= (settings.event_thresholds or {}).get(label, 0))
        own[peaks[is_own] + 1] = track[peaks[is_own]]
        spacing_s = (settings.event_spacing_s or {}).get(label, settings.default_spacing_s)
        spaced = scipy.signal.find_peaks(own, distance=max(1, round(spacing_s * FRAME_RATE)))[0] - 1
        kept += [(peak, label, min(1, track[peak])) for peak in spaced.tolist()]
    return kept


def _words(
    tokens: np.ndarray, scores: np.ndarray, settings: SoundSettings
) -> list[tuple[int, int, float, str]]:
    """Each word's frames, score and text. Where a language has no spaces, pauses part the words."""
    if tokens.dtype == object:
        return [
            (a, b, scores[a:b].max(), tokens[a]) for a, b in runs(tokens) if tokens[a] != settings.blank_id
        ]
    words: list[list[tuple[int, int, str]]] = [[]]
    for first, last in runs(tokens):
        character = settings.vocabulary[tokens[first]]
        is_pause = not character and last - first > settings.word_pause_s * FRAME_RATE
        if words[-1] and (character == " " or is_pause):
            words.append([])
        elif character.strip():
            words[-1].append((first, last, character))
    return [
        (own[0][0], own[-1][1], np.mean([scores[a:b].max() for a, b, _ in own]), "".join(c for *_, c in own))
        for own in filter(None, words)
    ]


def _bouts(
    events: list[Event], segments: list[Segment], duration_s: float, settings: SoundSettings
) -> list[Segment]:
    """Runs of chews, each lasting as many cycles as it has chews. None spans a gap."""
    times = np.array([middle(event) for event in events if event["label"] in (CHEW, *CHEW_PLACES)])
    gaps = [(part["start"], part["end"]) for part in segments if part["label"] == MISSING]
    edges = [0, *np.ravel(gaps), duration_s]
    is_break = (np.diff(times) > settings.bout_pause_s) | (np.diff(np.searchsorted(edges, times)) > 0)
    bouts: list[Segment] = []
    for own in np.split(times, np.flatnonzero(is_break) + 1):
        if len(own) >= settings.bout_min_chews:
            half, after = np.diff(own).mean() / 2, np.searchsorted(edges, own[0])
            start, end = max(own[0] - half, edges[after - 1]), min(own[-1] + half, edges[after])
            bouts.append({**stretch(start, end, CHEWING), "chew_count": len(own)})
    return bouts
