"""Training WristNet on a study of watch recordings: the recipe of the bundled chinese-cuisine checkpoint."""

from dataclasses import dataclass

import datasets
import numpy as np
import torch
from transformers import set_seed

from chew_hub.models.wrist_net import WristNetConfig, WristNetFeatureExtractor, WristNetForCuisine
from chew_hub.training.anchors import store_anchors, store_take_covariance
from chew_hub.training.fitting import column, fit, stored_batches
from chew_hub.training.studies import describe_study, has_real_kinds, study_labels
from chew_hub.training.study_recipe import StudyRecipe
from chew_hub.training.windows import window_dataset


@dataclass(frozen=True)
class WristRecipe(StudyRecipe):
    """Members train apart, each on all the eating and its own draw of the other windows.

    `name` and `credit` go into the checkpoint's name and its account of what it was trained on.
    """

    members: int = 3
    epochs: int = 11
    name: str = ""
    credit: str = ""
    seed: int = 0

    def train(self, study: datasets.Dataset) -> tuple[WristNetForCuisine, WristNetFeatureExtractor]:
        labels, extractor = study_labels(study), WristNetFeatureExtractor()
        config = WristNetConfig(
            id2label=labels, members=self.members, trained_on=describe_study(study, "watch")
        )
        config.checkpoint_name, config.credit = self.name, self.credit
        config.trained_on += f" ({self.credit})" if self.credit else ""
        set_seed(self.seed)
        model, rng = WristNetForCuisine(config), np.random.default_rng(self.seed)
        windows = window_dataset(study, extractor, config)
        is_other = column(windows, "labels") == len(labels) - 1
        if is_other.all() or not is_other.any():
            raise ValueError("the study needs windows of eating and windows labelled other")
        # Running is never taken for eating; sitting is. So calm windows are drawn more often.
        turning = torch.cat(
            [batch["watch"][:, 3:].std(2).mean(1) for batch in stored_batches(windows, model.device)]
        )
        chances = is_other / (1 + 3 * turning.cpu().double().numpy() ** 2)
        count = min(is_other.sum(), round(1.25 * (~is_other).sum()))
        for index in range(self.members):
            single = WristNetForCuisine(WristNetConfig(id2label=labels, members=1))
            others = rng.choice(len(windows), count, replace=False, p=chances / chances.sum())
            drawn = windows.select(np.concatenate([np.flatnonzero(~is_other), others]))
            fit(
                single,
                drawn,
                epochs=self.epochs,
                seed=100 * self.seed + index,
                one_cycle=True,
                batch_size=128,
                learning_rate=5e-3,
            )
            model.members[index] = single.members[0]
        store_anchors(model, windows, self.seed)
        store_take_covariance(model, windows)
        config.kinds_from_real_data = has_real_kinds(study, windows, config)
        return model, extractor
