"""Every task's recipes and data set builders, by the names that the command line uses."""

from typing import Any, NamedTuple

from chew_hub.training.bundled_chewing_side import BundledChewingSide
from chew_hub.training.bundled_oco_chewing import BundledOcoChewing
from chew_hub.training.chomp import ChompRecipe
from chew_hub.training.forest import ForestBaseline
from chew_hub.training.oco import OcoRecipe


class Task(NamedTuple):
    """Recipes are dataclasses. One that needs a study is also a method for `cross_validate`."""

    builder: str
    recipes: dict[str, Any]


TASKS = {
    "chewing-side": Task(
        "earbuds", {"paper": ChompRecipe, "bundled": BundledChewingSide, "forest": ForestBaseline}
    ),
    "oco-chewing": Task("ocosense", {"paper": OcoRecipe, "bundled": BundledOcoChewing}),
}
