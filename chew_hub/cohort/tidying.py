"""Taking stale outputs and transcripts out of a recording's folder, and nothing that is the user's."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from chew_hub.cohort.checkpoints import Checkpoint
from chew_hub.cohort.folder_jobs import labelled, track_digest
from chew_hub.cohort.jobs import Job
from chew_hub.cohort.keys import content_of, free_name
from chew_hub.cohort.matching import is_gone
from chew_hub.cohort.records import Record
from chew_hub.marks import without_words
from chew_hub.readers.labels.tracks import TRACK, Track, has_edits
from chew_hub.recording import Recording
from chew_hub.report.files import (
    MODEL_RESULT,
    OPTIONAL,
    RESULT,
    Outputs,
    output_names,
    saved_result,
)
from chew_hub.task import Task
from chew_hub.writing import RECORD, REMOVED, write_text

LAST_RESULT = "last.json"


def names_in(folder: Path) -> set[str]:
    """In lower case, for `free_name`."""
    return {path.name.casefold() for path in folder.glob("*")}


def moved(record: Record, folder: Path) -> Record:
    """With its folder, if there is one yet, under another name."""
    if record.folder.exists():
        folder.parent.mkdir(exist_ok=True)
        record.folder.rename(folder)
    return replace(record, folder=folder)


def retired(record: Record, task: Task, out: Path) -> Record | None:
    """Deletes what can be made again. None if nothing is left.

    The result of a recording that is gone cannot be, so it is kept, and its folder goes under `removed`.
    """
    folder, is_lost = record.folder, is_gone(record.entry)
    record = record.emptied().save(out)
    if is_lost and (folder / RESULT).exists():
        (folder / RESULT).replace(folder / LAST_RESULT)
    for name in (*output_names(task), *OPTIONAL):
        (folder / name).unlink(missing_ok=True)
    if not has_edits(folder):
        (folder / TRACK).unlink(missing_ok=True)
    if names_in(folder) == {RECORD}:
        (folder / RECORD).unlink()
        folder.rmdir()
        return None
    if is_lost and folder.parent == out:
        return moved(record, out / REMOVED / free_name(folder.name, names_in(out / REMOVED)))
    return record


def without_transcript(record: Record, base: Checkpoint, out: Path) -> Record:
    """Its folder keeps its marks, and no word."""
    folder = record.folder
    if (folder / TRACK).exists() and (track := Track.read(folder / TRACK)).holds_transcript:
        was_seen = record.track == track_digest(folder)
        track.without_words().write(folder / TRACK)
        record = replace(record, track=track_digest(folder) if was_seen else "")
    if last := saved_result(folder / LAST_RESULT):
        write_text(folder / LAST_RESULT, json.dumps(without_words(last)))
    if not (record.has_transcript and (result := saved_result(folder / RESULT))):
        return record
    is_edited = has_edits(folder)
    found = without_words(saved_result(folder / MODEL_RESULT) or result) if is_edited else None
    job, recording = Job(0, record.entry, base), Recording({}, start_time=record.run["start_time"])
    if content_of(record.entry) == record.content:
        with suppress(ValueError, OSError):  # The page then goes without its signal.
            recording = labelled(job, job.prepared(record.entry.read()))
    Outputs(without_words(result), recording, record.entry.name, record.run).write(folder, found)
    track_now = record.track if is_edited else track_digest(folder)
    return replace(record, keys={}, has_transcript=False, track=track_now).save(out)
