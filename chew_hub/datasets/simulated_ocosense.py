from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from chew_hub.datasets.base import RecordingBuilder
from chew_hub.sensors.rows import to_row
from chew_hub.simulation import Wearer, script_activity, script_day, script_free_meal, simulate_ocosense
from chew_hub.simulation.face import FACE_ACTIVITIES


class SimulatedOcosense(RecordingBuilder):
    """A simulated glasses study: a meal and eight other activities in the lab, and free-living days."""

    def __init__(
        self,
        subjects: int = 40,
        meal_s: float = 120.0,
        activity_s: float = 15.0,
        days: int = 1,
        day_s: float = 600.0,
        seed: int = 0,
        cache_dir: str | Path | None = None,
    ) -> None:
        self.wearers = range(1000 * seed, 1000 * seed + subjects)
        self.meal_s, self.activity_s, self.days_s = meal_s, activity_s, [day_s] * days
        super().__init__(None, (self.wearers, meal_s, activity_s, self.days_s), cache_dir)

    def rows(self) -> Iterator[dict[str, Any]]:
        for seed in self.wearers:
            rng, wearer = np.random.default_rng(seed), Wearer(seed)
            scripts = [("eating", script_free_meal(rng, wearer, self.meal_s))]
            scripts += [(name, script_activity(rng, name, self.activity_s)) for name in FACE_ACTIVITIES]
            scripts += [
                ("free-living", script_day(rng, wearer, s, meals=1 + int(s // 10_800))) for s in self.days_s
            ]
            for number, (condition, script) in enumerate(scripts):
                recording = simulate_ocosense(rng, wearer, script)
                if script.meals:  # At home, people only mark when a meal starts and ends.
                    recording = replace(recording, intervals=tuple(script.meals))
                names = {"id": f"wearer-{seed}/{number}", "subject": f"wearer-{seed}"}
                yield to_row(recording, label="other", condition=condition, source="simulated", **names)
