"""Self-contained HTML pages. Every value is escaped, and only the plots' own SVG and scripts are not."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any

import jinja2

from chew_hub.marks import marks_in
from chew_hub.measures import Measure, counted, duration, tables_in
from chew_hub.recording import Recording
from chew_hub.report import plots
from chew_hub.report.clock import Clock
from chew_hub.report.close_up import MODEL, close_up, scripts
from chew_hub.report.signal import outline_of
from chew_hub.result import WORD, Result
from chew_hub.task import task_of
from chew_hub.writing import write_text

INDEX = "index.html"
_PARAGRAPH_S, _CLOSE_UP = 30, "<!-- close-up -->"


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("chew_hub.report"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.globals["counted"] = counted
    return environment


def render(template: str, **values: Any) -> str:
    """One of the templates, filled in."""
    return _templates().get_template(template).render(**values)


def _transcript(result: Result, clock: Clock) -> list[tuple[str, list[tuple[str, str]]]]:
    """Paragraphs of (label, text), with each run of chews or swallows as one."""
    paragraphs = []
    for _, events in groupby(result["events"], lambda event: event["start"] // _PARAGRAPH_S):
        own, pieces = list(events), []
        for label, run in groupby(own, lambda event: event["label"]):
            texts = [event.get("text", "") for event in run]
            pieces.append((label, " ".join(texts) if label == WORD else counted(len(texts), label)))
        paragraphs.append((clock.show(own[0]["start"]), pieces))
    return paragraphs


def _tables(result: Result, measures: Sequence[Measure], clock: Clock) -> dict[str, list[dict[str, str]]]:
    """By title, the summary's own tables, with their cells by heading."""
    known = {measure.key: measure for measure in measures}
    return {
        known[name].title: [
            {"From": clock.show(row["start"]), "To": clock.show(row["end"])}
            | {known[key].title: known[key].shown(value) for key, value in row.items() if key in known}
            for row in rows
        ]
        for name, rows in tables_in(result, measures).items()
        if rows
    }


def recording_page(
    result: Result,
    recording: Recording | None,
    title: str,
    run: Mapping[str, str],
    timezone: str | None,
    with_sound: bool = False,
    found: Result | None = None,
) -> str:
    """One result's report. `run` holds the version, the checkpoint and the options.

    `found` is the model's own result, where `result` is a correction of it.
    """
    task, summary = task_of(result), result["summary"]
    found = found and task.shown(found)
    result, clock = task.shown(result), Clock.of(recording.start_time if recording else None, timezone)
    timeline, row = plots.timeline_under(outline := outline_of(recording), result, clock), task.row(result)
    gaps = f"; {duration(summary['missing_s'])} of the recording is missing" * (summary["missing_s"] >= 1)
    has_signal, heading = summary["missing_s"] < summary["duration_s"], task.transcript_heading(result)
    page = render(
        "recording.html",
        scripts=scripts(),
        overview=timeline.subplotpars,
        correction=result.get("corrected"),
        uncorrected=found and task.answer(found),
        title=title,
        answer=f"{task.answer(result)}{gaps}." if has_signal else "The recording holds no usable signal.",
        model=result["model"],
        began=clock.start and f"{clock.start:{'%Y-%m-%d ' * clock.has_date}%H:%M:%S %Z}".strip(),
        has_gaps=summary["missing_s"] > 0,
        figures={"Timeline": timeline, **task.figures(result, recording, timezone)},
        measures={
            m.title: m.shown(row[m.key]) for m in task.measures if m.title and row.get(m.key) is not None
        },
        tables=_tables(result, task.measures, clock),
        transcript=heading and _transcript(result, clock),
        transcript_heading=heading,
        notes=dict.fromkeys([*summary["notes"], *(recording.notes if recording else ())]),
        run=run,
    )
    marks = {MODEL: marks_in(found or result)}
    if "corrected" in result:
        marks = (marks if found else {}) | {"corrected": marks_in(result)}
    if recording and recording.intervals:
        marks["yours"] = list(recording.intervals)
    data = close_up(
        marks, summary["duration_s"], outline, clock, with_sound, len(page.encode(errors="replace"))
    )
    mp3 = data["sound"] and data["sound"].pop("mp3")
    viewer = render("close_up.html", data=data, mp3=mp3, has_own=len(marks) > 1, scripts=scripts())
    return page.replace(_CLOSE_UP, viewer, 1)


def write_report(
    result: Result,
    path: str | os.PathLike[str],
    recording: Recording | None = None,
    title: str = "Recording",
    timezone: str | None = None,
    with_sound: bool = False,
) -> None:
    """One result as a page.

    Args:
        recording: From `chew_hub.read`. It adds the signal, the clock, and its `intervals` as your labels.
        with_sound: Whether the page holds its sound, and so any speech in it, to click and listen to.
    """
    run = {"version": version("chew-hub"), "checkpoint": result["model"]["name"], "options": ""}
    write_text(Path(path), recording_page(result, recording, title, run, timezone, with_sound))
