"""The grid that sound is scored on."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

RATE, FRAME_RATE = 16_000, 50
FRAME = RATE // FRAME_RATE


class Frames(NamedTuple):
    """What a model makes of each 20 ms."""

    events: np.ndarray  # (frames, labels) probabilities
    speech: np.ndarray  # Its probability.
    absent: np.ndarray  # Whether the frame had no samples,
    flat: np.ndarray  # or only equal ones.
    tokens: np.ndarray  # Of the likeliest path through the text; or as objects, blanks and whole words.
    token_scores: np.ndarray

    def part(self, first: int, last: int | None = None) -> "Frames":
        return Frames._make(track[first:last] for track in self)

    @classmethod
    def join(cls, parts: Iterable["Frames"]) -> "Frames":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))
