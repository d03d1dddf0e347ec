"""The tables of all that a results folder holds, and their index page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from chew_hub.cohort.groups import Groups, fair_column
from chew_hub.cohort.records import Record
from chew_hub.cohort.results import LEDGER, MIXED, ResultsFolder
from chew_hub.measures import TEXT, Row, table_keys, tables_in
from chew_hub.readers.studies.entry import Entry
from chew_hub.readers.studies.metadata import column_name
from chew_hub.readers.studies.people import with_people
from chew_hub.report.files import PAGE, PROVENANCE
from chew_hub.report.pages import INDEX, render
from chew_hub.report.plots import plot_trend
from chew_hub.report.study_plots import plot_groups
from chew_hub.task import Task
from chew_hub.writing import REMOVED, atomically, claimed_names, write_csv, write_text

OTHER_FILES = "other_files.csv"
GROUP_FILES = ("groups.csv", "group_people.csv", "groups.png")
_TABLES = ("recordings", "people", "days", "failures")
_FACTS = ("recording", "recordings", "start_time", "calibrated", "corrected", "trained_on", "folder", "cause")


def _table_names(task: Task) -> list[str]:
    return [*_TABLES, *table_keys(task.measures)]


def cohort_files(task: Task, is_grouped: bool) -> list[str]:
    """The names of what a run writes, besides the recordings' folders."""
    tables = [f"{name}.csv" for name in _table_names(task)]
    return [INDEX, *tables, OTHER_FILES, LEDGER, REMOVED, *GROUP_FILES * is_grouped]


def _own_name(task: Task, name: str) -> str:
    """A user's column must not be taken for one of ours, such as their own count of chews."""
    is_ours = name in (*_FACTS, *PROVENANCE, "start", "end", "measure", "people")
    return f"metadata_{name}" if is_ours or any(m.columns_in([{name: 0}]) for m in task.measures) else name


def _own_columns(task: Task, entry: Entry) -> Row:
    return {_own_name(task, name): value for name, value in entry.own_columns.items()}


def group_columns(task: Task, headings: Sequence[str], entries: Sequence[Entry]) -> list[str]:
    """What the tables call the columns to group by. Raises ValueError for one that no entry has."""
    known = ["date", *dict.fromkeys(name for entry in entries for name in entry.own_columns)]
    for heading in headings:
        if column_name(heading) not in known and not any(entry.fault for entry in entries):
            raise ValueError(
                f"cannot group by {heading!r}: metadata.csv has no such column; try {', '.join(known)}"
            )
    if headings and not any(entry.person or entry.fault for entry in with_people(entries)):
        raise ValueError("groups are of people, so metadata.csv needs a subject column")
    return [_own_name(task, name) for name in dict.fromkeys(map(column_name, headings))]


def _shared(rows: Sequence[Row], names: Iterable[str]) -> Row:
    """Each column's one value, or its several joined."""
    values = {name: dict.fromkeys(row[name] for row in rows if row.get(name)) for name in names}
    return {name: "; ".join(own) or None for name, own in values.items()}


def _row(task: Task, record: Record, is_name_shared: bool) -> Row:
    entry, result, run = record.entry, record.result, record.run
    assert result
    return {
        "recording": f"{entry.folder.resolve().name}/" * is_name_shared + entry.name,
        "subject": entry.person or None,
        **_own_columns(task, entry),
        "date": min(run["days"]),
        "start_time": run["start_time"],
        "calibrated": result["model"]["calibrated"],
        "corrected": "corrected" in result,
        "trained_on": result["model"]["trained_on"],
        **{name: run[name] for name in PROVENANCE},
        **task.row(task.shown(result)),
        "folder": record.folder.name,
    }


def _tables(task: Task, records: Sequence[Record]) -> dict[str, list[Row]]:
    tables: dict[str, list[Row]] = {name: [] for name in _table_names(task)}
    own = [*dict.fromkeys(name for record in records for name in _own_columns(task, record.entry))]
    names, rows_of = Counter(record.entry.name for record in records), defaultdict(list)
    days_of = defaultdict[str, dict[str, list[Row]]](dict)
    for record in records:
        assert record.result
        row = dict.fromkeys(["recording", "subject", *own]) | _row(task, record, names[record.entry.name] > 1)
        tables["recordings"].append(row)
        facts = {key: row[key] for key in ("recording", "subject", *own, "corrected", *PROVENANCE)}
        for name, parts in tables_in(record.result, task.measures).items():
            tables[name] += [facts | part for part in parts]
        if row["subject"]:
            rows_of[row["subject"]].append(row)
            for day, totals in record.run["days"].items():
                days_of[row["subject"]].setdefault(day, []).append(facts | totals)
    # A label that a recording lacks took none of its time.
    blank = {c: 0.0 for m in task.measures if m.is_by_label for c in m.columns_in(tables["recordings"])}

    def pooled(rows: Sequence[Row], **facts: object) -> Row:
        corrected = {"corrected": any(row["corrected"] for row in rows)}
        return _shared(rows, ["subject", *own, *PROVENANCE]) | facts | corrected | task.pooled(rows)

    for subject, rows in rows_of.items():
        tables["people"].append(
            pooled(rows, recordings=len(rows), calibrated=all(r["calibrated"] for r in rows))
        )
        tables["days"] += [pooled(days_of[subject][day], date=day) for day in sorted(days_of[subject]) if day]
    for row in (*tables["recordings"], *tables["people"], *tables["days"]):
        row |= blank | row
    return tables


def write_cohort(results: ResultsFolder, run: Row, group_by: Sequence[str]) -> None:
    """Writes `cohort_files`. `run` is the provenance of the rows that have none of their own."""
    task, out, records = results.task, results.out, [record for record in results.records if record.result]
    tables = _tables(task, records)
    tables["failures"] = [
        {"recording": entry.name, "subject": entry.person or None, "cause": cause} | run
        for entry, cause in results.failures
    ]
    recordings, days = tables["recordings"], defaultdict(list)
    for day in tables["days"]:
        days[day["subject"]].append(day)
    columns = [
        m for m in task.measures if m.is_headline and any(r.get(m.key) is not None for r in recordings)
    ]
    groups = Groups.of(task, recordings, group_by) if group_by else None
    compared = {fair_column(m): m for m in columns if m in task.own_measures and m.unit != TEXT}
    figure = (
        groups and groups.people and plot_groups([*map(groups.name, groups.people)], groups.people, compared)
    )
    named = defaultdict(list)
    for record, row in zip(records, recordings, strict=True):
        named[record.content or record.folder].append(row["recording"])
    other_files = [{"file": entry.file, "reason": reason} for entry, reason in results.others]
    page = render(
        INDEX,
        title=task.name,
        trained_on=_shared(recordings, ["trained_on"])["trained_on"],
        mixed=results.is_mixed and MIXED,
        copies=[names for names in named.values() if len(names) > 1],
        columns=columns,
        links={r["folder"]: f"{quote(r['folder'], errors='surrogateescape')}/{PAGE}" for r in recordings},
        trends={subject: plot_trend(own) for subject, own in days.items() if len(own) > 1},
        groups=groups,
        compared=compared,
        groups_figure=figure,
        held=[record for record in records if record.run["edits_held"]],
        kept=[record.folder.relative_to(out).as_posix() for record in results.records if not record.result],
        run=run | {name: "several; see recordings.csv" for name in PROVENANCE[1:] if results.is_mixed},
        other_files=other_files,
        **tables,
    )
    for name, rows in tables.items():
        first = ("subject",) if name in ("people", "days") else ("recording", "subject")
        write_csv(out / f"{name}.csv", rows, first, PROVENANCE)
    write_csv(out / OTHER_FILES, other_files, ("file", "reason"))
    for name in claimed_names(out) & {*GROUP_FILES}:
        (out / name).unlink(missing_ok=True)
    if groups and figure:
        shared = _shared(recordings, PROVENANCE)
        for name, rows in zip(GROUP_FILES, (groups.figures, groups.people), strict=False):
            write_csv(out / name, [row | shared for row in rows])
        with atomically(out / GROUP_FILES[-1]) as partial:
            figure.savefig(partial, format="png", dpi=200)
    write_text(out / INDEX, page)
