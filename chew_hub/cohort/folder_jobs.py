"""Bringing one recording's folder up to date, with any corrections to its label track."""

from dataclasses import dataclass, replace
from pathlib import Path

from chew_hub.cohort.jobs import Done, Job, provenance, without_parts
from chew_hub.cohort.keys import reading_of
from chew_hub.cohort.records import Record
from chew_hub.digests import code_digest, digest_of, file_digest
from chew_hub.marks import is_word, marks_in
from chew_hub.memory import release_freed_memory
from chew_hub.readers.labels.files import read_labels
from chew_hub.readers.labels.tracks import ID_LENGTH, TRACK, Track
from chew_hub.recording import Recording
from chew_hub.report.clock import Clock
from chew_hub.report.days import by_day
from chew_hub.report.files import MODEL_TRACK, RESULT, Outputs, is_whole, saved_model_result, saved_result
from chew_hub.result import Result
from chew_hub.task import TASKS, task_of
from chew_hub.writing import CALIBRATIONS, one_line


def track_digest(folder: Path) -> str:
    """Of a folder's track as it is now, if it has one."""
    return file_digest(folder / TRACK) if (folder / TRACK).exists() else ""


def labelled(job: Job, recording: Recording) -> Recording:
    """With the labels of its label file. One that cannot be read is no reason to give no result."""
    try:
        return job.entry.labelled(recording)
    except (ValueError, OSError) as error:
        return recording.with_notes(f"its labels are not shown: {one_line(error)}")


@dataclass(frozen=True, kw_only=True)
class FolderJob(Job):
    """What it makes is the folder's new `Record`.

    Args:
        record: The folder's last, with the recording's present entry.
        content: The hash of the recording's bytes now.
        applies_edits: Whether to apply them though the recording or the model has changed.
    """

    record: Record
    content: str
    timezone: str | None = None
    with_sound: bool = False
    with_signal: bool = False
    applies_edits: bool = False

    def work(self) -> Done:
        record, folder, keys = self.record, self.record.folder, self._keys()
        is_done = record.keys.get("analysis") == keys["analysis"] and is_whole(
            folder, TASKS[self.checkpoint.task]
        )
        is_held = bool(record.run.get("edits_held")) and self.applies_edits
        if is_done and record.keys == keys and record.track == track_digest(folder) and not is_held:
            return Done(self, self._returned(record), record, was_skipped=True)
        recording = self.prepared(self.entry.read())
        if not (found := is_done and saved_model_result(folder)):
            found, is_done = self.checkpoint.pipe.analyse_prepared(recording, **self.options), False
            release_freed_memory()  # The report would otherwise come on top of what the analysis has freed.
        record = self._written(found, labelled(self, recording), keys)
        return Done(self, self._returned(record), record, was_skipped=is_done)

    def _keys(self) -> dict[str, str]:
        checkpoint, entry = self.checkpoint, self.entry
        analysis = (
            checkpoint.code,
            checkpoint.digest,
            self.options,
            self.note,
            self.content,
            reading_of(entry),
        )
        code = code_digest(__name__, type(TASKS[checkpoint.task]).__module__)
        labels = entry.label_file and entry.label_file.is_file() and file_digest(entry.label_file)
        shown = (
            self._provenance(),
            entry.name,
            entry.cells.get("date"),
            self.with_sound,
            self.with_signal,
            self._calibration(),
        )
        return {"analysis": digest_of(*analysis), "outputs": digest_of(code, labels, *shown)}

    def _provenance(self) -> dict[str, str]:
        cells = self.entry.reading_options | self.entry.call_options
        return provenance(self.checkpoint, cells, {**self.options, "timezone": self.timezone})

    def _calibration(self) -> str:
        own, home = Path(self.checkpoint.model or ""), self.record.folder.parent / CALIBRATIONS
        return own.relative_to(home).as_posix() if own.is_relative_to(home) else ""

    def _basis(self) -> str:
        timing = [self.entry.cells.get(name) for name in ("sampling_rate", "offset_s")]
        return f"{digest_of(self.content, timing)[:ID_LENGTH]}-{self.checkpoint.digest[:ID_LENGTH]}"

    def _written(self, found: Result, recording: Recording, keys: dict[str, str]) -> Record:
        """The track is read only now, as its owner may have saved it during the analysis."""
        folder, basis, result, held = self.record.folder, self._basis(), found, ""
        seen = track_digest(folder)
        if is_edited := bool(seen) and (track := Track.read(folder / TRACK)).is_edited:
            made_from = track.basis or self.record.basis
            if made_from != basis and not self.applies_edits:
                held, basis = _why_held(made_from, basis), made_from
                result = {
                    **found,
                    "summary": found["summary"] | {"notes": [*found["summary"]["notes"], held]},
                }
            else:
                result = self._corrected(found, recording, track)
            if (kept := self._kept(track, basis)) != track:
                kept.write(folder / TRACK)
                seen = track_digest(folder)
        days = by_day(result, clock := Clock.of(recording.start_time, self.timezone))
        if "date" in self.entry.cells and len(days) == 1:
            days = {self.entry.cells["date"]: days.popitem()[1]}
        run = self._provenance() | {
            "recording": self.entry.name,
            "start_time": clock.stamp(0),
            "days": days,
            "timezone": self.timezone,
            "basis": self._basis(),
            "edits_held": held,
        }
        outputs = Outputs(result, recording, self.entry.name, run, self.with_sound, self.with_signal)
        record = replace(self.record, content=self.content, basis=basis)
        record.emptied().save(folder.parent)
        outputs.write(folder, found if is_edited else None)
        return replace(
            record,
            keys=keys,
            track=seen if is_edited else track_digest(folder),
            calibration=self._calibration(),
            has_transcript="text" in found,
            result=without_parts(result),
            run=run,
        ).save(folder.parent)

    def _corrected(self, found: Result, recording: Recording, track: Track) -> Result:
        path, shown = self.record.folder / TRACK, task_of(found).shown(found)
        if not track.text.strip():
            raise ValueError(
                f"{path} is empty; delete it to start again, or add a comment such as '# nothing'"
            )
        marks = read_labels(path)
        if not ("text" in found and track.holds_transcript):
            marks = (*(mark for mark in marks if not is_word(mark)), *filter(is_word, marks_in(shown)))
        try:
            return self.checkpoint.pipe.correct(shown, recording, marks, **self.options)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error

    def _kept(self, track: Track, basis: str) -> Track:
        track = track.for_basis(basis) if track.basis else track
        return track if self.options.get("transcribe", True) else track.without_words()

    def _returned(self, record: Record) -> Result | None:
        return saved_result(record.folder / RESULT) if self.returns_result else record.result


def _why_held(made_from: str, basis: str) -> str:
    changes = zip(("recording", "model"), made_from.partition("-")[::2], basis.split("-"), strict=True)
    changed = " and the ".join(name for name, then, now in changes if then != now)
    why = (
        f"the {changed} changed since they were made"
        if made_from.strip("-")
        else "an earlier version wrote it"
    )
    remedy = f"add --apply-edits if they still hold, or correct {MODEL_TRACK} and save it as {TRACK}"
    return f"the edits in {TRACK} are kept but not applied, as {why}; {remedy}"
