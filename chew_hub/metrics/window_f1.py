"""Macro-F1 over window labels, as an `evaluate` module."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from chew_hub.metrics.offline import OfflineMetric


class WindowF1(OfflineMetric):
    """`WindowF1().compute(predictions=[...], references=[...])`, on label names."""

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
        precision, recall, f1, _ = precision_recall_fscore_support(
            references, predictions, labels=labels, zero_division=0
        )
        seen = labels + sorted(set(predictions) - set(labels))
        counts = confusion_matrix(references, predictions, labels=seen)
        return {
            "macro_f1": float(f1.mean()),
            **{
                name: dict(zip(labels, values.tolist(), strict=True))
                for name, values in (("precision", precision), ("recall", recall), ("f1", f1))
            },
            "confusion": {
                label: dict(zip(seen, counts[row].tolist(), strict=True)) for row, label in enumerate(labels)
            },
        }
