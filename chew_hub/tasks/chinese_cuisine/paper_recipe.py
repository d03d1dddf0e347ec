"""CuisineSense's training: both stages on eating alone, then a search for the gate's mask and threshold."""

from dataclasses import dataclass

import datasets
import numpy as np
import torch
from transformers import set_seed

from chew_hub.models.cuisine_sense import (
    CuisineSenseConfig,
    CuisineSenseFeatureExtractor,
    CuisineSenseForCuisine,
)
from chew_hub.training.fitting import column, encode_windows, fit, stored_batches
from chew_hub.training.studies import (
    BY_PEOPLE,
    describe_study,
    has_real_kinds,
    refuse_scarce_kinds,
    study_labels,
    validation_split,
)
from chew_hub.training.study_recipe import StudyRecipe
from chew_hub.training.windows import window_dataset

MASK_RATIOS = (0.05, 0.15, 0.3, 0.5, 0.75)
PERCENTILES = (50, 60, 70, 75, 80, 85, 90, 95, 99)
CONFIDENCES = tuple(tenths / 10 for tenths in range(1, 10))
_PAPER_PERCENTILE = 80


@dataclass(frozen=True)
class CuisineSenseRecipe(StudyRecipe):
    """The defaults are the paper's. `scale` shrinks every width, for machines without a GPU."""

    gate: str = "unet"
    classifier: str = "swin"
    sensors: tuple[str, ...] = ("watch", "glasses")
    watch_rate: int = 50
    scale: float = 1.0
    epochs: int = 100
    batch_size: int = 16
    learning_rate: float = 1e-4
    validation_share: float = 0.2
    seed: int = 0
    validation: str = BY_PEOPLE

    def train(self, study: datasets.Dataset) -> tuple[CuisineSenseForCuisine, CuisineSenseFeatureExtractor]:
        if self.watch_rate not in (25, 50, 100):
            raise ValueError("watch_rate must be 25, 50 or 100, so that a window halves evenly")
        rates = {"watch": self.watch_rate, "glasses": 10}
        extractor = CuisineSenseFeatureExtractor(
            sampling_rates={n: r for n, r in rates.items() if n in self.sensors}
        )
        config = CuisineSenseConfig(
            id2label=study_labels(study),
            sensors=list(self.sensors),
            window_size=extractor.window_shape("watch")[0],
            gate=self.gate,
            classifier=self.classifier,
            trained_on=describe_study(study, " and ".join(self.sensors)),
        )
        for name in ("gate_width", "swin_width", "resnet_width"):
            setattr(config, name, max(1, round(getattr(config, name) * self.scale)))
        set_seed(self.seed)
        model = CuisineSenseForCuisine(config)
        refuse_scarce_kinds(study, extractor)
        windows = window_dataset(study, extractor, config)
        train, validation = validation_split(
            windows, self.validation_share, self.seed, self.validation, extractor
        )
        eating = train.select(np.flatnonzero(column(train, "labels") != config.num_labels - 1))
        fit(
            model,
            eating,
            epochs=self.epochs,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            seed=self.seed,
        )
        tune_gate(model, validation)
        config.kinds_from_real_data = has_real_kinds(study, windows, config)
        return model, extractor


@torch.no_grad()
def tune_gate(model: CuisineSenseForCuisine, validation: datasets.Dataset) -> list[dict[str, float]]:
    """The paper's Figure 2, or without a gate its Table 2, best first. The best setting goes into the config.

    A threshold is a percentile of the eating windows' errors. With no other windows, the paper's is kept.
    """
    config, labels = model.config, column(validation, "labels")
    is_eating, table = labels != config.num_labels - 1, []
    if config.gate == "none":
        confidence, best = (x.numpy() for x in encode_windows(model, validation).kinds.softmax(1).max(1))
        for threshold in CONFIDENCES:
            predicted = np.where(confidence > threshold, best, config.num_labels - 1)
            table.append({"confidence_threshold": threshold, "accuracy": float(np.mean(predicted == labels))})
    elif is_eating.any():
        for ratio in (config.mask_ratio,) if is_eating.all() else MASK_RATIOS:
            batches = stored_batches(validation, model.device)
            errors = (
                torch.cat([model.eval().reconstruction_error(model.motion(b), ratio) for b in batches])
                .cpu()
                .numpy()
            )
            for percentile in (_PAPER_PERCENTILE,) if is_eating.all() else PERCENTILES:
                threshold = float(np.percentile(errors[is_eating], percentile))
                accuracy = float(np.mean((errors < threshold) == is_eating))
                table.append(
                    {
                        "mask_ratio": ratio,
                        "percentile": percentile,
                        "error_threshold": threshold,
                        "accuracy": accuracy,
                    }
                )
    else:
        raise ValueError("the validation people have no eating windows to set the gate's threshold by")
    table.sort(key=lambda setting: -setting["accuracy"])
    config.update({name: value for name, value in table[0].items() if hasattr(config, name)})
    return table
