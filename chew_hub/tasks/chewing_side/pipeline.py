"""The chewing-side pipeline, and what it asks of calibration takes."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from chew_hub.models.earbuds import ChewingSideConfig
from chew_hub.pipelines.windows import WindowPipeline
from chew_hub.recording import Recording
from chew_hub.sensors.devices import SIDES
from chew_hub.tasks.chewing_side.analysis import ChewingSideAnalysis

MIN_TAKES, MIN_TAKE_S = 2, 20


class ChewingSidePipeline(WindowPipeline):
    """Finds chewing, its side and its chews in two earbuds' recordings."""

    config_class = ChewingSideConfig
    analysis_class = ChewingSideAnalysis

    def check_takes(self, takes: Mapping[str, Sequence[Recording]]) -> None:
        if not takes.keys() & set(SIDES):
            return
        for side in SIDES:
            group = takes.get(side, [])
            if len(group) < MIN_TAKES or min(take.duration_s for take in group) < MIN_TAKE_S - 0.05:
                lengths = ", ".join(f"{take.duration_s:.1f} s" for take in group) or "none"
                raise ValueError(
                    f"sides need two takes of {MIN_TAKE_S} s or more each, with the earbuds reseated between "
                    f"them, so that fit or food cannot pass for side; {side} has {lengths}"
                )
            for take in group:
                if not take.is_aligned:
                    raise ValueError(
                        f"a take of {side}: the earbuds could not be aligned; pass sync= or offset_s="
                    )
        openings = [
            next(iter(t.streams.values())).read_seconds(0, MIN_TAKE_S) for s in SIDES for t in takes[s]
        ]
        if any(np.array_equal(a, b, equal_nan=True) for a, b in combinations(openings, 2)):
            raise ValueError(
                "two takes are the same recording, so calibration cannot test itself across them"
            )
