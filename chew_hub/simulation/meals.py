"""The jaw and meal model: what a person does, and when each chew falls. It knows no sensor."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from chew_hub.recording import Interval
from chew_hub.sensors.devices import SIDES
from chew_hub.simulation.noise import beats
from chew_hub.simulation.wearers import Wearer


class Food(NamedTuple):
    """Texture from 0 to 1. Brittle food is loud and bright; chewy food moves the jaw more, and slower."""

    brittleness: float
    chewiness: float


# CHOMP's foods, with textures chosen for the simulation.
FOODS = {
    "almonds": Food(0.75, 0.55),
    "apple": Food(0.6, 0.4),
    "banana": Food(0.05, 0.15),
    "bread": Food(0.2, 0.6),
    "cheese": Food(0.2, 0.45),
    "chips": Food(1.0, 0.15),
    "gum": Food(0.05, 0.95),
    "gummy bears": Food(0.1, 0.9),
    "lettuce": Food(0.55, 0.3),
    "pretzels": Food(0.9, 0.3),
}
ACTIVITIES = ("still", "talking", "drinking", "head movement", "faces", "walking", "travelling", "handling")
SWALLOW = "swallow"


class ScriptedChew(NamedTuple):
    """One true chew. Its time and period are in seconds."""

    time: float  # The teeth close.
    period: float
    strength: float
    side: str
    food: Food


@dataclass
class Script:
    """The truth of a simulated recording. Episodes are labelled with a side or with an activity."""

    duration_s: float = 0.0
    episodes: list[Interval] = field(default_factory=list)
    chews: list[ScriptedChew] = field(default_factory=list)
    steps: list[float] = field(default_factory=list)
    meals: list[Interval] = field(default_factory=list)

    def during(self, *labels: str) -> list[Interval]:
        return [episode for episode in self.episodes if episode.label in labels]

    @property
    def chewing_s(self) -> float:
        return sum(end - start for start, end, _ in self.during(*SIDES))

    @property
    def left_share(self) -> float:
        left, right = (sum(end - start for start, end, _ in self.during(side)) for side in ("left", "right"))
        return left / (left + right)

    def add(self, activity: str, duration_s: float) -> None:
        self.episodes.append(Interval(self.duration_s, self.duration_s + duration_s, activity))
        self.duration_s += duration_s

    def add_mouthful(self, rng: Generator, wearer: Wearer, food: Food, side: str, duration_s: float) -> None:
        """Chews weaken and lose their crunch as the food breaks down."""
        typical = np.exp(rng.normal(0, 0.06)) * (0.92 + 0.16 * food.chewiness) / wearer.chewing_rate_hz
        periods = typical * np.exp(
            rng.normal(0, rng.uniform(0.04, 0.13), max(1, round(duration_s / typical)))
        )
        periods *= duration_s / periods.sum()
        for start, period in zip(np.cumsum(periods) - periods, periods, strict=True):
            left_over = np.exp(-start / 14)
            strength = (0.5 + 0.5 * left_over) * np.exp(rng.normal(0, 0.25))
            softened = food._replace(brittleness=food.brittleness * (0.4 + 0.6 * left_over))
            self.chews.append(
                ScriptedChew(self.duration_s + start + period / 2, period, strength, side, softened)
            )
        self.add(side, duration_s)

    def extend(self, later: "Script") -> None:
        """Appends the episodes and chews of `later`."""
        start = self.duration_s
        self.episodes += [e._replace(start=e.start + start, end=e.end + start) for e in later.episodes]
        self.chews += [chew._replace(time=chew.time + start) for chew in later.chews]
        self.duration_s += later.duration_s

    def cut(self, duration_s: float) -> "Script":
        episodes = [e._replace(end=min(e.end, duration_s)) for e in self.episodes if e.start < duration_s]
        return Script(
            duration_s, episodes, [chew for chew in self.chews if chew.time < duration_s], self.steps
        )


def script_activity(rng: Generator, activity: str, duration_s: float) -> Script:
    """`duration_s` seconds of one activity that is not eating."""
    script = Script(
        steps=beats(rng, duration_s, rng.uniform(0.36, 0.7), 0.03).tolist() if activity == "walking" else []
    )
    script.add(activity, duration_s)
    return script


def script_take(rng: Generator, wearer: Wearer, side: str, food: str, duration_s: float) -> Script:
    """Chewing on one side, broken only by swallows: one of the paper's recordings, or a calibration take."""
    script = Script()
    while script.duration_s < duration_s:
        script.add_mouthful(rng, wearer, FOODS[food], side, rng.uniform(10, 24))
        script.add(SWALLOW, rng.uniform(0.8, 1.6))
    return script.cut(duration_s)


def script_meal(rng: Generator, wearer: Wearer, duration_s: float, left_share: float) -> Script:
    """Mouthfuls of mixed foods, with talk, drink and rest between them.

    `left_share` is the wearer's habit. The side is drawn anew for each mouthful, and now and then within one.
    """
    script = Script()
    plate = rng.choice(list(FOODS), 3, replace=False)
    while script.duration_s < duration_s:
        food = FOODS[rng.choice(plate)]
        for _ in range(rng.choice([1, 2], p=[0.65, 0.35])):
            side = "left" if rng.random() < left_share else "right"
            script.add_mouthful(rng, wearer, food, side, rng.uniform(5, 15))
        script.add(SWALLOW, rng.uniform(0.8, 1.6))
        if rng.random() < 0.6:
            script.add(str(rng.choice(["still", "talking", "drinking", "handling"])), rng.uniform(3, 9))
    return script.cut(duration_s)
