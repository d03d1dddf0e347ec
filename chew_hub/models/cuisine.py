"""What the chinese-cuisine models share: their labels, and telling a watch that nobody wears."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import torch

from chew_hub.models.configuration import WindowClassifierConfig
from chew_hub.result import MISSING, OTHER

UNKNOWN_FOOD = "unknown_food"
# How food is carried to the mouth, which is all that a wrist shows of any food.
CARRIES = UTENSIL_FOOD, HAND_FOOD, DRINK = "utensil_food", "hand_food", "drink"
UNWORN_LOGIT = -8.0
# m/s² and rad/s. A resting wrist moves more than this within ten seconds of a meal.
_UNWORN_ACC, _UNWORN_GYRO = 0.15, 0.03


class CuisineConfig(WindowClassifierConfig):
    """Labels are foods, and `calibrate` may replace them.

    Args:
        drinks: The labels that count as drinking, in lower case and without spaces or underscores.
        knows_bites: Whether it has learnt bites, which only BiteNet can.
        menu_threshold: With a menu, the most that `kind_threshold` may be.
        meal_pause_s: Food and drink no further apart than this are one meal.
    """

    default_labels: ClassVar[tuple[str, ...]] = ("chips", "drink", "pasta", "sandwich", "soup", OTHER)
    unclear_label: ClassVar[str] = UNKNOWN_FOOD
    takes_new_kinds: ClassVar[bool] = True
    # Single windows of a meal are weak evidence; runs of them do far better.
    min_calibration_skill: ClassVar[float] = 0.35
    min_take_separation: ClassVar[float] = 3.0

    drinks: Sequence[str] = ("drink", "milktea", "tea", "water", "coffee")
    kind_threshold: float = 0.0
    knows_bites: bool = False
    menu_threshold: float = 0.4
    meal_pause_s: float = 300.0

    @property
    def menu_dishes(self) -> dict[str, str]:
        """The dishes that only a menu brings out, each with the label that it has otherwise."""
        return {}

    def comparable(self, truth: np.ndarray, found: np.ndarray) -> tuple[list[str], list[str]]:
        """A dish that it does not know should be `unknown_food`; or any food, if it names no dishes."""
        names = {dish: way for dish, way in self.menu_dishes.items() if way in self.labels}
        names |= {label: label for label in [*self.labels, ""]}
        named = np.array([names.get(label, UNKNOWN_FOOD) for label in truth], object)
        if self.kinds == list(CARRIES):
            return super().comparable(named, found)
        is_scored = (named != "") & (found != MISSING)
        return named[is_scored].tolist(), found[is_scored].tolist()


def is_motionless(watch: torch.Tensor) -> torch.Tensor:
    """(batch,) from (batch, 6, time)."""
    spread = watch.std(2)
    return (spread[:, :3].amax(1) < _UNWORN_ACC) & (spread[:, 3:].amax(1) < _UNWORN_GYRO)


def has_every_channel(watch: torch.Tensor) -> torch.Tensor:
    """With a dead channel, eating can still be found, but the food would be a guess."""
    return (watch.amax(2) > watch.amin(2)).all(1)
