"""Character error rate, as an `evaluate` module."""

from collections.abc import Sequence

import datasets
import evaluate
from rapidfuzz.distance import Levenshtein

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
        heard, said = ([" ".join(text.split()) for text in texts] for texts in (predictions, references))
        characters = sum(map(len, said))
        return {"cer": sum(map(Levenshtein.distance, heard, said)) / characters if characters else None}
