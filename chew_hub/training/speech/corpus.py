"""A study's rows as labelled clips at the model's rate, mapped from disk."""

import tempfile
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import datasets
import numpy as np
from datasets.fingerprint import get_temporary_cache_files_directory

from chew_hub.decoding.frames import RATE
from chew_hub.decoding.mouth_sounds import find_chew_sounds, find_speech_sounds, find_swallow_sounds
from chew_hub.models.speech import SpeechEatingFeatureExtractor
from chew_hub.recording import Interval
from chew_hub.result import CHEW, CHEW_PLACES, CHEWING, MEAL, MISSING, NOISES, OTHER, PAUSE, SPEECH, SWALLOW
from chew_hub.simulation.clips import Clip
from chew_hub.training.windows import Row

# A whole recording under one of these labels has its events timed by a fixed labeller.
LABELLERS = {CHEWING: (CHEW, find_chew_sounds), "swallowing": (SWALLOW, find_swallow_sounds)}
_NOT_EVENTS = {OTHER, *NOISES, SPEECH, MEAL, PAUSE, MISSING}


def event_token(label: str) -> str:
    """Longer than a character, so that no transcript can be taken for one."""
    return f"<{label}>"


def weak_labels(intervals: Iterable[Interval]) -> tuple[str, ...]:
    """The events in order, without their times."""
    return tuple(event_token(label) for *_, label in sorted(intervals) if label != SPEECH)


def plain_text(text: str) -> str:
    """Composed characters, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _event(label: str, events: Collection[str] | None) -> str | None:
    if label in CHEW_PLACES and label not in (events or ()):
        label = CHEW
    if label in _NOT_EVENTS:
        return None
    if events is not None and label not in events:
        raise ValueError(f"has the label {label!r}; expected {', '.join([*events, *sorted(_NOT_EVENTS)])}")
    return label


def clip_of(row: Row, extractor: SpeechEatingFeatureExtractor, events: Collection[str] | None = None) -> Clip:
    """Left, right and front are chews unless `events` names them. Without `events`, any label is taken."""
    recording = extractor.prepare(row)
    samples, label, text = (
        extractor(recording)["input_values"][0].numpy(),
        row["label"],
        plain_text(row["text"] or ""),
    )
    marks = recording.intervals
    if any(mark.label in (CHEW, *CHEW_PLACES) for mark in marks):  # A bout of them is no event itself.
        marks = tuple(mark for mark in marks if mark.label != CHEWING)
    for start, end, _ in (mark for mark in marks if mark.label == MISSING):
        samples[round(start * RATE) : round(end * RATE)] = 0
        marks = tuple(mark for mark in marks if not start <= (mark.start + mark.end) / 2 < end)
    spoken = [interval for interval in marks if interval.label == SPEECH]
    timed = [i._replace(label=name) for i in marks if (name := _event(i.label, events))]
    if not (label or text or recording.intervals):
        raise ValueError("has no transcript and no labels; if it holds no speech or eating, label it other")
    if text and timed and not spoken:
        raise ValueError(f"has a transcript and events, so its label file must mark the {SPEECH} too")
    if (text or label == SPEECH) and not spoken:
        spoken = [Interval(*said, SPEECH) for said in find_speech_sounds(samples, RATE)]
    if label in LABELLERS and not timed:
        name, find = LABELLERS[label]
        timed = [Interval(*found, _event(name, events) or name) for found in find(samples, RATE)]
    elif label and not timed and (untimed := [n for word in label.split() if (n := _event(word, events))]):
        if text:
            raise ValueError("has a transcript and untimed events, so their order is not known")
        return Clip(samples, (), tuple(map(event_token, untimed)), is_timed=False)
    begins = min(spoken).start if spoken else 0
    before, after = ([event for event in timed if (event.start < begins) == side] for side in (True, False))
    return Clip(samples, tuple(sorted(timed + spoken)), (*weak_labels(before), *text, *weak_labels(after)))


@dataclass(frozen=True)
class Corpus:
    """Clips, each with its row's `subject` and `label`."""

    clips: Sequence[Clip]
    subjects: Sequence[str]
    labels: Sequence[str | None]

    @classmethod
    def of(
        cls,
        study: datasets.Dataset,
        extractor: SpeechEatingFeatureExtractor,
        events: Collection[str] | None = None,
    ) -> "Corpus":
        path = Path(tempfile.mkdtemp(dir=get_temporary_cache_files_directory())) / "sound.f32"
        clips, ends = [], [0]
        with path.open("wb") as file:
            for row in study.with_format("numpy"):
                try:
                    clip = clip_of(row, extractor, events)
                except ValueError as error:
                    raise ValueError(f"{row['id']}: {error}") from error
                clip.samples.tofile(file)
                ends.append(ends[-1] + len(clip.samples))
                clips.append(replace(clip, samples=np.empty(0)))
        mapped = np.split(np.asarray(np.memmap(path, np.float32, "r")), ends[1:-1])
        plain = study.with_format(None)
        return cls(
            [replace(c, samples=own) for c, own in zip(clips, mapped, strict=True)],
            plain["subject"][:],
            plain["label"][:],
        )

    def select(self, indices: Iterable[int]) -> "Corpus":
        indices = list(indices)
        return Corpus(
            [self.clips[i] for i in indices],
            [self.subjects[i] for i in indices],
            [self.labels[i] for i in indices],
        )

    @property
    def speech(self) -> list[Clip]:
        return [clip for clip in self.clips if clip.text]

    @property
    def eating(self) -> list[Clip]:
        return [clip for clip in self.clips if clip.tokens and not clip.text]

    @property
    def events(self) -> list[str]:
        return sorted({token[1:-1] for clip in self.clips for token in clip.tokens if len(token) > 1})

    @property
    def vocabulary(self) -> list[str]:
        """The blank, then every character that is said."""
        return ["", *sorted({character for clip in self.clips for character in clip.text})]
