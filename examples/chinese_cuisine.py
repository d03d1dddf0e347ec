"""Teach the watch model your own dishes with three minutes of each, then analyse a lunch."""

import numpy as np

from chew_hub import pipeline
from chew_hub.simulation import Wearer, simulate_watch_and_glasses

rng = np.random.default_rng(0)


def record(*plan: tuple[str, float]) -> np.ndarray:
    """Stands in for your watch: (6, time) at 50 Hz; acceleration in m/s² with gravity, then rad/s."""
    return simulate_watch_and_glasses(rng, Wearer(0), plan).streams["watch"].data


takes = {label: record((label, 180)) for label in ("Dumplings", "Congee", "MilkTea", "other")}
mine = pipeline("chinese-cuisine").calibrate(takes, sampling_rate=50)
print(mine(record(("Dumplings", 300), ("other", 120), ("MilkTea", 90)), sampling_rate=50)["summary"])
