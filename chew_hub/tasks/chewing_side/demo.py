"""A simulated wearer for `chew-hub demo`."""

import numpy as np

from chew_hub.pipelines.base import RecordingPipeline
from chew_hub.sensors.devices import SIDES
from chew_hub.simulation import (
    Wearer,
    script_meal,
    script_take,
    simulate_earbuds,
)
from chew_hub.task import Demo


def demo(pipe: RecordingPipeline, seed: int) -> Demo:
    """Calibrates on the wearer, then analyses their meal."""
    rng, wearer = np.random.default_rng(seed), Wearer(seed)
    print("Calibrating on a simulated wearer: two 25 s takes a side, earbuds reseated between them.")
    takes = {
        side: [
            simulate_earbuds(rng, wearer, script_take(rng, wearer, side, food, 25))
            for food in ("almonds", "bread")
        ]
        for side in SIDES
    }
    mine, habit = pipe.calibrate(takes), 0.75
    print(f"Macro-F1 across takes: {mine.model.config.calibration['score']:.2f}")
    print("Analysing their simulated 10-minute meal in a dining hall.")
    script = script_meal(rng, wearer, 600, habit)
    recording = simulate_earbuds(rng, wearer, script, condition="dining hall")
    summary = (result := mine(recording))["summary"]
    rows = [
        ("preference", summary["preference"], "left"),
        ("left share of this meal", f"{summary['left_share']:.2f}", f"{script.left_share:.2f}"),
        ("habit (90% interval)", "{:.2f} to {:.2f}".format(*summary["left_share_interval"]), habit),
        ("chewing time (s)", round(summary["chewing_s"]), round(script.chewing_s)),
        ("chews", summary["chew_count"], len(script.chews)),
    ]
    return Demo(recording, result, rows)
