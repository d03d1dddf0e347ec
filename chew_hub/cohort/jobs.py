"""The work on one recording, in whichever process runs it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from chew_hub.cohort.checkpoints import Checkpoint
from chew_hub.cohort.keys import VERSION
from chew_hub.readers.studies.entry import Entry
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
    note: str = ""
    returns_result: bool = False

    def run(self) -> "Done":
        try:
            if self.entry.fault:
                raise ValueError(self.entry.fault)
            return self.work()
        except Exception as error:  # One bad file must not stop a cohort.
            return Done(self, error=one_line(error))

    def work(self) -> "Done":
        result = self.checkpoint.pipe.analyse_prepared(self.prepared(self.entry.read()), **self.options)
        return Done(self, result if self.returns_result else without_parts(result))

    def prepared(self, recording: Recording) -> Recording:
        recording = recording.with_notes(*filter(None, [self.note]))
        return self.checkpoint.pipe.preprocess(recording, **self.entry.call_options)


@dataclass(frozen=True)
class Done:
    """What came of a job: an error, or a result, which has its parts only if the job returns them.

    Args:
        made: Whatever else its kind of job makes.
    """

    job: Job
    result: Result | None = None
    made: Any = None
    error: str = ""
    was_skipped: bool = False

    @property
    def complaint(self) -> str:
        """Its error, with its recording's name."""
        entry, name = self.job.entry, re.escape(self.job.entry.name.partition(" + ")[0])
        is_named = entry.is_calibration or re.search(rf"(?<![\w-]){name}(:|,| \+| is | has )", self.error)
        return self.error if is_named else f"{entry.name}: {self.error}"


def provenance(
    checkpoint: Checkpoint, cells: Mapping[str, Any], options: Mapping[str, Any]
) -> dict[str, str]:
    """The version, the checkpoint, and the options that were given, with only the names of any paths.

    `cells` are the input options: a recording's, or a whole run's.
    """

    def short(value: Any) -> str:
        return ",".join(map(short, value)) if isinstance(value, list) else str(getattr(value, "name", value))

    given = {"task": checkpoint.task, **cells, **options}
    text = " ".join(f"{name}={short(value)}" for name, value in given.items() if value is not None)
    return {"version": VERSION, "checkpoint": checkpoint.name, "options": text}


def without_parts(result: Result) -> Result:
    """Its summary, and no transcript."""
    brief: Result = {**result, "windows": [], "segments": [], "events": []}
    brief.pop("text", None)
    if "corrected" in result:
        brief["corrected"] = {**result["corrected"], "runs": []}
    return brief
