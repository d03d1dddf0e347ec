"""Character error rate, as an `evaluate` module."""

from collections.abc import Sequence

import datasets
import evaluate

from chew_hub.metrics.counts import error_rate
from chew_hub.metrics.offline import OfflineMetric


class CharacterErrorRate(OfflineMetric):
    """`CharacterErrorRate().compute(predictions=[...], references=[...])`, on text."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Edits per reference character, over all texts. A run of spaces is one character.",
            citation="",
            features=datasets.Features(
                dict.fromkeys(("predictions", "references"), datasets.Value("string"))
            ),
        )

    def _compute(self, *, predictions: Sequence[str], references: Sequence[str]) -> dict[str, float | None]:
        return {"cer": error_rate(references, predictions)}
