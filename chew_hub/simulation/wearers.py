"""What stays the same about a simulated person from one recording to the next."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator


def training_wearers(count: int, seed: int) -> range:
    """Seeds from a million up, so that tests, benchmarks and the demo can use any below."""
    return range(1_000_000 * (seed + 1), 1_000_000 * (seed + 1) + count)


@dataclass(frozen=True)
class Wearer:
    """A person, drawn from `seed`.

    `reversed_cue` makes a chew stand out at the farther ear, which no training wearer's does.
    """

    seed: int
    reversed_cue: bool = False

    def traits(self, topic: str) -> Generator:
        """A generator that starts afresh each time, so that every recording draws the same traits."""
        return np.random.default_rng([self.seed, *topic.encode()])

    @property
    def chewing_rate_hz(self) -> float:
        return float(np.clip(self.traits("rate").normal(1.5, 0.25), 0.95, 2.1))
