"""The glasses paper's segment measure, as an `evaluate` module."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate
import numpy as np

from chew_hub.metrics.offline import OfflineMetric
from chew_hub.signal.gaps import true_runs


class MealDetection(OfflineMetric):
    """Each prediction and reference is one recording: for every window, whether it is in a meal."""

    def _info(self) -> evaluate.MetricInfo:
        windows = datasets.List(datasets.Value("bool"))
        return evaluate.MetricInfo(
            description="A meal is found when over half its windows are. A segment outside all is false.",
            citation="",
            features=datasets.Features(predictions=windows, references=windows),
        )

    def _compute(
        self, *, predictions: Sequence[Sequence[bool]], references: Sequence[Sequence[bool]]
    ) -> dict[str, Any]:
        meals = found = false = 0
        for predicted, truth in zip(map(np.array, predictions), map(np.array, references), strict=True):
            shares = [predicted[first:last].mean() for first, last in true_runs(truth)]
            meals, found = meals + len(shares), found + sum(bool(share > 0.5) for share in shares)
            false += sum(not truth[first:last].any() for first, last in true_runs(predicted))
        return {"meals": meals, "found": found, "false_segments": false}
