"""Many recordings' tables, and their index page."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from chew_hub.cohort.jobs import Done, Job, options_text
from chew_hub.cohort.keys import VERSION
from chew_hub.measures import ROWS, Row, tables_in
from chew_hub.report.files import PAGE, PROVENANCE
from chew_hub.report.pages import render
from chew_hub.report.plots import plot_trend
from chew_hub.task import TASKS, Task
from chew_hub.writing import write_csv, write_text

INDEX, OTHER_FILES = "index.html", "other_files.csv"
_TABLES = ("recordings", "people", "days", "failures")


def _table_names(task: Task) -> list[str]:
    return [*_TABLES, *(measure.key for measure in task.measures if measure.unit == ROWS)]


def cohort_files(task: Task) -> list[str]:
    """The names of what `write_cohort` writes."""
    return [INDEX, *(f"{name}.csv" for name in _table_names(task)), OTHER_FILES]


def _row(task: Task, outcome: Done) -> Row:
    entry, result, run = outcome.job.entry, outcome.result, outcome.run
    row = {"recording": entry.name, "subject": entry.cells.get("subject")}
    if not (result and outcome.folder):
        return row | {"cause": outcome.error}
    return row | {
        **{name: entry.cells[name] for name in ("label", "food", "condition") if name in entry.cells},
        "date": min(run["days"]),
        "start_time": run["start_time"],
        "calibrated": result["model"]["calibrated"],
        "trained_on": result["model"]["trained_on"],
        **{name: run[name] for name in PROVENANCE},
        **task.row(task.shown(result)),
        "folder": outcome.folder.name,
    }


def _tables(task: Task, done: Sequence[Done]) -> dict[str, list[Row]]:
    tables: dict[str, list[Row]] = {name: [] for name in _table_names(task)}
    rows_of, days_of = defaultdict(list), defaultdict[str, dict[str, list[Row]]](dict)
    for outcome in done:
        tables["failures" if outcome.error else "recordings"].append(row := _row(task, outcome))
        for name, own in tables_in(outcome.result, task.measures).items() if outcome.result else ():
            tables[name] += [{key: row[key] for key in ("recording", "subject")} | part for part in own]
        if row["subject"] and not outcome.error:
            rows_of[row["subject"]].append(row)
            for day, totals in outcome.run["days"].items():
                days_of[row["subject"]].setdefault(day, []).append(totals)
    for subject, rows in rows_of.items():
        facts = {"recordings": len(rows), "calibrated": all(row["calibrated"] for row in rows)}
        tables["people"].append({"subject": subject, **facts, **task.pooled(rows)})
        for day in filter(None, sorted(days_of[subject])):
            tables["days"].append({"subject": subject, "date": day, **task.pooled(days_of[subject][day])})
    return tables


def write_cohort(
    folder: Path, template: Job, done: Sequence[Done], cells: Mapping[str, Any], others: Mapping[Path, str]
) -> Path:
    """Writes `cohort_files`, and gives the page to open.

    `cells` are the input options of the whole run, and `others` say why each other file is not a recording.
    """
    base, task = template.checkpoint, TASKS[template.checkpoint.task]
    options = options_text(task.name, {**cells, **template.options, "timezone": template.timezone})
    run, tables = {"version": VERSION, "checkpoint": base.name, "options": options}, _tables(task, done)
    for name, rows in tables.items():
        # A label that a recording lacks took none of its time.
        blank = {column: 0.0 for m in task.measures if m.is_by_label for column in m.columns_in(rows)} | run
        filled = [row | {key: value for key, value in blank.items() if key not in row} for row in rows]
        first = ("subject",) if name in ("people", "days") else ("recording", "subject")
        write_csv(folder / f"{name}.csv", filled, first, PROVENANCE)
    other_files = [{"file": path.as_posix(), "reason": reason} for path, reason in others.items()]
    write_csv(folder / OTHER_FILES, other_files, ("file", "reason"))
    recordings, days = tables["recordings"], defaultdict(list)
    for day in tables["days"]:
        days[day["subject"]].append(day)
    page = render(
        INDEX,
        title=task.name,
        trained_on=base.pipe.model.config.trained_on,
        columns=[
            m for m in task.measures if m.is_headline and any(r.get(m.key) is not None for r in recordings)
        ],
        links={r["folder"]: f"{quote(r['folder'], errors='surrogateescape')}/{PAGE}" for r in recordings},
        trends={subject: plot_trend(own) for subject, own in days.items() if len(own) > 1},
        run=run,
        other_files=other_files,
        **tables,
    )
    write_text(folder / INDEX, page)
    return done[0].folder / PAGE if len(done) == 1 and done[0].folder else folder / INDEX
