"""One training run on Trainer, and running a model over stored windows."""

import tempfile
from typing import Any

import datasets
import numpy as np
import torch
from transformers import BatchFeature, EarlyStoppingCallback, Trainer, TrainingArguments

from chew_hub.models.modeling import Encoding, WindowClassifier


class _WholeBatches(torch.utils.data.Dataset[dict[str, torch.Tensor]]):
    """Reads a batch in one go. Splitting and restacking its rows costs more than a small model."""

    def __init__(self, windows: datasets.Dataset) -> None:
        self.windows = windows.remove_columns(["id", "subject"])

    def __len__(self) -> int:
        return len(self.windows)

    def __getitems__(self, indices: list[int]) -> dict[str, torch.Tensor]:
        table = self.windows.with_format("arrow")[indices]
        return {name: _tensor(table[name], self.windows.features[name]) for name in table.column_names}


def _tensor(column: Any, feature: Any) -> torch.Tensor:
    values = column.combine_chunks()
    values = getattr(values, "storage", values)
    while hasattr(values, "offsets"):
        values = values.flatten()
    shape = getattr(feature, "shape", (-1,) if isinstance(feature, datasets.List) else ())
    return torch.tensor(values.to_numpy(zero_copy_only=False)).view(len(column), *shape)


def _as_it_is(batch: Any) -> Any:
    return batch


def fit(
    model: WindowClassifier,
    train: datasets.Dataset,
    validation: datasets.Dataset | None = None,
    patience: int | None = None,
    **arguments: Any,
) -> None:
    """Trains in place with Adam. With `patience`, stops early and keeps the epoch that validated best.

    `arguments` go to TrainingArguments.
    """
    defaults = {
        "per_device_train_batch_size": 64,
        "per_device_eval_batch_size": 64,
        "lr_scheduler_type": "constant",
        "max_grad_norm": 0.0,
        "eval_strategy": "epoch" if validation else "no",
        "logging_strategy": "epoch",
        "save_strategy": "epoch" if patience else "no",
        "load_best_model_at_end": bool(patience),
        "save_total_limit": 1,
        "save_only_model": True,
        "prediction_loss_only": True,
        "remove_unused_columns": False,
        "dataloader_pin_memory": torch.cuda.is_available(),
        "report_to": "none",
    }
    with tempfile.TemporaryDirectory() as folder:
        settings = TrainingArguments(folder, **defaults | arguments)
        if len(train) % settings.train_batch_size == 1:  # Batch normalisation needs two windows.
            train = train.skip(1)
        Trainer(
            model,
            settings,
            data_collator=_as_it_is,
            train_dataset=_WholeBatches(train),
            eval_dataset=_WholeBatches(validation) if validation else None,
            callbacks=[EarlyStoppingCallback(patience)] if patience else None,
        ).train()
    model.eval()


@torch.no_grad()
def encode_windows(model: WindowClassifier, windows: datasets.Dataset) -> Encoding:
    reader = _WholeBatches(windows.remove_columns("labels"))
    batches = (reader.__getitems__(indices.tolist()) for indices in torch.arange(len(windows)).split(128))
    return Encoding.join(model.eval().encode(**BatchFeature(batch).to(model.device)) for batch in batches)


def column(windows: datasets.Dataset, name: str) -> np.ndarray:
    return np.array(windows.with_format(None)[name][:])
