"""Training a window classifier, and running it over stored windows."""

from collections.abc import Iterator
from typing import Any

import datasets
import numpy as np
import torch
from sklearn.metrics import f1_score
from transformers import EarlyStoppingCallback

from chew_hub.models.calibratable import CalibratableClassifier, Encoding
from chew_hub.training.trainer import ONE_CYCLE, run_trainer


class _WholeBatches(torch.utils.data.Dataset[dict[str, torch.Tensor]]):
    """Gathers batches straight from the mapped file. Row-by-row formatting costs more than a small model."""

    def __init__(self, windows: datasets.Dataset) -> None:
        self.rows = np.searchsorted(windows.data["row"].to_numpy(), column(windows, "row"))
        names = [name for name in windows.column_names if name not in ("id", "subject", "row")]
        batches = windows.data.table.select(names).to_batches()
        self.firsts = np.cumsum([0] + [len(batch) for batch in batches])
        self.blocks = {
            name: [_as_array(batch[name], windows.features[name]) for batch in batches] for name in names
        }

    def __len__(self) -> int:
        return len(self.rows)

    def __getitems__(self, indices: list[int]) -> dict[str, torch.Tensor]:
        block = np.searchsorted(self.firsts, self.rows[indices], "right") - 1
        places = list(zip(block.tolist(), (self.rows[indices] - self.firsts[block]).tolist(), strict=True))
        return {
            name: torch.from_numpy(np.array([own[b][row] for b, row in places]))
            for name, own in self.blocks.items()
        }


def _as_array(stored: Any, feature: Any) -> np.ndarray:
    values = getattr(stored, "storage", stored)
    while hasattr(values, "offsets"):
        values = values.flatten()
    shape = getattr(feature, "shape", (-1,) if isinstance(feature, datasets.List) else ())
    return values.to_numpy(zero_copy_only=False).reshape(len(stored), *shape)


def _as_it_is(batch: Any) -> Any:
    return batch


def _macro_f1(evaluated: Any) -> dict[str, float]:
    return {"macro_f1": f1_score(evaluated.label_ids, evaluated.predictions.argmax(1), average="macro")}


def fit(
    model: torch.nn.Module,
    train: datasets.Dataset,
    validation: datasets.Dataset | None = None,
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    seed: int,
    patience: int | None = None,
    by_macro_f1: bool = False,
    one_cycle: bool = False,
) -> None:
    """Trains in place: with plain Adam as the papers do, or with `one_cycle` on a cosine schedule of AdamW.

    With `patience`, it stops early and keeps the epoch of lowest validation loss, or of best macro-F1.
    """
    if len(train) % batch_size == 1:  # Batch normalisation needs two windows.
        train = train.skip(1)
    run_trainer(
        model,
        _WholeBatches(train),
        _WholeBatches(validation) if validation else None,
        collator=_as_it_is,
        compute_metrics=_macro_f1 if by_macro_f1 else None,
        callbacks=[EarlyStoppingCallback(patience)] if patience else [],
        num_train_epochs=epochs,
        per_device_train_batch_size=batch_size,
        per_device_eval_batch_size=64,
        learning_rate=learning_rate,
        seed=seed,
        load_best_model_at_end=bool(patience),
        metric_for_best_model="macro_f1" if by_macro_f1 else "loss",
        **(ONE_CYCLE if one_cycle else {}),
    )


def stored_batches(windows: datasets.Dataset, device: torch.device) -> Iterator[dict[str, torch.Tensor]]:
    """The model's inputs, in order."""
    reader = _WholeBatches(windows.remove_columns("labels"))
    for indices in torch.arange(len(windows)).split(128):
        yield {name: values.to(device) for name, values in reader.__getitems__(indices.tolist()).items()}


@torch.no_grad()
def encode_windows(model: CalibratableClassifier, windows: datasets.Dataset) -> Encoding:
    """The bare network's view of stored windows."""
    return Encoding.join(model.eval().encode(**batch) for batch in stored_batches(windows, model.device))


def column(windows: datasets.Dataset, name: str) -> np.ndarray:
    """One column of a data set, as an array."""
    return np.array(windows.with_format(None)[name][:])
