"""Meals, chews and chewing rate from an hour of smart glasses."""

import numpy as np

from chew_hub import count_chews, pipeline
from chew_hub.simulation import Wearer, script_day, simulate_ocosense

rng, wearer = np.random.default_rng(0), Wearer(0)
# Stands in for your sensor: (channels, time) of any jaw motion, in any unit.
x = simulate_ocosense(rng, wearer, script_day(rng, wearer, 3600, meals=1)).streams["oco"].data

for meal in pipeline("oco-chewing")(x, sampling_rate=50)["segments"]:
    print("{start:.0f} s: {chew_count} chews in {bout_count} bouts, {chewing_rate_hz} Hz".format(**meal))
    bout = meal["bouts"][0]
    print(
        "chews of its first bout:",
        count_chews(x[:, int(bout["start"] * 50) : int(bout["end"] * 50)], sampling_rate=50),
    )
