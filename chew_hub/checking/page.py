"""The agreement page, its tables, and the reports of the worst recordings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from chew_hub.checking.comparison import POINT_REACH_S
from chew_hub.checking.jobs import NOTHING_TO_SCORE, CheckingJob
from chew_hub.checking.scores import PERSON, RECORDING, Check, scores_of
from chew_hub.cohort.jobs import Done
from chew_hub.cohort.keys import folder_name, free_name
from chew_hub.marks import blanks
from chew_hub.measures import SECONDS, SHARE, Measure, Row, duration
from chew_hub.report.pages import INDEX, recording_page, render
from chew_hub.report.study_plots import plot_bland_altman
from chew_hub.training.tables import TABLES, headline_scores, write_tables
from chew_hub.writing import write_csv, write_text

REPORTS = "worst"
FILES = (INDEX, *TABLES, "agreement.csv", "people.csv", "recordings.csv", REPORTS)


def _figure(value: float | None, measure: Measure | None = None, sign: str = "") -> str:
    """A score; or an amount of `measure`, which may be negative."""
    if value is None:
        return "\N{EN DASH}"
    if not measure:
        form = ".3f"
    elif measure.unit == SHARE:
        form = ".1%"
    else:
        form = ",.2f" if "/" in measure.unit else ",.1f"
    text = format(value, f"{sign}z{form}") + " s" * bool(measure and measure.unit == SECONDS)
    return text.replace("-", "\N{MINUS SIGN}")


def _pair_cells(pairs: Mapping[Measure, Mapping[Any, tuple[float, float]]], unit: Any) -> Row:
    return {
        f"{measure.key}_{side}": value
        for measure, own in pairs.items()
        for side, value in zip(("labelled", "found"), own.get(unit, (None, None)), strict=True)
    }


def _write_reports(
    worst: Sequence[Done], folder: Path, run: Mapping[str, str], with_sound: bool
) -> list[str]:
    """The link to each."""
    links, taken = [], set[str]()
    for outcome in worst:
        job = outcome.job
        assert isinstance(job, CheckingJob) and outcome.result
        name, recording = f"{free_name(folder_name(job.entry), taken)}.html", job.labelled()
        if job.entry.label:
            marks = blanks(recording.intervals, recording.duration_s, job.entry.label)
            recording = replace(recording, intervals=(*recording.intervals, *marks))
        write_text(
            folder / name, recording_page(outcome.result, recording, job.entry.name, run, None, with_sound)
        )
        links.append(f"{REPORTS}/{quote(name, errors='surrogateescape')}")
    return links


def write_check(
    out: Path, check: Check, done: Sequence[Done], worst: Sequence[Done], run: Mapping[str, str], **facts: Any
) -> None:
    """Writes FILES. `facts` are the `data` that was scored, and others that the page shows."""
    scores, pairs = check.scores, check.pairs
    for earlier in out.glob(f"{REPORTS}/*.html"):
        earlier.unlink()
    links = _write_reports(worst, out / REPORTS, run, facts["with_sound"])
    write_tables({run["checkpoint"]: scores}, out, {"data": facts["data"], **run})
    figures = [
        {"measure": key, "unit": unit, **own, **run}
        for unit, by_measure in scores["agreement"].items()
        for key, own in by_measure.items()
    ]
    write_csv(out / "agreement.csv", figures, ("measure", "unit"))
    people = [
        {"subject": person, "recordings": len(own), **_pair_cells(pairs[PERSON], person)}
        | headline_scores(scores["folds"][person])
        for person, own in check.people.items()
    ]
    recordings = [
        {"recording": name, "subject": person, **_pair_cells(pairs[RECORDING], (person, name))}
        | {"errors": sum(one.errors.values()), **headline_scores(scores_of([one]))}
        for person, own in check.people.items()
        for name, one in own.items()
    ]
    for name, rows in (("people", people), ("recordings", recordings)):
        write_csv(out / f"{name}.csv", [{**row, **run} for row in rows], last=tuple(run))
    scored = [outcome for outcome in done if outcome.made]
    units = [PERSON, RECORDING][: 1 + (len(recordings) > len(people))]
    plots = {
        unit: plot_bland_altman(
            [
                (m, np.array([*own.values()]), scores["agreement"][unit][m.key])
                for m, own in pairs[unit].items()
            ]
        )
        for unit in units
        if pairs[unit]
    }
    recorded_s, lost_s = (
        sum(one.made.labelled[key] for one in scored) for key in ("duration_s", "missing_s")
    )
    page = render(
        "agreement.html",
        title=f"{check.task.name}: agreement with your labels",
        figure=_figure,
        scores=scores,
        pooled=scores["pooled"],
        pairs=pairs,
        plots=plots,
        people=people,
        recordings=len(recordings),
        scored=duration(recorded_s - lost_s),
        lost=lost_s >= 1 and duration(lost_s),
        calibrated=len(
            {one.job.entry.person for one in scored if one.result and one.result["model"]["calibrated"]}
        ),
        from_tracks=sum(one.job.entry.has_track for one in scored),
        without_person=sum(not one.job.entry.person for one in scored),
        reach_s=POINT_REACH_S,
        worst=[
            (outcome.job.entry, link, outcome.made.errors) for outcome, link in zip(worst, links, strict=True)
        ],
        left_out=[
            (one.job.entry.name, one.error or f"has {NOTHING_TO_SCORE}") for one in done if not one.made
        ],
        run=run,
        **facts,
    )
    write_text(out / INDEX, page)
