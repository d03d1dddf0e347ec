"""The work of `analyze` for one recording, in whichever process runs it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from chew_hub.cohort.checkpoints import Checkpoint
from chew_hub.cohort.keys import VERSION, content_of, digest_of, folder_name
from chew_hub.memory import release_freed_memory
from chew_hub.readers.studies.metadata import Entry
from chew_hub.recording import Recording
from chew_hub.result import Result
from chew_hub.writing import one_line


@dataclass(frozen=True)
class Job:
    """One recording to analyse. `options` are the task's own, and `note` goes into the result."""

    number: int
    entry: Entry
    checkpoint: Checkpoint
    options: Mapping[str, Any] = field(default_factory=dict)
    timezone: str | None = None
    out: Path | None = None
    note: str = ""
    returns_result: bool = False

    def run(self) -> "Done":
        try:
            return self._run()
        except Exception as error:  # One bad file must not stop a cohort.
            return Done(self, error=one_line(error))

    def _run(self) -> "Done":
        entry, pipe = self.entry, self.checkpoint.pipe
        if entry.fault:
            raise ValueError(entry.fault)
        if not self.out:
            return self._done(pipe.analyse_prepared(self._prepared(), **self.options))
        # Only here, as matplotlib takes a third of a second to load.
        from chew_hub.report.clock import Clock
        from chew_hub.report.days import by_day
        from chew_hub.report.files import finished_result, write_outputs

        paths = [path.resolve() for path in entry.paths]
        folder = self.out / folder_name(paths[0].stem, paths)
        options = {**entry.reading_options, **entry.call_options, **self.options, "timezone": self.timezone}
        key = digest_of(VERSION, self.checkpoint.digest, options, self.note, entry.name, content_of(entry))
        if saved := finished_result(folder, key):
            return replace(self._done(saved, folder, saved.pop("run")), was_skipped=True)
        result = pipe.analyse_prepared(recording := self._prepared(), **self.options)
        release_freed_memory()  # The report would otherwise come on top of what the analysis has freed.
        days = by_day(result, clock := Clock.of(recording.start_time, self.timezone))
        if "date" in entry.cells and len(days) == 1:
            days = {entry.cells["date"]: days.popitem()[1]}
        run = {
            "version": VERSION,
            "checkpoint": self.checkpoint.name,
            "options": options_text(self.checkpoint.task, options),
            "recording": entry.name,
            "start_time": clock.stamp(0),
            "days": days,
            "key": key,
        }
        write_outputs(folder, result, recording, entry.name, run, self.timezone)
        return self._done(result, folder, run)

    def _prepared(self) -> Recording:
        recording = self.entry.read().with_notes(*filter(None, [self.note]))
        return self.checkpoint.pipe.preprocess(recording, **self.entry.call_options)

    def _done(self, result: Result, folder: Path | None = None, run: dict[str, Any] | None = None) -> "Done":
        if not self.returns_result:
            result = {**result, "windows": [], "segments": [], "events": []}
        return Done(self, result, folder, run or {})


@dataclass(frozen=True)
class Done:
    """What came of a job: a result, which has its parts only if the job returns them, or an error."""

    job: Job
    result: Result | None = None
    folder: Path | None = None
    run: dict[str, Any] = field(default_factory=dict)
    error: str = ""
    was_skipped: bool = False


def options_text(task: str, options: Mapping[str, Any]) -> str:
    """The options that were given, with only the names of any paths."""

    def short(value: Any) -> str:
        return ",".join(map(short, value)) if isinstance(value, list) else str(getattr(value, "name", value))

    given = {"task": task, **options}
    return " ".join(f"{name}={short(value)}" for name, value in given.items() if value is not None)
