"""Calibrate for one wearer, save the result, and analyse a meal from raw arrays."""

import tempfile

import numpy as np

from chew_hub import pipeline
from chew_hub.simulation import Script, Wearer, script_meal, script_take, simulate_earbuds

rng, wearer = np.random.default_rng(1), Wearer(1)


def record(script: Script) -> np.ndarray:
    """Stands in for your earbuds: (4, time) at 8 kHz; left inner, left outer, right inner, right outer."""
    return simulate_earbuds(rng, wearer, script, sensors=["mic"]).streams["mic"].data


takes = {
    side: [record(script_take(rng, wearer, side, food, 25)) for food in ("almonds", "bread")]
    for side in ("left", "right")
}
with tempfile.TemporaryDirectory() as folder:
    pipeline("chewing-side").calibrate(takes, sampling_rate=8000).save_pretrained(folder)
    mine = pipeline("chewing-side", model=folder)

summary = mine(record(script_meal(rng, wearer, 300, left_share=0.2)), sampling_rate=8000)["summary"]
print(summary["preference"], summary["left_share"], summary["left_share_interval"])
