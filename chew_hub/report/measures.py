"""What reports read off a result: its task, its stretches, and totals that add up over days and people."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby, pairwise
from typing import Any

from chew_hub.models.configuration import CHEWING, MISSING, OTHER
from chew_hub.models.speech import SPEECH, SWALLOW
from chew_hub.report.clock import Clock
from chew_hub.result import Result, ratio, rounded, stretch
from chew_hub.sensors.devices import SIDES

_TELLING_KEYS = {
    "left_share": "chewing-side",
    "swallow_count": "speech-eating",
    "foods": "chinese-cuisine",
    "eating_s": "oco-chewing",
}
_TOTALS = (
    "duration_s",
    "missing_s",
    "chewing_s",
    "chew_count",
    "left_s",
    "right_s",
    "eating_s",
    "drinking_s",
    "swallow_count",
    "speech_s",
)
Row = dict[str, Any]


def task_of(result: Result) -> str:
    return next(task for key, task in _TELLING_KEYS.items() if key in result["summary"])


def shown_label(result: Result, label: str) -> str:
    """No side is shown where the side measures are withheld."""
    return CHEWING if label in SIDES and result["summary"].get("sides_withheld") else label


def stretches(result: Result) -> list[Result]:
    """The runs of each label but `other`, where each window stands for the hop at its middle."""
    windows = result["windows"]
    if not windows:
        return result["segments"]
    inner = [(window["end"] + later["start"]) / 2 for window, later in pairwise(windows)]
    edges, found, reached = [0.0, *inner, result["summary"]["duration_s"]], [], 0
    for label, own in groupby(shown_label(result, window["label"]) for window in windows):
        first, reached = reached, reached + len(list(own))
        if label != OTHER:
            found.append(stretch(edges[first], edges[reached], label))
    return found


def flat_summary(result: Result) -> Row:
    """The summary as single cells."""
    row: Row = {}
    for name, value in result["summary"].items():
        if name == "left_share_interval":
            row["left_share_low"], row["left_share_high"] = value or (None, None)
        elif isinstance(value, Mapping):
            pattern = (
                "events_{}" if name == "event_counts" else "food_{}_s" if name == "foods" else "label_{}_s"
            )
            row |= {pattern.format(label): amount for label, amount in value.items()}
        else:
            row[name] = "; ".join(value) if isinstance(value, list) else value
    if row.get("sides_withheld"):
        row["left_s"] = row["right_s"] = None
    return row


def combined(rows: Sequence[Mapping[str, Any]]) -> Row:
    """The totals of several flat summaries, and the ratios of those totals."""
    names = [
        name
        for name in dict.fromkeys(name for row in rows for name in row)
        if name in _TOTALS or name.startswith(("food_", "label_", "events_"))
    ]
    total: Row = {}
    for name in names:
        known = [row[name] for row in rows if row.get(name) is not None]
        total[name] = round(sum(known), 4) if known else None
    if "chew_count" in total:
        # A speech-eating rate counts only the chews within bouts, so weigh the rates themselves.
        paced = sum((row.get("chewing_rate_hz") or 0) * row["chewing_s"] for row in rows)
        total["chewing_rate_hz"] = ratio(paced, total["chewing_s"])
    if "swallow_count" in total:
        total["chews_per_swallow"] = ratio(total["chew_count"], total["swallow_count"])
    if "left_s" in total:
        total["left_share"] = (
            None if total["left_s"] is None else ratio(total["left_s"], total["left_s"] + total["right_s"])
        )
    return total


def by_day(result: Result, clock: Clock) -> dict[str, Row]:
    """The totals of each date. A recording that runs past midnight is shared out by where things happened."""
    whole, runs, segments = flat_summary(result), stretches(result), result["segments"]
    days = clock.days(whole["duration_s"])
    if len(days) == 1:
        return {days[0][0]: combined([whole])}

    def labelled(parts: Iterable[Result], keeps: Callable[[str], bool]) -> list[Result]:
        return [part for part in parts if keeps(part["label"])]

    places = {
        "duration_s": [stretch(0, whole["duration_s"], "")],
        "chewing_s": labelled(runs, lambda label: label not in (MISSING, SPEECH)),
        "chew_count": labelled(result["events"], lambda label: label not in (SWALLOW, "word")),
        "swallow_count": labelled(result["events"], SWALLOW.__eq__),
        "eating_s": [part for part in segments if not part.get("is_drink")],
        "drinking_s": [part for part in segments if part.get("is_drink")],
        **{f"{label}_s": labelled(runs, label.__eq__) for label in (*SIDES, MISSING, SPEECH)},
        **{f"food_{food}_s": labelled(runs, food.__eq__) for food in result["summary"].get("foods", ())},
    }
    shared: dict[str, Row] = {}
    for day, start, end in days:
        row = shared[day] = {}
        for name in (name for name in places if name in whole):
            if name.endswith("_count") and whole[name] is not None:
                row[name] = sum(start <= (part["start"] + part["end"]) / 2 < end for part in places[name])
            else:
                inside = sum(
                    max(0, min(end, part["end"]) - max(start, part["start"])) for part in places[name]
                )
                lasting = sum(part["end"] - part["start"] for part in places[name])
                row[name] = whole[name] and rounded(whole[name] * inside / lasting)
        row["chewing_rate_hz"] = ratio(row.get("chew_count", 0), row.get("chewing_s", 0))
    return {day: combined([row]) for day, row in shared.items()}
