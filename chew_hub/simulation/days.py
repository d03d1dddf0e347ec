"""Free-living days with meals in them."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from chew_hub.recording import Interval
from chew_hub.simulation.face import FACE_ACTIVITIES
from chew_hub.simulation.meals import Script, script_meal
from chew_hub.simulation.noise import wander
from chew_hub.simulation.wearers import Wearer

_SHARE_OF_DAY = (0.45, 0.2, 0.04, 0.08, 0.15, 0.02, 0.03, 0.03)


def script_free_meal(rng: Generator, wearer: Wearer, duration_s: float) -> Script:
    """A meal as people really eat: the pace drifts, and a wide, slow bite may come amid the chewing."""
    script = script_meal(rng, wearer, duration_s, 0.5)
    drift, bite_share, chews = rng.uniform(0.03, 0.25), rng.choice([0, 0.05, 0.11]), []
    for start, end, _ in script.during("left", "right"):
        if own := [chew for chew in script.chews if start <= chew.time < end]:
            is_bite = rng.random(len(own)) < bite_share
            periods = np.array([chew.period for chew in own]) * np.exp(
                drift * wander(rng, len(own), 1, 0.15)[0]
            )
            periods *= np.where(is_bite, rng.uniform(1.5, 2.8, len(own)), 1)
            periods *= (end - start) / periods.sum()
            widths = np.where(is_bite, rng.uniform(2, 12, len(own)), 1)
            for chew, time, period, width in zip(
                own, start + periods.cumsum() - periods / 2, periods, widths, strict=True
            ):
                chews.append(chew._replace(time=time, period=period, strength=chew.strength * width))
    return replace(script, chews=chews)


def script_day(rng: Generator, wearer: Wearer, duration_s: float, meals: int = 3) -> Script:
    """One meal in each equal part of the day, in courses with talk between them."""
    script, part_s = Script(), duration_s / max(meals, 1)
    for number in range(meals):
        meal_s = min(rng.uniform(300, 1200), 0.4 * part_s)
        _fill(rng, script, part_s * number + rng.uniform(0.2, 0.8) * (part_s - meal_s))
        start_s = script.duration_s
        while True:
            script.extend(script_free_meal(rng, wearer, min(rng.uniform(60, 240), meal_s / 2)))
            if script.duration_s > start_s + 0.7 * meal_s:
                break
            script.add("talking", min(rng.uniform(10, 60), meal_s / 10))
        script.meals.append(Interval(start_s, script.duration_s, "meal"))
    _fill(rng, script, duration_s)
    return script


def _fill(rng: Generator, script: Script, until_s: float) -> None:
    while until_s - script.duration_s > 1e-6:
        activity = str(rng.choice(FACE_ACTIVITIES, p=_SHARE_OF_DAY))
        script.add(activity, min(rng.uniform(15, 180), until_s - script.duration_s))
