"""A results folder, from one run to the next: it holds each recording once, and nothing stale."""

import json
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from chew_hub.cohort.analysing import takes_by_person
from chew_hub.cohort.checkpoints import Checkpoint
from chew_hub.cohort.earlier import take_over
from chew_hub.cohort.folder_jobs import FolderJob, track_digest
from chew_hub.cohort.inputs import is_mistyped
from chew_hub.cohort.jobs import Done
from chew_hub.cohort.keys import content_of, folder_name, free_name
from chew_hub.cohort.matching import is_gone, match
from chew_hub.cohort.records import Record, loaded_entry, records_in, saved_entry
from chew_hub.cohort.tidying import LAST_RESULT, moved, names_in, retired, without_transcript
from chew_hub.digests import digest_of
from chew_hub.measures import counted
from chew_hub.readers.labels.tracks import TRACK
from chew_hub.readers.studies.discovery import is_under
from chew_hub.readers.studies.entry import METADATA_NAMES, Entry
from chew_hub.readers.studies.people import with_people
from chew_hub.task import TASKS
from chew_hub.writing import CALIBRATIONS, REMOVED, write_text

# The failures and the other files of every run, which have no folder to be remembered in.
LEDGER = ".ledger.json"
# The options that change no figure.
_NO_MATTER = ("transcribe", "top_k", "recogniser", "language")
MIXED = "the recordings were analysed with different checkpoints, options or versions; analyse them all again"


def _has_changed(job: FolderJob) -> bool:
    return bool(job.content and job.record.content) and job.content != job.record.content


class ResultsFolder:
    """One run's view of it: `plan` gives the jobs, and `finish` takes what came of them.

    Attributes:
        records: After `finish`, those of all that it holds, in the tables' order.
        failures, others: Each recording that failed, and each file that is none, with the cause.
        entries: After `plan`, the run's own, each with its person.
        remarks: What the user should know that `finish` has done, or left undone.
    """

    def __init__(self, out: Path, base: Checkpoint, paths: Sequence[Path]) -> None:
        self.out, self.base, self.task = out, base, TASKS[base.task]
        take_over(out, self.task)
        self.records = records_in(out)
        given = (
            path.parent if path.name.lower() in METADATA_NAMES else path for path in paths if path.exists()
        )
        self._paths = {path.resolve() for path in given}
        self._has_tables = (out / LEDGER).exists() or bool(self.records)
        ledger = json.loads((out / LEDGER).read_bytes()) if (out / LEDGER).exists() else defaultdict(list)
        self.failures, self.others = (
            [(loaded_entry(entry, out), cause) for entry, cause in ledger[name]]
            for name in ("failures", "others")
        )
        self.entries, self.remarks = list[Entry](), list[str]()
        self._calibrations = {record.calibration for record in self.records}

    def plan(self, entries: Sequence[Entry], **settings: Any) -> list[FolderJob]:
        """A job for each entry that is no calibration take. `settings` are those of a `FolderJob`."""
        own = [entry for entry in entries if not entry.is_calibration]
        with ThreadPoolExecutor() as pool:
            contents = list(pool.map(content_of, own))
        earlier, rest = match(own, contents, self.records)
        # Of a folder that is empty, or whose list cannot be read, nothing is known to have left.
        self._unread = {e.paths[0].resolve().parent for e in own if e.paths[0].name.lower() in METADATA_NAMES}
        self._unread |= {entry.paths[0].resolve() for entry in own if is_mistyped(entry)}
        self._here = {(content, entry.file) for entry, content in zip(own, contents, strict=True) if content}
        self._left = [record for record in rest if self._has_left(record)]
        self._kept = [record for record in rest if not self._has_left(record)]
        options = {name: value for name, value in settings["options"].items() if name not in _NO_MATTER}
        self._method = digest_of(self.base.code, self.base.digest, options)
        named = with_people([*entries, *(record.entry for record in self._kept)])
        self.entries, takes = named[: len(entries)], takes_by_person(named[: len(entries)])
        renamed = zip(self._kept, named[len(entries) :], strict=True)
        self._kept = [replace(record, entry=entry) if record.content else record for record, entry in renamed]
        taken, jobs = self._taken_names(), []
        # A run on a part leaves the tables in their order.
        after = max((record.number for record in self.records), default=0) + 1
        is_whole = not any(record.result for record in self._kept)
        own = [entry for entry in self.entries if not entry.is_calibration]
        for number, (entry, content, record) in enumerate(zip(own, contents, earlier, strict=True)):
            if record and entry.shown_in == Path() and record.entry.folder == entry.folder.resolve():
                entry = replace(entry, shown_in=record.entry.shown_in)  # It keeps its name in the tables.
            if record and record.folder.parent != self.out and content:
                record = moved(record, self.out / free_name(folder_name(entry), taken))
            record = record or Record(
                self.out / free_name(folder_name(entry), taken), entry, number=after + number
            )
            place = number if is_whole else record.number
            record = replace(record, entry=entry, takes=tuple(takes.get(entry.person, ())), number=place)
            jobs.append(FolderJob(number, entry, self.base, record=record, content=content, **settings))
        return jobs

    def _covers(self, entry: Entry) -> bool:
        return is_under(entry, self._paths) and not (self._unread and is_under(entry, self._unread))

    def _has_left(self, record: Record) -> bool:
        """Of one that this run did not find. A file that was named by itself may be on no list."""
        entry = record.entry
        if not record.content:  # An earlier version's, whose place is not known.
            return not record.result
        if is_gone(entry):
            return self._covers(entry) or (record.content, entry.file) in self._here
        return self._covers(entry) and not entry.is_loose

    def _taken_names(self) -> set[str]:
        return names_in(self.out) | {CALIBRATIONS, REMOVED}

    def finish(self, done: Sequence[Done], others: Mapping[Path, str], keeps_transcripts: bool) -> bool:
        """Whether the tables are to be written. A run in which nothing could be analysed leaves them be."""
        fresh = [replace(outcome.made, method=self._method) for outcome in done if outcome.made]
        failed = [o.job for o in done if isinstance(o.job, FolderJob) and o.error]
        failed = [job for job in failed if job.record.folder.exists()]
        if not fresh:
            untouched = [job.record for job in failed if not _has_changed(job)]
            failed = [*filter(_has_changed, failed)]
            if self._has_tables and not failed:
                return False
            self._kept, self._left = [*self._kept, *self._left, *untouched], []
        for record in fresh:
            (record.folder / LAST_RESULT).unlink(missing_ok=True)
        rest = self._kept
        for record in [*self._left, *(job.record for job in failed)]:
            if kept := retired(record, self.task, self.out):
                rest.append(kept)
            if record.result or kept != record:
                remains = f"; what cannot be made again is kept in {kept.folder}" if kept else ""
                self.remarks.append(f"the folder {record.folder.name} is no longer in the tables{remains}")
        if not keeps_transcripts:
            if count := sum(record.has_transcript for record in rest):
                self.remarks.append(
                    f"the transcripts of {counted(count, 'other recording')} were deleted too"
                )
            rest = [without_transcript(record, self.base, self.out) for record in rest]
        taken = self._taken_names()
        records = (self._renamed(record, taken).save(self.out) for record in [*fresh, *rest])
        self.records = sorted(records, key=lambda record: record.number)
        self.remarks += self._doubts()
        self._remember(done, others)
        self._drop_replaced_calibrations()
        return True

    @property
    def is_mixed(self) -> bool:
        """Whether its tables hold figures that were not all made alike."""
        return len({record.method for record in self.records if record.result}) > 1

    def _doubts(self) -> Iterator[str]:
        for record in (record for record in self.records if record.result):
            folder, name = record.folder, record.entry.name
            if record.track != track_digest(folder):
                yield f"{folder / TRACK} has changed; analyse {name} to apply it"
            elif record.run["edits_held"]:
                yield f"{folder}: {record.run['edits_held']}"
            for path in (path for path in folder.glob("[Ll]abel*.txt") if path.name != TRACK):
                yield f"{path} is not read; save your edits as {TRACK}"
        if self.is_mixed:
            yield MIXED

    def _renamed(self, record: Record, taken: set[str]) -> Record:
        name = folder_name(record.entry)
        if not record.result or re.fullmatch(
            rf"{re.escape(name)}( \(\d+\))?", record.folder.name, re.IGNORECASE
        ):
            return record
        return moved(record, self.out / free_name(name, taken))

    def _remember(self, done: Sequence[Done], others: Mapping[Path, str]) -> None:
        tried = {path.resolve() for outcome in done for path in outcome.job.entry.paths}

        def still_holds(entry: Entry) -> bool:
            place = entry.paths[0] if entry.is_loose else entry.folder
            return place.exists() and not (self._covers(entry) or is_under(entry, tried))

        self.failures = [(entry, cause) for entry, cause in self.failures if still_holds(entry)]
        self.failures += [
            (outcome.job.entry, outcome.error)
            for outcome in done
            if outcome.error and not is_mistyped(outcome.job.entry)
        ]
        self.others = [(entry, cause) for entry, cause in self.others if still_holds(entry)]
        self.others += [(Entry(Path(), path.as_posix(), is_loose=True), why) for path, why in others.items()]
        ledger = {"failures": self.failures, "others": self.others}
        saved = {
            name: [(saved_entry(e, self.out), cause) for e, cause in own] for name, own in ledger.items()
        }
        write_text(self.out / LEDGER, json.dumps(saved))

    def _drop_replaced_calibrations(self) -> None:
        """Those that a recording was analysed with, and that none is any more."""
        unused = self._calibrations - {record.calibration for record in self.records} - {""}
        for path in self.out.glob(f"{CALIBRATIONS}/*/*"):
            if f"{path.parent.name}/{path.name}" in unused:
                shutil.rmtree(path)
                if not names_in(path.parent):
                    path.parent.rmdir()
