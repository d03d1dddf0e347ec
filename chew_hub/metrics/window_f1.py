"""Macro-F1 over window labels, as an `evaluate` module that needs no network."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate
from sklearn.metrics import confusion_matrix, f1_score


class WindowF1(evaluate.Metric):
    """`WindowF1().compute(predictions=[...], references=[...])`, on label names."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"keep_in_memory": True} | kwargs)

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="F1 of each reference label, and their mean. Any other prediction is a miss.",
            citation="",
            features=datasets.Features(
                predictions=datasets.Value("string"), references=datasets.Value("string")
            ),
        )

    def _compute(self, *, predictions: Sequence[str], references: Sequence[str]) -> dict[str, Any]:
        predictions, references = list(predictions), list(references)
        labels = sorted(set(references))
        scores = f1_score(references, predictions, labels=labels, average=None)
        seen = labels + sorted(set(predictions) - set(labels))
        counts = confusion_matrix(references, predictions, labels=seen)
        return {
            "macro_f1": float(scores.mean()),
            "f1": dict(zip(labels, scores.tolist(), strict=True)),
            "confusion": {
                label: dict(zip(seen, counts[row].tolist(), strict=True)) for row, label in enumerate(labels)
            },
        }
