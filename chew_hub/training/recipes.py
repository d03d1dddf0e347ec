"""Every task's recipes and data set builders, by the names that the command line uses."""

from typing import Any, NamedTuple

from chew_hub.training.bundled_chewing_side import BundledChewingSide
from chew_hub.training.bundled_oco_chewing import BundledOcoChewing
from chew_hub.training.chomp import ChompRecipe
from chew_hub.training.cuisine_sense import CuisineSenseRecipe
from chew_hub.training.forest import ForestBaseline
from chew_hub.training.oco import OcoRecipe
from chew_hub.training.wrist import WristRecipe


class Task(NamedTuple):
    """Recipes are dataclasses; the first is the default. One that needs a study is a method for folds too."""

    builder: str
    recipes: dict[str, Any]


TASKS = {
    "chewing-side": Task(
        "earbuds", {"paper": ChompRecipe, "bundled": BundledChewingSide, "forest": ForestBaseline}
    ),
    "oco-chewing": Task("ocosense", {"paper": OcoRecipe, "bundled": BundledOcoChewing}),
    "chinese-cuisine": Task("cuisinesense", {"wrist": WristRecipe, "paper": CuisineSenseRecipe}),
}
