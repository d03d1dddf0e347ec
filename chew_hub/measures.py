"""What a summary's values mean, stated once for the tables, the pages and the glossary."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from chew_hub.marks import runs_in
from chew_hub.result import CHEW, CHEW_PLACES, MISSING, SPEECH, Result, Stretch, ratio, stretch

Row = dict[str, Any]
# From some recordings' rows and a measure's column, to that column and any others of their joint row.
Pool = Callable[[Sequence[Row], str], Row]
SECONDS, SHARE, TEXT, ROWS = "s", "0 to 1", "text", "rows"
# Among a measure's `needs`: stretches of the task's own activity, under any of its labels.
RUNS = "runs"


def _total(rows: Sequence[Row], column: str) -> float | None:
    known = [row[column] for row in rows if row.get(column) is not None]
    return round(sum(known), 4) if known else None


def summed(rows: Sequence[Row], column: str) -> Row:
    """The pool of a measure that adds up. It is None where no recording has a value."""
    return {column: _total(rows, column)}


def _chews_a_second(rows: Sequence[Row], column: str) -> Row:
    """A rate counts only the chews within the chewing time, so those are found from it."""
    chews = sum(round((row[column] or 0) * row["chewing_s"]) for row in rows)
    return {column: ratio(chews, _total(rows, "chewing_s"))}


def ratio_of(numerator: str, *denominators: str) -> Pool:
    """The pool of a ratio: that of the other columns' totals."""
    return lambda rows, column: {
        column: ratio(_total(rows, numerator), sum(_total(rows, name) or 0 for name in denominators))
    }


@dataclass(frozen=True)
class Measure:
    """One key of a summary, or of a segment.

    Args:
        unit: SECONDS and SHARE are shown as a duration and a percentage. ROWS is a list of dicts with a
            `start` and an `end`: it has a table of its own, and in the others it is counted.
        definition: For the glossary, in Markdown.
        title: Its name on pages. Without one it is only in the tables.
        pool: How several recordings' values make one. Without it, people and days have no such column.
        found_in: The parts of a result that a total comes from, by which it is shared between days. For a
            value by label, those with that label count.
        of_day: How a ratio follows from the totals of part of a recording, if not by `pool`.
        columns: In tables, the columns of a list's items; or for a value by label, one pattern with `{}`.
        is_headline: Whether a cohort's page lists it and draws its trend.
        needs: The labels that a user must have marked for it to be checked against them, such as `chew`,
            `meal` or RUNS. With none, it is not checked.
    """

    key: str
    unit: str
    definition: str
    title: str = ""
    pool: Pool | None = None
    found_in: Callable[[Result], Sequence[Stretch]] | None = None
    columns: tuple[str, ...] = ()
    is_headline: bool = False
    of_day: Pool | None = None
    needs: tuple[str, ...] = ()

    @property
    def is_by_label(self) -> bool:
        return any("{}" in column for column in self.columns)

    def cells(self, value: Any) -> Row:
        """A summary's value as single cells."""
        if self.unit == ROWS:
            return {self.key: len(value)}
        if isinstance(value, Mapping):
            return {self.columns[0].format(label): amount for label, amount in value.items()}
        if self.columns:
            return dict(zip(self.columns, value or [None] * len(self.columns), strict=True))
        return {self.key: "; ".join(value) if isinstance(value, list) else value}

    def columns_in(self, rows: Sequence[Row]) -> list[str]:
        """Those of its columns that any of `rows` has."""
        names = dict.fromkeys(name for row in rows for name in row)
        if not self.is_by_label:
            return [name for name in self.columns or [self.key] if name in names]
        before, _, after = self.columns[0].partition("{}")
        return [name for name in names if name.startswith(before) and name.endswith(after)]

    def shown(self, value: Any) -> str:
        """A value in words, for a page."""
        if value is None or isinstance(value, str):
            return value or "\N{EN DASH}"
        if self.unit == SECONDS:
            return duration(value)
        return format(value, ".0%" if self.unit == SHARE else "," if isinstance(value, int) else ",.2f")


def table_keys(measures: Iterable[Measure]) -> list[str]:
    """Of the summary's values that are tables of their own."""
    return [measure.key for measure in measures if measure.unit == ROWS]


def tables_in(result: Result, measures: Iterable[Measure]) -> dict[str, list[Row]]:
    """Those values, by key."""
    return {key: result["summary"][key] for key in table_keys(measures)}


def duration(seconds: float) -> str:
    """Such as "3 min 20 s"."""
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return " ".join(filter(None, (f"{minutes} min" * bool(minutes), f"{rest} s" * bool(rest or not minutes))))


def counted(count: int, noun: str) -> str:
    """Such as "1,200 chews"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def labelled(parts: Iterable[Stretch], *labels: str) -> list[Stretch]:
    """Those of `parts` with one of `labels`."""
    return [part for part in parts if part["label"] in labels]


def time_under(label: str, definition: str, title: str, is_headline: bool = False) -> Measure:
    """The measure LABEL_s: the time in runs of one label."""
    return Measure(
        f"{label}_s",
        SECONDS,
        definition,
        title,
        summed,
        lambda r: labelled(runs_in(r), label),
        (),
        is_headline,
        needs=() if label == MISSING else (label,),
    )


def total(
    key: str, unit: str, definition: str, title: str, found_in: Callable[[Result], Any], *needs: str
) -> Measure:
    """A headline measure that adds up."""
    return Measure(key, unit, definition, title, summed, found_in, is_headline=True, needs=needs)


DURATION = total(
    "duration_s",
    SECONDS,
    "From the first sample to the last, gaps included.",
    "Recorded",
    lambda result: [stretch(0, result["summary"]["duration_s"], "")],
)
MISSING_TIME = time_under(MISSING, "Time without usable data.", "Missing")
NOTES = Measure("notes", TEXT, "What was lost or left out.")
CHEWING_TIME = total(
    "chewing_s",
    SECONDS,
    "Time chewing, in and out of meals.",
    "Chewing",
    lambda result: [run for run in runs_in(result) if run["label"] not in (MISSING, SPEECH)],
    RUNS,
)
CHEW_COUNT = total(
    "chew_count",
    "chews",
    "One for each cycle of the jaw.",
    "Chews",
    lambda result: labelled(result["events"], CHEW, *CHEW_PLACES),
    CHEW,
)
CHEWING_RATE = Measure(
    "chewing_rate_hz",
    "chews/s",
    "Chews in the chewing time, divided by it.",
    "Chews a second",
    _chews_a_second,
    is_headline=True,
    of_day=ratio_of("chew_count", "chewing_s"),
    needs=(CHEW, RUNS),
)
LABEL_TIMES = Measure(
    "label_s", SECONDS, "With labels of your own: the time under each.", "", summed, runs_in, ("label_{}_s",)
)
