"""One recording's result beside its labels, as counts that add up over recordings."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chew_hub.checking.coding import Coding
from chew_hub.marks import cells_at, marks_in, runs_in, window_edges
from chew_hub.measures import RUNS, Row, labelled
from chew_hub.metrics.counts import Pairs
from chew_hub.metrics.events import NO_EVENT, EventCounts
from chew_hub.metrics.meals import MealCounts
from chew_hub.models.window_labels import window_labels
from chew_hub.recording import Recording
from chew_hub.result import BITE, CHEW, MEAL, MISSING, SWALLOW, Result, Stretch, stretch
from chew_hub.task import task_of

# A point stands for an event anywhere within this many seconds of it. Any other kind is as a chew.
POINT_REACH_S = {CHEW: 0.15, SWALLOW: 0.5, BITE: 1.0}


@dataclass(frozen=True)
class Comparison:
    """All of it is over the time that has both a signal and a coding.

    Args:
        coded, marked: As in a `Coding`.
        labelled, found: The measures, as the labels give them and as the model does.
        alone: As `windows`, where each was labelled by itself, if the pipeline labels whole runs.
        events: Those that are labelled, and those that are found, counted for the `coded` kinds.
        unmarked: How many were found of each other kind, if it has labelled events.
        texts: The transcript, and what was heard.
    """

    coded: frozenset[str]
    marked: frozenset[str]
    labelled: Row
    found: Row
    windows: Pairs
    alone: Pairs
    events: EventCounts
    unmarked: Counter[str]
    meals: MealCounts | None
    texts: tuple[str, str]
    new_labels: list[str]

    def in_study(self, marked: Collection[str]) -> "Comparison":
        """Where a study marks a kind of event, a recording with only other kinds has none of it."""
        kinds = Counter({kind: count for kind, count in self.unmarked.items() if kind in marked})
        false = EventCounts(+kinds, pairs=Counter({(NO_EVENT, kind): count for kind, count in kinds.items()}))
        return replace(self, coded=self.coded | {*kinds}, events=EventCounts.joined([self.events, false]))

    @property
    def errors(self) -> dict[str, int]:
        """How many there are of each kind."""
        events, meals = self.events, self.meals
        errors = {"wrong windows": sum(count for (a, b), count in self.windows.items() if a != b)}
        for label in sorted(events.wanted | events.found):
            errors[f"missed {label}s"] = events.wanted[label] - events.hits[label]
            errors[f"false {label}s"] = events.found[label] - events.hits[label]
        if meals:
            errors |= {"missed meals": meals.meals - len(meals.errors), "false meals": meals.false_segments}
        return {name: count for name, count in errors.items() if count}


def compare(
    pipe: Any,
    options: Mapping[str, Any],
    result: Result,
    recording: Recording,
    coding: Coding,
    text: str,
    tolerance_s: float | None,
) -> Comparison:
    """The labels become a result as a correction does, so that both sides' measures are made alike."""
    task, uncoded = task_of(result), [mark for mark in coding.marks if mark.label == MISSING]
    analysis, truth = pipe.analysis(**options), pipe.correct(result, recording, coding.marks, **options)
    found = pipe.correct(result, recording, [*marks_in(result), *uncoded], **options) if uncoded else result
    windows, alone = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    if result["windows"] and RUNS in coding.coded:
        config, extractor = analysis.config, pipe.feature_extractor
        labels = window_labels(replace(recording, intervals=tuple(coding.marks)), extractor, None)
        # Across a long gap, the result has fewer windows than the grid.
        at = cells_at(
            np.array(window_edges(result)), extractor.grid(recording).starts + extractor.window_s / 2
        )
        own: list[Any] = result["windows"]
        for pairs, key in ((windows, "label"), (alone, "own_label")):
            if key in own[0]:
                pairs.update(
                    zip(*config.comparable(labels, np.array([w[key] for w in own])[at]), strict=True)
                )
    meals, marked = None, [stretch(*mark) for mark in coding.marks if mark.label == MEAL]
    is_inferred = RUNS in coding.coded and not analysis.vocabulary.has_meals
    if (segments := task.meals(found)) is not None and (MEAL in coding.coded or is_inferred):
        meals = MealCounts.of(_seen(segments, truth), _seen(marked or task.meals(truth) or (), truth))
    withheld = {column: None for column, value in task.row(result).items() if value is None}
    wanted = [_widened(event, tolerance_s) for event in truth["events"] if event["label"] in coding.coded]
    unmarked = Counter(
        {kind: 0 for kind in analysis.vocabulary.events if wanted and kind not in coding.coded}
    )
    unmarked.update(event["label"] for event in found["events"] if event["label"] in unmarked)
    return Comparison(
        coding.coded,
        coding.marked,
        task.row(truth),
        task.row(found) | withheld,
        windows,
        alone,
        EventCounts.of([e for e in found["events"] if e["label"] in coding.coded], wanted),
        unmarked,
        meals,
        (text, result.get("text", "")),
        analysis.vocabulary.new_in(coding.marks),
    )


def _widened(event: Stretch, tolerance_s: float | None) -> Stretch:
    if tolerance_s is None:
        tolerance_s = POINT_REACH_S.get(event["label"], POINT_REACH_S[CHEW]) * (
            event["start"] == event["end"]
        )
    return stretch(event["start"] - tolerance_s, event["end"] + tolerance_s, event["label"])


def _seen(meals: Iterable[Mapping[str, Any]], truth: Result) -> list[tuple[float, float]]:
    """Those that are not mostly in time without a signal or a coding."""
    gaps = np.array([(run["start"], run["end"]) for run in labelled(runs_in(truth), MISSING)]).reshape(-1, 2)
    spans = ((meal["start"], meal["end"]) for meal in meals)
    return [(start, end) for start, end in spans if np.diff(gaps.clip(start, end)).sum() < (end - start) / 2]
