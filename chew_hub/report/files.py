"""One recording's folder of outputs."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chew_hub.marks import marks_in
from chew_hub.measures import table_keys, tables_in
from chew_hub.readers.labels.tracks import TRACK, Track, has_edits
from chew_hub.recording import Recording
from chew_hub.report.clock import Clock
from chew_hub.report.pages import recording_page
from chew_hub.report.signal import outline_of
from chew_hub.report.sound import write_signal
from chew_hub.result import Result
from chew_hub.task import Task, task_of
from chew_hub.writing import write_csv, write_text

RESULT, PAGE, SIGNAL = "result.json", "report.html", "signal.flac"
# What the model itself found, in a folder whose track has been edited.
MODEL_RESULT, MODEL_TRACK = "uncorrected.json", "uncorrected.txt"
OPTIONAL = (MODEL_RESULT, MODEL_TRACK, SIGNAL)
_TABLES = ("windows", "segments", "events")
PROVENANCE = ("version", "checkpoint", "options")


def output_names(task: Task) -> list[str]:
    """Of the files that every recording has, besides its track."""
    tables = (*_TABLES, *table_keys(task.measures))
    return [RESULT, PAGE, *(f"{name}.csv" for name in tables)]


def is_whole(folder: Path, task: Task) -> bool:
    """Whether they are all there."""
    return all((folder / name).is_file() for name in (*output_names(task), TRACK))


def saved_result(path: Path) -> Any:
    """What a file like result.json holds, without its `run`; or None if it is absent or damaged."""
    try:
        return {name: value for name, value in json.loads(path.read_bytes()).items() if name != "run"}
    except (ValueError, FileNotFoundError):
        return None


def saved_model_result(folder: Path) -> Any:
    """The same for the model's own result, whether or not it was corrected."""
    saved = saved_result(folder / MODEL_RESULT) or saved_result(folder / RESULT)
    return None if saved and "corrected" in saved else saved


@dataclass(frozen=True)
class Outputs:
    """What a folder is written from. `run` has the provenance, and any `timezone` and track's `basis`."""

    result: Result
    recording: Recording
    title: str
    run: Mapping[str, Any]
    with_sound: bool = False
    with_signal: bool = False

    def write(self, folder: Path, found: Result | None = None) -> None:
        """result.json goes last, so a folder that has it is whole.

        Args:
            found: The model's own result, if the folder's track has been edited. That track then stays.
        """
        task, result, provenance = task_of(self.result), self.result, {n: self.run[n] for n in PROVENANCE}
        page = recording_page(
            result, self.recording, self.title, provenance, self.run.get("timezone"), self.with_sound, found
        )
        if not found and has_edits(folder):
            raise ValueError(f"{folder / TRACK} was saved while its report was being made; run again")
        for name in (RESULT, *OPTIONAL):
            (folder / name).unlink(missing_ok=True)
        heading = "; ".join(" ".join(value.split()) for value in provenance.values())
        track = Track.of(marks_in(task.shown(found or result)), heading, self.run.get("basis", "-"))
        track.write(folder / (MODEL_TRACK if found else TRACK))
        if found:
            write_text(folder / MODEL_RESULT, json.dumps(found, allow_nan=False))
        write_text(folder / PAGE, page)
        if self.with_signal and (outline := outline_of(self.recording)):
            write_signal(folder / SIGNAL, outline)
        shown: Any = task.shown(result)
        clock = Clock.of(self.recording.start_time, self.run.get("timezone"))
        facts = {"corrected": True} | provenance if "corrected" in result else provenance
        for name, parts in (
            {name: shown[name] for name in _TABLES} | tables_in(shown, task.measures)
        ).items():
            rows = [
                {key: value for key, value in part.items() if not isinstance(value, list | dict)}
                | {f"score_{label}": score for label, score in part.get("scores", {}).items()}
                | ({"clock_time": clock.stamp(part["start"])} if clock.start else {})
                | facts
                for part in parts
            ]
            first = ("start", "end", "label")[: 3 if name in _TABLES else 2]
            write_csv(folder / f"{name}.csv", rows, first, PROVENANCE)
        write_text(folder / RESULT, json.dumps({**result, "run": self.run}, allow_nan=False))
