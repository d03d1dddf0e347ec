"""One recording's folder of outputs."""

import json
from collections.abc import Mapping
from operator import itemgetter
from pathlib import Path
from typing import Any

from chew_hub.measures import labelled, runs_in, tables_in
from chew_hub.recording import Recording
from chew_hub.report.clock import Clock
from chew_hub.report.pages import recording_page
from chew_hub.result import MEAL, Result, stretch
from chew_hub.task import task_of
from chew_hub.writing import write_csv, write_text

RESULT, PAGE, LABELS = "result.json", "report.html", "labels.txt"
_TABLES = ("windows", "segments", "events")
PROVENANCE = ("version", "checkpoint", "options")


def label_track(result: Result, run: Mapping[str, str]) -> str:
    """For Audacity's File > Import > Labels."""
    meals = labelled(result["segments"], MEAL)
    opening = stretch(0, 0, "# chew_hub {version}; {checkpoint}; {options}".format(**run))
    marks: list[Any] = sorted([opening, *runs_in(result), *meals, *result["events"]], key=itemgetter("start"))
    return "".join(
        f"{mark['start']:.6f}\t{mark['end']:.6f}\t{' '.join((mark.get('text') or mark['label']).split())}\n"
        for mark in marks
    )


def write_outputs(
    folder: Path,
    result: Result,
    recording: Recording,
    title: str,
    run: Mapping[str, Any],
    timezone: str | None = None,
) -> None:
    """result.json goes last, so a folder that has it is whole. It holds the result, and `run`."""
    provenance, clock = {name: run[name] for name in PROVENANCE}, Clock.of(recording.start_time, timezone)
    shown: Any = task_of(result).shown(result)
    page = recording_page(result, recording, title, provenance, timezone)
    (folder / RESULT).unlink(missing_ok=True)
    write_text(folder / PAGE, page)
    write_text(folder / LABELS, label_track(shown, provenance))
    tables = {name: shown[name] for name in _TABLES} | tables_in(shown, task_of(result).measures)
    for name, parts in tables.items():
        rows = [
            {key: value for key, value in part.items() if not isinstance(value, list | dict)}
            | {f"score_{label}": score for label, score in part.get("scores", {}).items()}
            | ({"clock_time": clock.stamp(part["start"])} if clock.start else {})
            | provenance
            for part in parts
        ]
        write_csv(
            folder / f"{name}.csv", rows, ("start", "end", "label")[: 3 if name in _TABLES else 2], PROVENANCE
        )
    write_text(folder / RESULT, json.dumps({**result, "run": run}, allow_nan=False))


def finished_result(folder: Path, key: str) -> Any:
    """What an earlier run with this key wrote, if all of it is still there."""
    if not all(
        (folder / name).is_file() for name in (RESULT, PAGE, LABELS, *(f"{table}.csv" for table in _TABLES))
    ):
        return None
    try:
        saved = json.loads((folder / RESULT).read_bytes())
    except ValueError:
        return None
    return saved if saved.get("run", {}).get("key") == key else None
