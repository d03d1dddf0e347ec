"""Cutting a study into folds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import datasets
import numpy as np

from chew_hub.datasets.base import digest
from chew_hub.digests import code_digest, digest_of
from chew_hub.marks import blanks
from chew_hub.readers.studies.people import known_people
from chew_hub.recording import Interval, Recording
from chew_hub.result import BITE, MISSING, NOISES, OTHER, SPEECH
from chew_hub.sensors.devices import AUDIO_LAYOUT
from chew_hub.sensors.rows import TEXT_COLUMNS, from_row, to_row
from chew_hub.training.fitting import column
from chew_hub.training.speech.corpus import LABELLERS
from chew_hub.training.studies import WITHIN_PERSON
from chew_hub.training.windows import Row

_SHORTEST_SOUND_S, _LONGEST_EVENT_S = 0.3, 2.0
# A fold's name, and what it trains and tests on.
Split = tuple[str, datasets.Dataset, datasets.Dataset]


def leave_one_out(study: datasets.Dataset, by: str, folds: int | None = None) -> Iterator[Split]:
    """(name, train, test) for each value of the column `by`, or for `folds` groups of them.

    Recordings without a value, such as those without food, are dealt out among the folds.
    """
    values = column(study, by).astype(object)
    blank = np.array([not value for value in values])
    names = sorted(set(values[~blank]))
    folds = len(names) if folds is None else folds
    if not 2 <= folds <= len(names):
        raise ValueError(f"cannot make {max(folds, 2)} folds by {by}: the study has {len(names)}")
    values[blank] = np.random.default_rng(0).permutation(np.resize(names, blank.sum()))
    for fold in range(folds):
        tested = np.isin(values, names[fold::folds])
        yield "+".join(names[fold::folds]), *_parted(study, tested)


def fixed_people(study: datasets.Dataset, people: Sequence[str]) -> Split:
    """One fold, which tests on `people` and trains on everyone else."""
    subjects = column(study, "subject")
    tested = np.isin(subjects, known_people(people, subjects.tolist()))
    if tested.all():
        raise ValueError("every person is tested, so nobody is left to train on")
    return "+".join(sorted({*subjects[tested]})), *_parted(study, tested)


def _parted(study: datasets.Dataset, tested: np.ndarray) -> tuple[datasets.Dataset, datasets.Dataset]:
    return study.select(np.flatnonzero(~tested)), study.select(np.flatnonzero(tested))


def within_person(study: datasets.Dataset) -> Split:
    """CuisineSense's split: the middle ninth of each recording is the test, so nobody in it is new.

    Sound with a transcript or with untimed labels cannot be cut: every ninth such recording of a person is
    tested whole, from their second.
    """

    def part(is_test: bool) -> datasets.Dataset:
        uncut, ninths = Counter[Any](), [(4, 5)] if is_test else [(0, 4), (5, 9)]

        def rows_of(row: Row) -> list[Row]:
            recording, columns = from_row(row), {name: row[name] for name in TEXT_COLUMNS}
            spans = [(a * recording.duration_s / 9, b * recording.duration_s / 9) for a, b in ninths]
            if recording.streams.keys() != AUDIO_LAYOUT.keys():
                return [to_row(_only(recording, spans), **columns)]
            is_timed = recording.intervals or row["label"] in (*LABELLERS, *NOISES, SPEECH, OTHER)
            if is_timed and not row["text"] and recording.duration_s / 9 >= _SHORTEST_SOUND_S:
                columns["label"] = columns["label"] or OTHER
                return [to_row(_cut(recording, *span), **columns) for span in spans]
            uncut[kind := (row["subject"], bool(row["text"]))] += 1
            return [to_row(recording, **columns)] if (uncut[kind] % 9 == 2) == is_test else []

        def batch_of(batch: Row) -> dict[str, list[Any]]:
            rows = rows_of({name: values[0] for name, values in batch.items()})
            return {name: [row.get(name, batch[name][0]) for row in rows] for name in batch}

        settings: Any = {"batched": True, "batch_size": 1, "writer_batch_size": 4, "features": study.features}
        fingerprint = digest_of(digest(study), is_test, code_digest(__name__))[:32]
        return (
            study.with_format("numpy")
            .map(batch_of, new_fingerprint=fingerprint, **settings)
            .with_format(None)
        )

    return WITHIN_PERSON, part(False), part(True)


def _marks_within(recording: Recording, start_s: float, end_s: float) -> list[Interval]:
    """A mark as short as an event goes to the side that has its middle. Longer ones are cut."""
    return [
        Interval(max(start, start_s), min(end, end_s), label)
        for start, end, label in recording.intervals
        if start_s <= (start + end) / 2 < end_s
        or (end - start > _LONGEST_EVENT_S and label != BITE and start < end_s and end > start_s)
    ]


def _cut(recording: Recording, start_s: float, end_s: float) -> Recording:
    streams = {
        name: replace(stream, samples=stream.read_seconds(start_s, end_s - start_s), start_s=0.0)
        for name, stream in recording.streams.items()
    }
    marks = _marks_within(recording, start_s, end_s)
    return replace(
        recording,
        streams=streams,
        intervals=tuple(Interval(a - start_s, b - start_s, n) for a, b, n in marks),
    )


def _only(recording: Recording, spans: Sequence[tuple[float, float]]) -> Recording:
    """The rest has no samples, so that neither a window's context nor a run's label can draw on it."""
    hidden = blanks([Interval(*span, OTHER) for span in spans], recording.duration_s, MISSING)
    streams = {}
    for name, stream in recording.streams.items():
        streams[name] = replace(stream, samples=(samples := stream.data))
        for start, end, _ in hidden:
            first, last = (max(0, round((s - stream.start_s) * stream.sampling_rate)) for s in (start, end))
            samples[:, first:last] = np.nan
    marks = [mark for span in spans for mark in _marks_within(recording, *span)]
    return replace(recording, streams=streams, intervals=(*marks, *hidden))
