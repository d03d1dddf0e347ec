"""Analysing one recording and setting it beside its labels, in whichever process runs it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chew_hub.checking.coding import Coding
from chew_hub.checking.comparison import compare
from chew_hub.cohort.jobs import Done, Job
from chew_hub.marks import without_words
from chew_hub.measures import RUNS
from chew_hub.readers.studies.entry import Entry
from chew_hub.recording import Recording
from chew_hub.result import SPEECH
from chew_hub.sensors.rows import TEXT_COLUMNS, from_row

NOTHING_TO_SCORE = "no timed label of anything that this task finds"


@dataclass(frozen=True, kw_only=True)
class RowEntry(Entry):
    """A data set's row, `line`, in the place of a file."""

    rows: Any

    @property
    def label_file(self) -> None:
        return None

    def read(self) -> Recording:
        return from_row(self.rows.with_format("numpy")[self.line])


def row_entries(study: Any, name: str) -> list[Entry]:
    """One for each row of the data set called `name`."""
    return [
        RowEntry(Path(name), row["id"], {k: v for k, v in row.items() if v and k != "id"}, line, rows=study)
        for line, row in enumerate(study.select_columns(list(TEXT_COLUMNS)).with_format(None))
    ]


@dataclass(frozen=True, kw_only=True)
class CheckingJob(Job):
    """What it makes is a `Comparison`, or None for a recording without labels. Its result has no words.

    Args:
        tolerance_s: By how much every labelled event is widened each way.
    """

    tolerance_s: float | None = None

    def labelled(self) -> Recording:
        """The prepared recording, with the user's labels."""
        return self.prepared(self.entry.read_labelled())

    @property
    def own_options(self) -> dict[str, Any]:
        """Sound is transcribed only to be set beside a transcript."""
        wanted = {"per_window": True, "transcribe": bool(self.entry.cells.get("text"))}
        known = {option.name for option in self.checkpoint.pipe.options()}
        return {name: value for name, value in wanted.items() if name in known} | dict(self.options)

    def work(self) -> Done:
        entry, pipe, options = self.entry, self.checkpoint.pipe, self.own_options
        recording, vocabulary = self.labelled(), pipe.analysis(**options).vocabulary
        text = entry.cells.get("text") or ""
        if not (coding := Coding.of(recording, entry.label, bool(text), entry.has_track, vocabulary)):
            return Done(self)
        result = pipe.analyse_prepared(recording, **options)
        text = text if "text" in result else ""
        made = compare(pipe, options, result, recording, coding, text, self.tolerance_s)
        if not (text or made.meals or made.coded & {RUNS, SPEECH, *vocabulary.events}):
            return Done(self)
        return Done(self, without_words(result), made)
