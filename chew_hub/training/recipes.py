"""Every task's recipes and data set builders, by the names that the command line uses."""

from typing import Any, NamedTuple

from chew_hub.training.bundled_chewing_side import BundledChewingSide
from chew_hub.training.bundled_oco_chewing import BundledOcoChewing
from chew_hub.training.chomp import ChompRecipe
from chew_hub.training.cuisine_sense import CuisineSenseRecipe
from chew_hub.training.forest import ForestBaseline
from chew_hub.training.oco import OcoRecipe
from chew_hub.training.speech.bundled import BundledSpeechEating
from chew_hub.training.speech.head import HeadRecipe
from chew_hub.training.speech.paper import JointCtcRecipe
from chew_hub.training.wrist import WristRecipe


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
