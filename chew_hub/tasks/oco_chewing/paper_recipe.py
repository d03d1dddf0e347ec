"""The glasses paper's training set-up."""

from dataclasses import dataclass

import datasets
from transformers import set_seed

from chew_hub.models.oco_net import OcoNetConfig, OcoNetFeatureExtractor, OcoNetForChewing
from chew_hub.models.oco_net.feature_extraction_oco_net import RATE
from chew_hub.result import CHEWING, MEAL
from chew_hub.tasks.oco_chewing.meal_model import fit_meal_model
from chew_hub.training.fitting import column, fit
from chew_hub.training.studies import BY_PEOPLE, describe_study, refuse_scarce_kinds, validation_split
from chew_hub.training.study_recipe import StudyRecipe
from chew_hub.training.windows import window_dataset


@dataclass(frozen=True)
class OcoRecipe(StudyRecipe):
    """The defaults are the paper's. `sensors` are cheek, temple, left, right or single sensors."""

    network: str = "convlstm"
    sensors: tuple[str, ...] = ("cheek", "temple")
    window_s: float = 4.0
    epochs: int = 100
    batch_size: int = 256
    learning_rate: float = 1e-3
    patience: int = 15
    validation_share: float = 0.2
    seed: int = 0
    validation: str = BY_PEOPLE

    def train(self, study: datasets.Dataset) -> tuple[OcoNetForChewing, OcoNetFeatureExtractor]:
        config = OcoNetConfig(
            network=self.network, sensors=self.sensors, window_size=round(self.window_s * RATE)
        )
        config.trained_on = describe_study(study, "OCOsense")
        extractor = OcoNetFeatureExtractor(self.sensors, window_s=self.window_s)
        marked = [{interval["label"] for interval in row} for row in study.with_format(None)["intervals"]]
        # As in the paper, days with nothing but meal labels teach the meal model and not the network.
        lab = study.select(
            [row for row, labels in enumerate(marked) if MEAL not in labels or CHEWING in labels]
        )
        set_seed(self.seed)
        model = OcoNetForChewing(config)
        refuse_scarce_kinds(lab, extractor)
        windows = window_dataset(lab, extractor, config)
        train, validation = validation_split(
            windows, self.validation_share, self.seed, self.validation, extractor
        )
        fit(
            model,
            train,
            validation,
            epochs=self.epochs,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            seed=self.seed,
            patience=self.patience,
            by_macro_f1=True,
        )
        seen = set(column(train, "id"))
        unseen = [
            row for row, name in enumerate(column(study, "id")) if MEAL in marked[row] and name not in seen
        ]
        fit_meal_model(model, extractor, map(extractor.prepare, study.select(unseen).with_format("numpy")))
        return model, extractor
