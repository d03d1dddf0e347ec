"""Matching found meals to labelled ones, by the glasses paper's rule."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Spans = Sequence[Sequence[float]]


class MealCounts(NamedTuple):
    """A meal is found when over half of it is covered. A segment that touches no meal is false.

    Attributes:
        errors: For each meal that is found, how much later its segments start and end than it does.
    """

    meals: int
    segments: int
    false_segments: int
    errors: list[tuple[float, float]]

    @classmethod
    def of(cls, predicted: Spans, labelled: Spans) -> "MealCounts":
        """From the start and end of each in one recording."""
        segments = np.array(predicted, float).reshape(-1, 2)
        is_false, errors = np.ones(len(segments), bool), []
        for start, end in labelled:
            shared = np.diff(segments.clip(start, end))[:, 0]
            is_false &= shared == 0
            if shared.sum() > (end - start) / 2:
                errors.append(
                    (float(segments[shared > 0].min() - start), float(segments[shared > 0].max() - end))
                )
        return cls(len(labelled), len(segments), int(is_false.sum()), errors)
