"""Self-contained HTML pages. Every value is escaped, and only the plots' own SVG is not."""

import os
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any

import jinja2

from chew_hub.recording import Recording
from chew_hub.report import plots
from chew_hub.report.clock import Clock
from chew_hub.report.measures import flat_summary, task_of
from chew_hub.report.wording import MEASURE_NAMES, answer, counted, shown
from chew_hub.result import Result
from chew_hub.writing import write_text

_PARAGRAPH_S = 30


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("chew_hub.report"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.globals |= {"shown": shown, "counted": counted, "names": MEASURE_NAMES}
    return environment


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


def _transcript(result: Result, clock: Clock) -> list[tuple[str, list[tuple[str, str]]]]:
    """Paragraphs of (label, text), with each run of chews or swallows as one."""
    paragraphs = []
    for _, events in groupby(result["events"], lambda event: event["start"] // _PARAGRAPH_S):
        own, pieces = list(events), []
        for label, run in groupby(own, lambda event: event["label"]):
            texts = [event.get("text", "") for event in run]
            pieces.append((label, " ".join(texts) if label == "word" else counted(len(texts), label)))
        paragraphs.append((clock.show(own[0]["start"]), pieces))
    return paragraphs


def recording_page(
    result: Result, recording: Recording | None, title: str, run: Mapping[str, str], timezone: str | None
) -> str:
    task, summary, when = task_of(result), result["summary"], (result, recording, timezone)
    clock = Clock.of(recording.start_time if recording else None, timezone)
    figures = {"Timeline": plots.plot_timeline(*when)}
    if summary.get("left_share") is not None:
        figures["Chewing side"] = plots.plot_sides(result)
    if task == "speech-eating" and result["events"]:
        figures[
            "The first words, chews and swallows" if "text" in result else "The first chews and swallows"
        ] = plots.plot_transcript(*when)
    elif summary.get("chew_count"):
        figures["Chewing rate"] = plots.plot_chewing_rate(*when)
    if summary.get("foods"):
        figures["Foods through the day"] = plots.plot_foods(*when)
    flat = flat_summary(result)
    return render(
        "recording.html",
        title=title,
        answer=answer(result),
        model=result["model"],
        began=clock.start and f"{clock.start:{'%Y-%m-%d ' * clock.has_date}%H:%M:%S %Z}".strip(),
        has_gaps=summary["missing_s"] > 0,
        figures=figures,
        measures={name: flat[name] for name in MEASURE_NAMES if flat.get(name) is not None},
        transcript=_transcript(result, clock) if task == "speech-eating" else [],
        is_transcribed="text" in result,
        notes=summary["notes"],
        run=run,
    )


def write_report(
    result: Result,
    path: str | os.PathLike[str],
    recording: Recording | None = None,
    title: str = "Recording",
    timezone: str | None = None,
) -> None:
    """One result as a page. `recording`, from `chew_hub.read`, adds the signal and the clock."""
    run = {"version": version("chew-hub"), "checkpoint": result["model"]["name"], "options": ""}
    write_text(Path(path), recording_page(result, recording, title, run, timezone))
