"""Going on from a window classifier's checkpoint, whatever its task and model."""

import copy
from dataclasses import dataclass
from typing import Any

import datasets
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from transformers import AutoFeatureExtractor, AutoModel, set_seed

from chew_hub.models.calibratable import CalibratableClassifier
from chew_hub.result import OTHER
from chew_hub.training.anchors import store_anchors
from chew_hub.training.fitting import column, fit, stored_batches
from chew_hub.training.studies import describe_study, has_real_kinds, named_foods, refuse_scarce_kinds
from chew_hub.training.study_recipe import StudyRecipe
from chew_hub.training.windows import window_dataset


class _KindsAlone(nn.Module):
    """Teaches a model its kinds through just the weights that its gate does not rest on."""

    def __init__(self, model: Any, batch: dict[str, torch.Tensor]) -> None:
        super().__init__()
        self.model, weights = model.eval(), list(model.parameters())
        encoding = model.encode(**batch) if isinstance(model, CalibratableClassifier) else None

        def resting_on(values: torch.Tensor) -> list[bool]:
            if not values.requires_grad:
                return [False] * len(weights)
            slopes = torch.autograd.grad(values.sum(), weights, retain_graph=True, allow_unused=True)
            return [slope is not None for slope in slopes]

        uses = zip(resting_on(encoding.kinds), resting_on(encoding.gate), strict=True) if encoding else ()
        if not any(learns := [for_kinds and not for_gate for for_kinds, for_gate in uses]):
            raise ValueError(f"this model cannot learn without recordings labelled {OTHER}; add some")
        for weight, own in zip(weights, learns, strict=True):
            weight.requires_grad_(own)

    def train(self, mode: bool = True) -> "_KindsAlone":
        """Batch statistics would move the gate too."""
        return self

    def forward(self, labels: torch.Tensor, **features: torch.Tensor) -> dict[str, torch.Tensor]:
        return {"loss": F.cross_entropy(self.model.encode(**features).kinds, labels)}


@dataclass(frozen=True)
class FineTuning(StudyRecipe):
    """The study's labels replace the checkpoint's, unless it has them all already.

    Without windows labelled `other`, only the kinds are learnt, and what counts as activity stays as it is.

    Args:
        start: The checkpoint's folder or Hub name.
        window_s: Another length of window than the checkpoint's, where its model can take one.
    """

    start: str = ""
    epochs: int = 10
    batch_size: int = 32
    learning_rate: float = 1e-3
    window_s: float = 0.0
    seed: int = 0

    def train(self, study: datasets.Dataset) -> tuple[Any, Any]:
        set_seed(self.seed)
        model, extractor = AutoModel.from_pretrained(self.start), self._extractor()
        config = model.config
        kinds = named_foods(study) - ({config.unclear_label} - {*config.kinds})
        if config.calibration or not kinds <= set(config.kinds):
            model = model.with_labels(
                config.labels if kinds <= set(config.kinds) else [*sorted(kinds), OTHER]
            )
        refuse_scarce_kinds(study, extractor)
        self._try_window(model, extractor, study)
        config, windows = model.config, window_dataset(study, extractor, model.config)
        labels, learner, lessons = column(windows, "labels"), model, windows
        if config.label2id[OTHER] not in labels:
            if len(kinds) < 2:
                raise ValueError(
                    f"the study has one class and nothing to tell it from; add {OTHER} or another"
                )
            lessons = windows.select(np.flatnonzero(labels >= 0))
            learner = _KindsAlone(model, next(stored_batches(lessons.take(2), model.device)))
        settings: Any = {
            name: getattr(self, name) for name in ("epochs", "batch_size", "learning_rate", "seed")
        }
        fit(learner, lessons, one_cycle=True, **settings)
        model.requires_grad_(True).eval()
        if learner is model and config.num_anchors:
            store_anchors(model, windows, self.seed)
        is_real = has_real_kinds(study, windows, config) and len(kinds) > 1
        config.kinds_from_real_data = is_real or (config.kinds_from_real_data and not config.has_new_kinds)
        config.trained_on = f"{describe_study(study, 'sensor')}; before that, {config.trained_on}"
        config.checkpoint_name = ""
        return model, extractor

    def _extractor(self) -> Any:
        extractor = copy.copy(AutoFeatureExtractor.from_pretrained(self.start).without_wearer())
        if self.window_s:
            extractor.window_s, extractor.hop_s = self.window_s, min(extractor.hop_s, self.window_s)
        return extractor

    def _try_window(self, model: Any, extractor: Any, study: datasets.Dataset) -> None:
        if not self.window_s:
            return
        recording = extractor.prepare(study.with_format("numpy")[0])
        span = next(extractor.spans(recording, 8))
        try:
            features = extractor.for_wearer([recording]).extract_whole(span)
            fits = len(model.eval()(**features).logits) == len(span.windows)
        except (RuntimeError, ValueError, IndexError):
            fits = False
        shapes = extractor.optional_shapes.items()
        if not fits or any(features[name].shape[1:] != shape for name, shape in shapes):
            raise ValueError(f"a {model.config.model_type} model cannot take windows of {self.window_s:g} s")
