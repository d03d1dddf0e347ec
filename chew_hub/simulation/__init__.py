"""Simulated wearers and meals: one jaw and meal model, and one renderer per sensor."""

from chew_hub.simulation.days import script_day, script_free_meal
from chew_hub.simulation.earbuds import CONDITIONS, simulate_earbuds
from chew_hub.simulation.glasses import simulate_ocosense
from chew_hub.simulation.meal_sounds import simulate_table
from chew_hub.simulation.meals import ACTIVITIES, FOODS, Script, script_activity, script_meal, script_take
from chew_hub.simulation.sounds import SoundBank
from chew_hub.simulation.wearers import Wearer
from chew_hub.simulation.wrist import simulate_watch_and_glasses

__all__ = [
    "ACTIVITIES",
    "CONDITIONS",
    "FOODS",
    "Script",
    "SoundBank",
    "Wearer",
    "script_activity",
    "script_day",
    "script_free_meal",
    "script_meal",
    "script_take",
    "simulate_earbuds",
    "simulate_ocosense",
    "simulate_table",
    "simulate_watch_and_glasses",
]
