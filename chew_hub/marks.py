"""A result as labelled intervals, the form in which people check and correct it."""

from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

import numpy as np

from chew_hub.recording import Interval
from chew_hub.result import (
    BITE,
    CHEW,
    CHEW_PLACES,
    CHEWING,
    MEAL,
    MISSING,
    OTHER,
    SPEECH,
    SWALLOW,
    WORD,
    Result,
    Stretch,
    stretch,
)

# In front of a word's text, which could otherwise pass for a label.
WORD_MARK = "word: "
LONGEST_CHEW_S = 3.0


def window_edges(result: Result) -> list[float]:
    """Window i stands for `edges[i]` to `edges[i + 1]`: the hop at its middle."""
    inner = [(window["end"] + later["start"]) / 2 for window, later in pairwise(result["windows"])]
    return [0.0, *inner, result["summary"]["duration_s"]]


def runs_of(edges: Sequence[float] | np.ndarray, labels: Iterable[str]) -> list[Stretch]:
    """The runs of each label but `other`, where label i lasts from `edges[i]` to `edges[i + 1]`."""
    found, reached = [], 0
    for label, own in groupby(labels):
        first, reached = reached, reached + len(list(own))
        if label != OTHER:
            found.append(stretch(edges[first], edges[reached], label))
    return found


def runs_in(result: Result) -> list[Stretch]:
    """The runs of each label but `other`: as corrected, or of the windows, or else the segments."""
    if "corrected" in result:
        return result["corrected"]["runs"]
    if not result["windows"]:
        return list(result["segments"])
    return runs_of(window_edges(result), (window["label"] for window in result["windows"]))


def as_mark(part: Stretch) -> Interval:
    """A run, a segment or an event."""
    text = " ".join(str(part.get("text") or part["label"]).split())
    return Interval(part["start"], part["end"], WORD_MARK * (part["label"] == WORD) + text)


def marks_in(result: Result) -> list[Interval]:
    """Its runs, meals and events, in order of time."""
    meals = [part for part in result["segments"] if part["label"] == MEAL]
    return sorted(map(as_mark, [*runs_in(result), *meals, *result["events"]]), key=lambda mark: mark.start)


def is_word(mark: Interval) -> bool:
    """Whether its label is a word of a transcript."""
    return mark.label.startswith(WORD_MARK)


def is_chew(mark: Interval) -> bool:
    """A single chew. A study may also call a long stretch `chew`."""
    return mark.label == CHEW and mark.end - mark.start <= LONGEST_CHEW_S


def without_words(result: Result) -> Result:
    """As if it had not been transcribed."""
    kept = result.copy()
    kept.pop("text", None)
    kept["events"] = [event for event in result["events"] if event["label"] != WORD]
    return kept


def painted(
    marks: Iterable[Interval], duration_s: float, cuts: Iterable[float] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """Edges in seconds, with `cuts` among them, and the one label between each two: "" under no mark.

    Where marks overlap, `missing` wins, a side wins over plain `chewing`, and else the shorter does.
    """
    ordered = sorted(marks, key=lambda mark: (mark.label == MISSING, mark.start - mark.end))
    bounds = np.array([mark[:2] for mark in ordered], float).reshape(-1, 2).clip(0, duration_s).round(4)
    edges = np.unique(np.concatenate([[0, duration_s], bounds.ravel(), [*cuts]]).round(4))
    labels = np.full(len(edges) - 1, "", object)
    sides = labels.copy()
    for (first, last), mark in zip(np.searchsorted(edges, bounds).tolist(), ordered, strict=True):
        labels[first:last] = mark.label
        if mark.label in CHEW_PLACES:
            sides[first:last] = mark.label
    return edges, np.where((labels == CHEWING) & (sides != ""), sides, labels)


def labelled_runs(marks: Iterable[Interval], duration_s: float) -> list[Stretch]:
    """The runs of each label but `other` that `painted` leaves."""
    return [run for run in runs_of(*painted(marks, duration_s)) if run["label"]]


def cells_at(edges: np.ndarray, times: Sequence[float] | np.ndarray) -> np.ndarray:
    """For each time, the number of the edge at or before it; but never the last edge."""
    return (np.searchsorted(edges, times, "right") - 1).clip(0, len(edges) - 2)


def _is_run(mark: Interval) -> bool:
    return mark.start < mark.end and mark.label not in (MEAL, BITE, SWALLOW) and not is_chew(mark)


def blanks(marks: Iterable[Interval], duration_s: float, label: str) -> list[Interval]:
    """The stretches under no run, as marks of `label`. Meals and events are no runs."""
    runs = runs_of(*painted(filter(_is_run, marks), duration_s))
    return [Interval(run["start"], run["end"], label) for run in runs if not run["label"]]


def spelt_out(marks: Sequence[Interval], duration_s: float) -> list[Interval]:
    """A track's marks as any label file would have them: with `other`, and with no overlap but by talk."""
    runs = [*filter(_is_run, marks)]
    talk = labelled_runs((run for run in runs if run.label in (SPEECH, OTHER, MISSING)), duration_s)
    kept = labelled_runs((run for run in runs if run.label != SPEECH), duration_s)
    flat = [*map(as_mark, kept), *(as_mark(run) for run in talk if run["label"] == SPEECH)]
    return [*flat, *blanks(flat, duration_s, OTHER), *(mark for mark in marks if not _is_run(mark))]
