"""CHOMP's training schedule: each sensor alone, then the fusion head on frozen backbones, then all of it."""

from dataclasses import dataclass
from typing import Any

import datasets
from torch import nn
from transformers import set_seed

from chew_hub.models.chomp import ChompConfig, ChompFeatureExtractor, ChompForChewingSide
from chew_hub.training.fitting import fit
from chew_hub.training.forest import ForestBaseline
from chew_hub.training.studies import (
    BY_PEOPLE,
    describe_study,
    has_real_kinds,
    refuse_scarce_kinds,
    validation_split,
)
from chew_hub.training.study_recipe import Outcome, StudyRecipe
from chew_hub.training.windows import window_dataset


@dataclass(frozen=True)
class ChompRecipe(StudyRecipe):
    """The defaults are the paper's, except that a test person's own statistics are only used if asked for.

    `test_statistics` is "training", the training people's, or "own" as in the paper.
    """

    sensors: tuple[str, ...] = ("mic", "bone", "imu")
    single_epochs: int = 100
    warmup_epochs: int = 3
    joint_epochs: int = 30
    single_learning_rate: float = 1e-3
    joint_learning_rate: float = 1e-4
    batch_size: int = 64
    patience: int = 20
    validation_share: float = 0.2
    test_statistics: str = "training"
    seed: int = 0
    validation: str = BY_PEOPLE

    def __call__(self, train: datasets.Dataset, test: datasets.Dataset) -> Outcome:
        if self.test_statistics not in ("training", "own"):
            raise ValueError(f"test_statistics must be training or own, not {self.test_statistics!r}")
        model, extractor = self.train(train)
        if self.test_statistics == "training":
            extractor = extractor.for_wearer(map(extractor.prepare, train.with_format("numpy")))
        return self.predict(model, extractor, test)

    def baselines(self) -> dict[str, Any]:
        try:
            import torchaudio  # noqa: F401
        except (ImportError, OSError):  # As beside a CPU-only torch.
            return {}
        return {"baseline: forest": ForestBaseline(self.sensors)}

    def train(self, study: datasets.Dataset) -> tuple[ChompForChewingSide, ChompFeatureExtractor]:
        config, extractor = ChompConfig(sensors=list(self.sensors)), ChompFeatureExtractor(self.sensors)
        refuse_scarce_kinds(study, extractor)
        windows = window_dataset(study, extractor, config)
        splits = validation_split(windows, self.validation_share, self.seed, self.validation, extractor)
        singles = {name: self._train_single(name, splits) for name in self.sensors}
        model = singles[self.sensors[0]] if len(singles) == 1 else self._train_fusion(config, singles, splits)
        model.config.kinds_from_real_data = has_real_kinds(study, windows, config)
        model.config.trained_on = describe_study(study, "earbud")
        return model, extractor

    def _fit(
        self, model: ChompForChewingSide, splits: list[datasets.Dataset], epochs: int, rate: float
    ) -> None:
        unused = [name for name in self.sensors if name not in model.config.sensors]
        train, validation = (split.remove_columns(unused) for split in splits)
        fit(
            model,
            train,
            validation,
            epochs=epochs,
            batch_size=self.batch_size,
            learning_rate=rate,
            seed=self.seed,
            patience=self.patience,
        )

    def _train_single(self, sensor: str, splits: list[datasets.Dataset]) -> ChompForChewingSide:
        set_seed(self.seed)
        model = ChompForChewingSide(ChompConfig(sensors=[sensor]))
        self._fit(model, splits, self.single_epochs, self.single_learning_rate)
        return model

    def _train_fusion(
        self, config: ChompConfig, singles: dict[str, ChompForChewingSide], splits: list[datasets.Dataset]
    ) -> ChompForChewingSide:
        set_seed(self.seed)
        model = ChompForChewingSide(config)
        model.backbones = nn.ModuleDict({name: single.backbones[name] for name, single in singles.items()})
        model.freeze_backbones(True)
        self._fit(model, splits, self.warmup_epochs, self.single_learning_rate)
        model.freeze_backbones(False)
        self._fit(model, splits, self.joint_epochs, self.joint_learning_rate)
        return model
