"""Many recordings' tables, and their index page."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from chew_hub.report.files import PAGE, PROVENANCE
from chew_hub.report.measures import Row, combined
from chew_hub.report.pages import render
from chew_hub.report.plots import plot_trend
from chew_hub.writing import write_csv, write_text

INDEX = "index.html"
COHORT_FILES = (INDEX, "recordings.csv", "people.csv", "days.csv", "failures.csv")
_BRIEF = (
    "duration_s",
    "eating_s",
    "drinking_s",
    "chewing_s",
    "chew_count",
    "chewing_rate_hz",
    "left_share",
    "preference",
    "swallow_count",
    "speech_s",
)


@dataclass(frozen=True)
class Analysed:
    """What the cohort keeps of one recording. `error` says why it has no `summary`."""

    name: str
    subject: str | None
    folder: str = ""
    facts: Row = field(default_factory=dict)
    summary: Row = field(default_factory=dict)
    days: Mapping[str, Row] = field(default_factory=dict)
    error: str = ""


def _person(subject: str, recordings: Sequence[Analysed]) -> Row:
    summaries = [recording.summary for recording in recordings]
    row = {
        "subject": subject,
        "recordings": len(recordings),
        "calibrated": all(recording.facts["calibrated"] for recording in recordings),
        **combined(summaries),
    }
    if "left_share" in row:
        preferences = Counter(summary["preference"] for summary in summaries)
        row |= {f"recordings_preferring_{side}": preferences[side] for side in ("left", "right", "none")}
    return row


def _days(subject: str, recordings: Sequence[Analysed]) -> list[Row]:
    by_date = defaultdict(list)
    for recording in recordings:
        for day, totals in recording.days.items():
            by_date[day].append(totals)
    return [{"subject": subject, "date": day, **combined(by_date[day])} for day in sorted(by_date) if day]


def write_cohort(
    folder: Path, task: str, recordings: Sequence[Analysed], run: Mapping[str, str], trained_on: str
) -> None:
    done, failed = (
        [recording for recording in recordings if bool(recording.error) == fails] for fails in (False, True)
    )
    people = defaultdict(list)
    for recording in done:
        if recording.subject:
            people[recording.subject].append(recording)
    days = {subject: _days(subject, own) for subject, own in people.items()}
    tables: dict[str, list[Row]] = {
        "recordings": [
            {"recording": r.name, "subject": r.subject, **r.facts, **r.summary, "folder": r.folder}
            for r in done
        ],
        "people": [_person(subject, own) for subject, own in people.items()],
        "days": [day for own in days.values() for day in own],
        "failures": [{"recording": r.name, "subject": r.subject, "cause": r.error} for r in failed],
    }
    for name, rows in tables.items():
        foods = {key: 0.0 for row in rows for key in row if key.startswith("food_")}
        filled = [
            row | {key: value for key, value in {**foods, **run}.items() if key not in row} for row in rows
        ]
        write_csv(
            folder / f"{name}.csv",
            filled,
            ("subject",) if name in ("people", "days") else ("recording", "subject"),
            PROVENANCE,
        )
    columns = [name for name in _BRIEF if any(r.summary.get(name) is not None for r in done)]
    page = render(
        INDEX,
        title=task,
        trained_on=trained_on,
        columns=columns,
        links={r.folder: f"{quote(r.folder, errors='surrogateescape')}/{PAGE}" for r in done},
        trends={subject: plot_trend(own) for subject, own in days.items() if len(own) > 1},
        run=run,
        **tables,
    )
    write_text(folder / INDEX, page)
