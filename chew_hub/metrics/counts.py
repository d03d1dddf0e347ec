"""Scores from counts, which add up over recordings and people."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

# How many windows or events have each (true label, found label).
Pairs = Counter[tuple[str, str]]
Scores = dict[str, Any]
BY_LABEL = ("precision", "recall", "f1")


def label_scores(hits: Counter[str], found: Counter[str], wanted: Counter[str]) -> Scores:
    """Precision, recall and F1 of each label that is wanted, and the mean of the F1s."""
    labels = sorted(+wanted)
    f1 = {label: 2 * hits[label] / (found[label] + wanted[label]) for label in labels}
    return {
        "macro_f1": float(np.mean(list(f1.values()))) if f1 else None,
        "precision": {label: hits[label] / max(1, found[label]) for label in labels},
        "recall": {label: hits[label] / wanted[label] for label in labels},
        "f1": f1,
    }


def confusion(pairs: Pairs, rows: Sequence[str], columns: Sequence[str]) -> dict[str, dict[str, int]]:
    """By true label, the count of each found one."""
    return {row: {column: pairs[row, column] for column in columns} for row in rows}


def window_scores(pairs: Pairs) -> Scores:
    """With the accuracy, and Cohen's kappa, which is None where both sides have just one label."""
    hits, found, wanted = Counter[str](), Counter[str](), Counter[str]()
    for (truth, given), count in pairs.items():
        hits[truth] += count * (truth == given)
        found[given] += count
        wanted[truth] += count
    total, by_chance = pairs.total(), sum(found[label] * count for label, count in wanted.items())
    return label_scores(hits, found, wanted) | {
        "accuracy": hits.total() / total if total else None,
        "kappa": (total * hits.total() - by_chance) / (total**2 - by_chance)
        if total**2 > by_chance
        else None,
        "confusion": confusion(pairs, sorted(wanted), sorted(wanted) + sorted(found.keys() - wanted)),
    }


def scores_alone(pairs: Pairs) -> Scores:
    """Of windows that were each labelled by itself, where a pipeline would label a whole run."""
    scores = window_scores(pairs)
    return {f"per_window_{name}": scores[name] for name in ("macro_f1", "accuracy", "f1", "confusion")}


def error_rate(references: Sequence[str], predictions: Sequence[str]) -> float | None:
    """Edits for each character of the references. A run of spaces is one character."""
    said, heard = ([" ".join(text.split()) for text in texts] for texts in (references, predictions))
    characters = sum(map(len, said))
    return sum(map(Levenshtein.distance, heard, said)) / characters if characters else None


def joined_scores(main: Mapping[str, Any], more: Mapping[str, Any]) -> Scores:
    """`main`, with the scores of the labels of `more`; or else all of `more`."""
    return {**main, **{name: main[name] | more[name] for name in BY_LABEL}} if main else dict(more)
