"""The glasses paper's segment measure, as an `evaluate` module."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate
import numpy as np

from chew_hub.metrics.meals import MealCounts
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
        counts = [
            MealCounts.of(*(true_runs(np.array(windows)) for windows in recording))
            for recording in zip(predictions, references, strict=True)
        ]
        return {
            "meals": sum(own.meals for own in counts),
            "found": sum(len(own.errors) for own in counts),
            "false_segments": sum(own.false_segments for own in counts),
        }
