"""A simulated earbud study, laid out like CHOMP's protocol."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chew_hub.recording import Recording
from chew_hub.sensors.devices import SIDES
from chew_hub.simulation.earbuds import CONDITIONS, simulate_earbuds
from chew_hub.simulation.meals import ACTIVITIES, FOODS, script_activity, script_take
from chew_hub.simulation.sounds import SoundBank
from chew_hub.simulation.wearers import Wearer

NOISY_FOODS = ("cheese", "pretzels")


class PlannedRecording(NamedTuple):
    """One recording of the study. `doing` is a side or an activity."""

    wearer: int
    number: int
    doing: str
    food: str | None
    condition: str

    @property
    def columns(self) -> dict[str, str | None]:
        return {
            "id": f"wearer-{self.wearer}/{self.number}",
            "subject": f"wearer-{self.wearer}",
            "label": self.doing if self.food else "other",
            "food": self.food,
            "condition": self.condition,
            "source": "simulated",
        }

    def record(self, duration_s: float, sounds: SoundBank, sensors: Sequence[str]) -> Recording:
        rng, wearer = np.random.default_rng([self.wearer, self.number]), Wearer(self.wearer)
        if self.food:
            script = script_take(rng, wearer, self.doing, self.food, duration_s)
        else:
            script = script_activity(rng, self.doing, duration_s)
        return simulate_earbuds(rng, wearer, script, sounds, self.condition, sensors)


def protocol(
    wearer: int, foods: Sequence[str] = tuple(FOODS), conditions: Sequence[str] = CONDITIONS
) -> list[PlannedRecording]:
    """Every food on each side and every activity in quiet; then, in each noise, two foods and two activities.

    The paper records only chewing in noise, which would let noise stand for chewing.
    """
    rng = np.random.default_rng(wearer)
    plans: list[tuple[str, str | None, str]] = []
    for condition in conditions:
        is_quiet = condition == "quiet"
        plans += [(side, food, condition) for food in (foods if is_quiet else NOISY_FOODS) for side in SIDES]
        activities = ACTIVITIES if is_quiet else rng.choice(ACTIVITIES, 2, replace=False)
        plans += [(str(activity), None, condition) for activity in activities]
    return [PlannedRecording(wearer, number, *plan) for number, plan in enumerate(plans)]
