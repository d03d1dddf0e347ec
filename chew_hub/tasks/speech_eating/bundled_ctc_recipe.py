"""The recipe of the bundled speech-eating-ctc checkpoint."""

from dataclasses import dataclass

import datasets

from chew_hub.datasets import build
from chew_hub.models.speech import SpeechEatingFeatureExtractor, SpeechEatingModel
from chew_hub.result import SWALLOW
from chew_hub.simulation.sounds import CREDIT
from chew_hub.tasks.speech_eating.paper_recipe import JointCtcRecipe

BUNDLED = "speech-eating-ctc"


def open_sounds(folder: str, split: str) -> datasets.Dataset:
    """The train, validation or test split of the open sounds."""
    return build("open-sounds", data_dir=folder)["train"].filter(split.__eq__, input_columns="condition")


@dataclass(frozen=True)
class BundledJointCtc:
    """The `paper` recipe's frozen settings on the training split of the folder of open `sounds`."""

    sounds: str = ""
    clips: int = 366
    epochs: int = 5
    cache: str = ""
    seed: int = 0

    def train(self) -> tuple[SpeechEatingModel, SpeechEatingFeatureExtractor]:
        if not self.sounds:
            raise ValueError("this recipe needs the folder of open sounds: --set sounds=DIR")
        recipe = JointCtcRecipe(
            "C3", settings="frozen", clips=self.clips, epochs=self.epochs, cache=self.cache, seed=self.seed
        )
        model, extractor = recipe.train(open_sounds(self.sounds, "train"))
        model.config.update(
            {
                "checkpoint_name": BUNDLED,
                "swallows_hold": False,
                "licence": "cc-by-4.0",
                "credit": CREDIT,
                "trained_on": "the order of model-labelled events in real air-microphone sounds, joined with "
                "read English; on wav2vec2-base-960h",
                "event_spacing_s": {SWALLOW: 0.7},
            }
        )
        return model, extractor
