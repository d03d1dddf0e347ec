"""The scores of folds, or of people, as tables."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from chew_hub.result import BITE, CHEW, SWALLOW
from chew_hub.writing import write_csv, write_text

TABLES = ("scores.json", "summary.csv", "folds.csv", "confusion.csv")
Scores = Mapping[str, Any]
_SINGLE = {
    "macro_f1": "macro-F1",
    "accuracy": "accuracy",
    "kappa": "kappa",
    "per_window_macro_f1": "macro-F1 per window",
    "per_window_accuracy": "accuracy per window",
    "any_label_f1": "F1 regardless of label",
    "cer": "CER",
    **{f"{event}_count_error": f"{event} count error" for event in (CHEW, SWALLOW, BITE)},
    "timing_error_s": "timing error (s)",
}


def with_quartiles(folds: Mapping[str, Scores], pooled: Scores) -> dict[str, Any]:
    """Each fold's scores, those of all together, and the median and quartiles of the folds' macro-F1."""
    defined = [score["macro_f1"] for score in folds.values() if score["macro_f1"] is not None]
    quartiles = np.quantile(defined, [0.25, 0.5, 0.75]).tolist() if defined else [None] * 3
    return dict(zip(("q1", "median", "q3"), quartiles, strict=True)) | {"folds": folds, "pooled": pooled}


def headline_scores(score: Scores) -> dict[str, float]:
    """One fold's, or the pooled, single figures and F1 of each label."""
    named = {name: score[key] for key, name in _SINGLE.items() if score.get(key) is not None}
    return named | {f"F1 of {label}": f1 for label, f1 in score["f1"].items()}


def with_baseline(methods: Mapping[str, Scores]) -> dict[str, Scores]:
    """The methods' scores, and any shared baseline's as one more."""
    baseline = next(iter(methods.values())).get("baseline")
    return {**methods, **({f"baseline: {baseline['name']}": baseline} if baseline else {})}


def write_tables(methods: Mapping[str, Scores], folder: Path, provenance: Mapping[str, Any]) -> None:
    """summary.csv, folds.csv, confusion.csv, and everything as scores.json."""
    rows = with_baseline(methods)
    write_text(folder / "scores.json", json.dumps({**provenance, "scores": methods}, indent=1))
    write_csv(
        folder / "summary.csv",
        [
            {"method": name, **provenance, **{f"{key} macro-F1": own[key] for key in ("median", "q1", "q3")}}
            | {f"pooled {measure}": value for measure, value in headline_scores(own["pooled"]).items()}
            for name, own in rows.items()
        ],
    )
    write_csv(
        folder / "folds.csv",
        [
            {"method": name, "fold": fold, **headline_scores(score)}
            for name, own in rows.items()
            for fold, score in own["folds"].items()
        ],
    )
    write_csv(
        folder / "confusion.csv",
        [
            {
                "method": name,
                "fold": fold,
                "true label": label,
                **{f"as {given}": count for given, count in counts.items()},
            }
            for name, own in rows.items()
            for fold, score in [("all folds", own["pooled"]), *own["folds"].items()]
            for label, counts in score["confusion"].items()
        ],
    )
