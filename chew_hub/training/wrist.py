"""Training WristNet on a study of watch recordings: the recipe of the bundled chinese-cuisine checkpoint."""

import tempfile
from dataclasses import dataclass

import datasets
import numpy as np
from transformers import set_seed

from chew_hub.models.wrist_net import WristNetConfig, WristNetFeatureExtractor, WristNetForCuisine
from chew_hub.training.calibration_prior import store_anchors, store_take_covariance
from chew_hub.training.fitting import column, fit_from_scratch
from chew_hub.training.folds import StudyRecipe, describe_study, has_real_kinds, study_labels
from chew_hub.training.windows import window_dataset


@dataclass(frozen=True)
class WristRecipe(StudyRecipe):
    """Members train apart, each on all the eating and its own draw of as many other windows."""

    members: int = 3
    epochs: int = 8
    seed: int = 0

    def train(self, study: datasets.Dataset) -> tuple[WristNetForCuisine, WristNetFeatureExtractor]:
        labels, extractor = study_labels(study), WristNetFeatureExtractor()
        config = WristNetConfig(
            id2label=labels, members=self.members, trained_on=describe_study(study, "watch")
        )
        set_seed(self.seed)
        model, rng = WristNetForCuisine(config), np.random.default_rng(self.seed)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            windows = window_dataset(study, extractor, config, folder)
            is_other = column(windows, "labels") == len(labels) - 1
            if is_other.all() or not is_other.any():
                raise ValueError("the study needs windows of eating and windows labelled other")
            for index in range(self.members):
                single = WristNetForCuisine(WristNetConfig(id2label=labels, members=1))
                others = rng.permutation(np.flatnonzero(is_other))[: (~is_other).sum()]
                drawn = windows.select(np.concatenate([np.flatnonzero(~is_other), others]))
                fit_from_scratch(
                    single, drawn, self.epochs, 100 * self.seed + index, batch_size=128, learning_rate=5e-3
                )
                model.members[index] = single.members[0]
            store_anchors(model, windows, self.seed)
            store_take_covariance(model, windows)
            config.kinds_from_real_data = has_real_kinds(study, windows, config)
        return model, extractor
