"""Many recordings' comparisons as scores, by person and in all."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from chew_hub.checking.comparison import Comparison
from chew_hub.measures import Measure, Row
from chew_hub.metrics.agreement import agreement
from chew_hub.metrics.counts import Scores, error_rate, joined_scores, scores_alone, window_scores
from chew_hub.metrics.events import EventCounts, count_error
from chew_hub.result import MEAL
from chew_hub.task import Task
from chew_hub.training.tables import with_quartiles

PERSON, RECORDING = "person", "recording"


def scores_of(comparisons: Sequence[Comparison]) -> Scores:
    """Those of windows; by label, those of events and meals too; and `events` and `meals` in full."""
    windows = sum((own.windows for own in comparisons), Counter[tuple[str, str]]())
    alone = sum((own.alone for own in comparisons), Counter[tuple[str, str]]())
    counts = EventCounts.joined(own.events for own in comparisons)
    scores = joined_scores(window_scores(windows) if windows else {}, events := counts.scores())
    scores |= scores_alone(alone) if alone else {}
    scores |= {name: events[name] for name in ("any_label_f1", "timing_error_s")}
    scores["events"] = {
        label: {"labelled": counts.wanted[label], "found": counts.found[label], "hits": counts.hits[label]}
        for label in sorted(counts.wanted | counts.found)
    }
    scores["event_confusion"] = events["confusion"]
    for label in counts.wanted:
        scores[f"{label}_count_error"] = count_error((own.events for own in comparisons), label)
    if meals := [own.meals for own in comparisons if own.meals]:
        scores = _with_meals(scores, meals)
    texts = [[text.casefold() for text in own.texts] for own in comparisons if own.texts[0]]
    return scores | ({"cer": error_rate(*zip(*texts, strict=True))} if texts else {})


def _with_meals(scores: Scores, meals: Sequence[Any]) -> Scores:
    wanted, segments, false = np.sum([own[:3] for own in meals], 0).tolist()
    errors = [error for own in meals for error in own.errors]
    start_s, end_s = np.median(np.abs(errors), 0).tolist() if errors else (None, None)
    counts = {"labelled": wanted, "found": segments, "hits": len(errors), "false": false}
    if wanted:
        precision, recall = (segments - false) / max(1, segments), len(errors) / wanted
        own = {
            "precision": precision,
            "recall": recall,
            "f1": 2 * precision * recall / (precision + recall or 1),
        }
        scores = joined_scores(scores, {name: {MEAL: value} for name, value in own.items()})
    return scores | {"meals": counts | {"start_error_s": start_s, "end_error_s": end_s}}


def _has(measure: Measure, *rows: Row) -> bool:
    return all(row[measure.key] is not None for row in rows)


@dataclass(frozen=True)
class Check:
    """A study's comparisons, by person and then by recording; and the measures that its labels give."""

    task: Task
    people: Mapping[str, Mapping[str, Comparison]]
    measures: Sequence[Measure]

    @classmethod
    def of(cls, task: Task, named: Sequence[tuple[str, str, Comparison]]) -> "Check":
        """From each recording's person, name and comparison. One without a person counts as one."""
        people, marked = (
            defaultdict[str, dict[str, Comparison]](dict),
            {k for *_, own in named for k in own.marked},
        )
        for person, name, comparison in named:
            people[person or name][name] = comparison.in_study(marked)
        # Recordings without eating alone would give a measure that nobody coded an agreement of its own.
        return cls(task, people, [m for m in task.measures if marked & {*m.needs}])

    @cached_property
    def pairs(self) -> dict[str, dict[Measure, dict[Any, tuple[float, float]]]]:
        """By PERSON and by RECORDING: each measure's labelled and found value, where known."""
        pairs: dict[str, Any] = {PERSON: defaultdict(dict), RECORDING: defaultdict(dict)}
        for measure in self.measures:
            for person, recordings in self.people.items():
                coded = {name: own for name, own in recordings.items() if own.coded >= {*measure.needs}}
                sides = {name: (own.labelled, own.found) for name, own in coded.items()}
                known = {name: two for name, two in sides.items() if _has(measure, *two)}
                for name, rows in known.items():
                    pairs[RECORDING][measure][person, name] = tuple(row[measure.key] for row in rows)
                pooled = [self.task.pooled(own).get(measure.key) for own in zip(*known.values(), strict=True)]
                if pooled and None not in pooled:
                    pairs[PERSON][measure][person] = tuple(pooled)
        return {unit: dict(own) for unit, own in pairs.items()}

    @cached_property
    def scores(self) -> Scores:
        """As `cross_validate` gives them, with a fold for each person; and the measures' `agreement`."""
        folds = {person: scores_of([*own.values()]) for person, own in self.people.items()}
        pooled = scores_of([one for own in self.people.values() for one in own.values()])
        figures = {
            unit: {measure.key: agreement(*zip(*own.values(), strict=True)) for measure, own in pairs.items()}
            for unit, pairs in self.pairs.items()
        }
        return with_quartiles(folds, pooled) | {"agreement": figures}
