"""From a speech-eating model's frames to words, events and segments."""

from collections.abc import Iterable

import numpy as np
import scipy

from chew_hub.models.configuration import CHEWING, MISSING
from chew_hub.models.speech import CHEW, FRAME_RATE, SPEECH, SpeechEatingConfig
from chew_hub.models.speech.configuration import CHEW_PLACES
from chew_hub.result import Result, rounded, stretch
from chew_hub.signal.gaps import runs, true_runs
from chew_hub.tasks.speech_eating.frame_scores import Frames

WORD = "word"
DEAD_S, _SPEECH_PAUSE_S, _WORD_PAUSE_S, _CHEW_PAUSE_S = 5.0, 0.3, 0.6, 2.0
_EVENT_HALF_S = 0.04


def found_in(frames: Frames, config: SpeechEatingConfig, duration_s: float, start: int = 0) -> Result:
    """The segments and events of frames that begin at frame `start` of a recording."""

    def seconds(frame: float) -> float:
        return min((start + frame) / FRAME_RATE, duration_s)

    missing = frames.absent.copy()
    for first, last in true_runs(frames.flat):
        missing[first:last] |= last - first >= DEAD_S * FRAME_RATE
    events = [
        stretch(
            max(0, middle - _EVENT_HALF_S),
            min(middle + _EVENT_HALF_S, duration_s),
            label,
            score=rounded(score),
        )
        for peak, label, score in _peaks(frames.events * ~missing[:, None], config)
        for middle in [seconds(peak + 0.5)]
    ]
    words = [
        stretch(seconds(first), seconds(last), WORD, score=rounded(score), text=text)
        for first, last, score, text in _words(
            np.where(missing, config.blank_id, frames.tokens), frames.token_scores, config
        )
    ]
    pause = round(_SPEECH_PAUSE_S * FRAME_RATE) | 1
    is_speech = scipy.ndimage.grey_closing(frames.speech > 0.5, pause) & ~missing
    segments = [
        stretch(seconds(first), seconds(last), label)
        for label, flags in ((SPEECH, is_speech), (MISSING, missing))
        for first, last in true_runs(flags)
    ]
    events = _in_order(events + words)
    bouts = _bouts(events, segments, duration_s)
    return {"segments": _in_order(segments + bouts), "events": events}


def _in_order(parts: Iterable[Result]) -> list[Result]:
    return sorted(parts, key=lambda part: part["start"])


def _peaks(events: np.ndarray, config: SpeechEatingConfig) -> list[tuple[int, str, float]]:
    """Each event's frame, label and score, from (frames, labels) probabilities. One sound is one event."""
    track = events.sum(1)
    if size := round(config.event_pooling_s * FRAME_RATE):
        # CTC may spread an event thinly over its length, so take the chance that any frame nearby is it.
        weights = np.hanning(size | 1)
        events = scipy.ndimage.convolve1d(events, weights, 0, mode="constant")
        track = -np.expm1(-events.sum(1))
    peaks, found = scipy.signal.find_peaks(
        np.pad(track, 1),
        config.event_threshold,
        distance=max(1, round(config.default_spacing_s * FRAME_RATE)),
        prominence=0,
        wlen=2 * FRAME_RATE,
    )
    peaks = peaks[found["prominences"] >= config.event_dip * found["peak_heights"]] - 1
    peaks = peaks[scipy.ndimage.maximum_filter1d(track, 4 * FRAME_RATE + 1)[peaks] >= config.event_support]
    named, kept = events[peaks].argmax(1), []
    for index, label in enumerate(config.labels):
        own = np.zeros(len(track) + 2)
        own[peaks[named == index] + 1] = track[peaks[named == index]]
        spaced = (
            scipy.signal.find_peaks(own, distance=max(1, round(config.spacing_s(label) * FRAME_RATE)))[0] - 1
        )
        kept += [(peak, label, min(1, track[peak])) for peak in spaced.tolist()]
    return kept


def _words(
    tokens: np.ndarray, scores: np.ndarray, config: SpeechEatingConfig
) -> list[tuple[int, int, float, str]]:
    """Each word's frames, score and text. Where a language has no spaces, pauses part the words."""
    words: list[list[tuple[int, int, str]]] = [[]]
    for first, last in runs(tokens):
        character = config.vocabulary[tokens[first]]
        if words[-1] and (character == " " or (not character and last - first > _WORD_PAUSE_S * FRAME_RATE)):
            words.append([])
        elif character.strip():
            words[-1].append((first, last, character))
    return [
        (
            word[0][0],
            word[-1][1],
            np.mean([scores[a:b].max() for a, b, _ in word]),
            "".join(c for *_, c in word),
        )
        for word in words
        if word
    ]


def _bouts(events: list[Result], segments: list[Result], duration_s: float) -> list[Result]:
    """Runs of three chews or more, each lasting as many cycles as it has chews. None spans a gap."""
    times = np.array([(e["start"] + e["end"]) / 2 for e in events if e["label"] in (CHEW, *CHEW_PLACES)])
    edges = [
        0,
        *(part[edge] for part in segments if part["label"] == MISSING for edge in ("start", "end")),
        duration_s,
    ]
    gaps = np.searchsorted(edges, times)
    bouts = []
    for own in np.split(times, np.flatnonzero((np.diff(times) > _CHEW_PAUSE_S) | (np.diff(gaps) > 0)) + 1):
        if len(own) >= 3:
            half, after = np.diff(own).mean() / 2, np.searchsorted(edges, own[0])
            start, end = max(own[0] - half, edges[after - 1]), min(own[-1] + half, edges[after])
            bouts.append(stretch(start, end, CHEWING, chew_count=len(own)))
    return bouts
