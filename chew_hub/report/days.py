"""Sharing a recording's measures between the dates that it touches."""

from chew_hub.measures import SECONDS, Measure, Row
from chew_hub.report.clock import Clock
from chew_hub.result import Result, middle, rounded
from chew_hub.task import task_of


def _share(measure: Measure, column: str, whole: float, result: Result, start: float, end: float) -> float:
    assert measure.found_in
    parts = measure.found_in(result)
    if measure.is_by_label:
        parts = [part for part in parts if measure.columns[0].format(part["label"]) == column]
    if measure.unit != SECONDS:
        return sum(start <= middle(part) < end for part in parts)
    inside = sum(max(0, min(end, part["end"]) - max(start, part["start"])) for part in parts)
    return rounded(whole * inside / sum(part["end"] - part["start"] for part in parts))


def by_day(result: Result, clock: Clock) -> dict[str, Row]:
    """The row of each date. A recording that runs past midnight is shared out by where things happened."""
    task = task_of(result)
    whole, days = task.row(result := task.shown(result)), clock.days(result["summary"]["duration_s"])
    if len(days) == 1:
        return {days[0][0]: task.pooled([whole])}
    rows: dict[str, Row] = {}
    for day, start, end in days:
        row = rows[day] = {}
        for measure in sorted(task.measures, key=lambda measure: not measure.found_in):
            for column in measure.columns_in([whole]):
                if measure.found_in:
                    row[column] = whole[column] and _share(measure, column, whole[column], result, start, end)
                elif pool := measure.of_day or measure.pool:
                    row |= {column: None} if whole[column] is None else pool([row], column)
    return rows
