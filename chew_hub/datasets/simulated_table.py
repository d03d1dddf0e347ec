from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from chew_hub.datasets.base import RecordingBuilder
from chew_hub.sensors.rows import to_row
from chew_hub.simulation.meal_sounds import simulate_table


class SimulatedTable(RecordingBuilder):
    """Synthetic chews, swallows, wordless talk and clatter, with their true times."""

    def __init__(
        self,
        subjects: int = 8,
        recordings: int = 4,
        duration_s: float = 30,
        seed: int = 0,
        cache_dir: str | Path | None = None,
    ) -> None:
        super().__init__(None, (subjects, recordings, duration_s, seed), cache_dir)
        self.subjects, self.recordings, self.duration_s, self.seed = subjects, recordings, duration_s, seed

    def rows(self) -> Iterator[dict[str, Any]]:
        for subject, take in np.ndindex(self.subjects, self.recordings):
            recording = simulate_table(np.random.default_rng([self.seed, subject, take]), self.duration_s)
            yield to_row(
                recording,
                id=f"wearer-{subject}/{take}",
                subject=f"wearer-{subject}",
                label="other",
                source="simulated",
            )
