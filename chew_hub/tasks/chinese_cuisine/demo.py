"""A simulated wearer for `chew-hub demo`."""

import numpy as np

from chew_hub.pipelines.base import RecordingPipeline
from chew_hub.simulation import (
    Wearer,
    simulate_watch_and_glasses,
)
from chew_hub.task import Demo


def demo(pipe: RecordingPipeline, seed: int) -> Demo:
    """Calibrates on the wearer's dishes, then analyses their lunch."""
    rng, wearer = np.random.default_rng(seed), Wearer(seed)
    plan = [
        ("other", 200),
        ("Dumplings", 300),
        ("Congee", 180),
        ("other", 240),
        ("MilkTea", 120),
        ("other", 100),
    ]
    print("Calibrating on three minutes of each of a simulated wearer's dishes, then analysing their lunch.")
    mine = pipe.calibrate(
        {label: simulate_watch_and_glasses(rng, wearer, [(label, 180)]) for label in dict(plan)}
    )
    result = mine(recording := simulate_watch_and_glasses(rng, wearer, plan))
    foods = result["summary"]["foods"]
    rows = [(f"{dish} (s)", round(foods.get(dish, 0)), seconds) for dish, seconds in plan if dish != "other"]
    return Demo(recording, result, rows)
