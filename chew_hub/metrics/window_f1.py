"""Macro-F1 over window labels, as an `evaluate` module."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import datasets
import evaluate

from chew_hub.metrics.counts import window_scores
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
        return window_scores(Counter(zip(references, predictions, strict=True)))
