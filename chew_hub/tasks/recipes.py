"""Every task's recipes and data set builders, by the names that the command line uses."""

from typing import Any, NamedTuple

from chew_hub.tasks.chewing_side.bundled_recipe import BundledChewingSide
from chew_hub.tasks.chewing_side.paper_recipe import ChompRecipe
from chew_hub.tasks.chinese_cuisine.paper_recipe import CuisineSenseRecipe
from chew_hub.tasks.chinese_cuisine.wrist_recipe import WristRecipe
from chew_hub.tasks.oco_chewing.bundled_recipe import BundledOcoChewing
from chew_hub.tasks.oco_chewing.paper_recipe import OcoRecipe
from chew_hub.tasks.speech_eating.bundled_recipe import BundledSpeechEating
from chew_hub.tasks.speech_eating.head_recipe import HeadRecipe
from chew_hub.tasks.speech_eating.paper_recipe import JointCtcRecipe
from chew_hub.training.forest import ForestBaseline


class Task(NamedTuple):
    """Recipes are dataclasses; the first is the default. One that needs a study is a method for folds too."""

    recipes: dict[str, Any]
    # The builders for a folder with a metadata.csv, for `simulated`, and for the paper's own layout.
    study: str
    simulated: str
    download: str | None = None


TASKS = {
    "chewing-side": Task(
        {"paper": ChompRecipe, "bundled": BundledChewingSide, "forest": ForestBaseline},
        "earbuds",
        "simulated-earbuds",
    ),
    "oco-chewing": Task({"paper": OcoRecipe, "bundled": BundledOcoChewing}, "ocosense", "simulated-ocosense"),
    "speech-eating": Task(
        {"head": HeadRecipe, "paper": JointCtcRecipe, "bundled": BundledSpeechEating},
        "audio",
        "simulated-audio",
    ),
    "chinese-cuisine": Task(
        {"wrist": WristRecipe, "paper": CuisineSenseRecipe}, "watch", "simulated-cuisinesense", "cuisinesense"
    ),
}


def published_baseline(recipe: Any) -> dict[str, Any]:
    """The cheap baseline that the recipe's paper sets beside it, if there is one and it can run here."""
    if not isinstance(recipe, ChompRecipe):
        return {}
    try:
        import torchaudio  # noqa: F401
    except (ImportError, OSError):  # As beside a CPU-only torch.
        return {}
    return {"baseline: forest": ForestBaseline(recipe.sensors)}
