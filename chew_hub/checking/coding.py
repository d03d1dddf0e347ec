"""What a recording's labels say, and what they leave unsaid."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chew_hub.marks import blanks
from chew_hub.measures import RUNS
from chew_hub.pipelines.corrections import Vocabulary
from chew_hub.recording import Interval, Recording
from chew_hub.result import CHEWING, MEAL, MISSING, NOISES, OTHER, SPEECH


class Coding(NamedTuple):
    """A user's marks, with every blank filled: by `missing` where it was left uncoded.

    Attributes:
        coded: What they mark wherever there is any: labels, and RUNS for the task's activity as a whole.
        marked: Those of them that they have an instance of.
    """

    marks: list[Interval]
    coded: frozenset[str]
    marked: frozenset[str]

    @classmethod
    def of(
        cls, recording: Recording, label: str | None, has_text: bool, is_track: bool, vocabulary: Vocabulary
    ) -> "Coding | None":
        """None if nothing is labelled. `label` covers what no interval does."""
        duration_s, is_sound = recording.duration_s, SPEECH in vocabulary.runs
        # A video that was coded may outlast the sensor.
        marks = vocabulary.named((m for m in recording.intervals if m.start < duration_s), duration_s)
        if is_sound and label not in (*vocabulary.runs, *NOISES, OTHER):
            if label and not marks:  # Events without their times.
                return None
            label = None
        if not (marks or label or has_text):
            return None
        filling = vocabulary.named([Interval(0, duration_s, label)], duration_s)[0].label if label else OTHER
        gaps = blanks((m for m in marks if m.label not in vocabulary.events), duration_s, filling)
        if not (label or is_sound) and any(mark.label == OTHER for mark in marks):
            gaps = _uncoded(gaps, [mark for mark in marks if not vocabulary.is_run(mark)])
        marks += gaps
        return cls(marks, *_coded(marks, has_text, is_track, vocabulary))


def _uncoded(gaps: Sequence[Interval], others: Sequence[Interval]) -> list[Interval]:
    """Whoever marks `other` leaves blank only what they did not look at; unless events or meals lie in it."""
    starts, ends = (np.sort([mark[edge] for mark in others]) for edge in (0, 1))
    return [
        gap
        if np.searchsorted(starts, gap.end) > np.searchsorted(ends, gap.start, "right")
        else gap._replace(label=MISSING)
        for gap in gaps
    ]


def _coded(
    marks: Sequence[Interval], has_text: bool, is_track: bool, vocabulary: Vocabulary
) -> tuple[frozenset[str], frozenset[str]]:
    present = {mark.label for mark in marks}
    activity = {mark.label for mark in marks if vocabulary.is_run(mark)} - {OTHER, MISSING, SPEECH}
    has_eating = bool(activity or present & {*vocabulary.events, MEAL})
    coded = present - activity
    if is_track or not has_eating:
        coded |= {*vocabulary.events, *[MEAL] * vocabulary.has_meals, *[SPEECH] * (not has_text or is_track)}
    if is_track or activity or not has_eating:
        # Chewing of no stated kind leaves the time of each kind unknown.
        coded |= {RUNS, *activity, *({*vocabulary.runs} - {SPEECH} if CHEWING not in activity else ())}
    return frozenset(coded), frozenset(coded if is_track else present | {*[RUNS] * bool(activity)})
