"""Each group's figures, with the person as the unit."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chew_hub.measures import TEXT, Measure, Row, summed
from chew_hub.metrics.agreement import margin_of_mean
from chew_hub.result import ratio, rounded
from chew_hub.task import Task

BLANK, PER_RECORDING = "(blank)", "{}_per_recording"


@dataclass(frozen=True)
class Groups:
    """`people` has a row for each person in each group, whose recordings there are pooled first.

    `figures` has a row for each group and measure. Both begin with the columns `by`.
    """

    by: Sequence[str]
    people: list[Row]
    figures: list[Row]

    @classmethod
    def of(cls, task: Task, recordings: Sequence[Row], by: Sequence[str]) -> "Groups":
        """A recording without a person is left out. Letter case does not part two groups."""
        spelt: dict[Any, str] = {}
        members = defaultdict[tuple[str, ...], dict[str, list[Row]]](dict)
        for row in (row for row in recordings if row["subject"]):
            cells = (str(row.get(name) or BLANK) for name in by)
            group = tuple(spelt.setdefault(_meaning(value), value) for value in cells)
            members[group].setdefault(row["subject"], []).append(row)
        measures = [measure for measure in task.measures if measure.pool and measure.unit != TEXT]
        columns = {column: measure for measure in measures for column in measure.columns_in(recordings)}
        people, figures = [], []
        for group, rows_of in sorted(members.items(), key=lambda pair: [*map(_meaning, pair[0])]):
            name = dict(zip(by, group, strict=True))
            own = [name | {"subject": who} | _person(task, rows, columns) for who, rows in rows_of.items()]
            corrected = [any(row["corrected"] for row in rows) for rows in rows_of.values()]
            people += [row | {"corrected": mark} for row, mark in zip(own, corrected, strict=True)]
            for column in (key for key in own[0] if key not in (*by, "subject")):
                if values := [float(row[column]) for row in own if row[column] is not None]:
                    figures.append(
                        name | {"measure": column} | _figures(values) | {"corrected": any(corrected)}
                    )
        return cls(by, people, figures)

    def name(self, row: Row) -> str:
        """Of the group that a row of either table is in."""
        return ", ".join(row[column] for column in self.by)

    def by_name(self) -> dict[str, dict[str, Row]]:
        """Each group's figures, by measure."""
        groups = defaultdict[str, dict[str, Row]](dict)
        for row in self.figures:
            groups[self.name(row)][row["measure"]] = row
        return groups


def _meaning(cell: str) -> tuple[float, str]:
    """What groups are told apart and sorted by: 70 is 70.0, and comes before 100."""
    return (float(cell), "") if re.fullmatch(r"-?\d+(\.\d+)?", cell) else (np.inf, cell.casefold())


def fair_column(measure: Measure) -> str:
    """The one to compare people by. A total grows with their recordings, so it is taken for each."""
    return PER_RECORDING.format(measure.key) if measure.pool is summed else measure.key


def _person(task: Task, rows: Sequence[Row], columns: dict[str, Measure]) -> Row:
    pooled = task.pooled(rows)
    totals = {column: pooled.get(column) for column in columns}
    means = {
        PER_RECORDING.format(column): ratio(totals[column], sum(row.get(column) is not None for row in rows))
        for column, measure in columns.items()
        if measure.pool is summed
    }
    return {"recordings": len(rows), **totals, **means}


def _figures(values: Sequence[float]) -> Row:
    mean, spread = float(np.mean(values)), dict[str, Any].fromkeys(("sd", "mean_low", "mean_high"))
    if len(values) > 1:
        margin = margin_of_mean(values)
        spread = dict(
            zip(
                spread,
                map(rounded, (float(np.std(values, ddof=1)), mean - margin, mean + margin)),
                strict=True,
            )
        )
    quartiles = zip(("median", "q1", "q3"), map(rounded, np.quantile(values, [0.5, 0.25, 0.75])), strict=True)
    return {"people": len(values), "mean": rounded(mean), **spread, **dict(quartiles)}
