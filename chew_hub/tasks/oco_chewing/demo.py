"""A simulated wearer for `chew-hub demo`."""

import numpy as np

from chew_hub.pipelines.base import RecordingPipeline
from chew_hub.simulation import (
    Wearer,
    script_day,
    simulate_ocosense,
)
from chew_hub.task import Demo


def demo(pipe: RecordingPipeline, seed: int) -> Demo:
    """Two hours with two meals."""
    rng, wearer = np.random.default_rng(seed), Wearer(seed)
    print("Analysing two simulated hours of smart glasses.")
    script = script_day(rng, wearer, 7200, meals=2)
    result = pipe(recording := simulate_ocosense(rng, wearer, script))
    summary = result["summary"]
    rows = [
        ("meals", len(result["segments"]), len(script.meals)),
        ("eating time (s)", round(summary["eating_s"]), round(sum(m.end - m.start for m in script.meals))),
        ("chewing time (s)", round(summary["chewing_s"]), round(script.chewing_s)),
        ("chews", summary["chew_count"], len(script.chews)),
    ]
    return Demo(recording, result, rows)
