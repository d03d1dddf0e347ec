"""Checks on a checkpoint's files: that what is loaded is whole, and that what is written over is ours."""

import math
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

_FILES = ("config.json", "model.safetensors", "preprocessor_config.json")
# By how a setting's name ends, the least and the most that it may be. The first that fits applies.
_ABOVE_ZERO = (1e-9, math.inf)
_RANGES = {
    ("error_threshold",): _ABOVE_ZERO,
    ("_threshold", "_thresholds", "_transitions", "_emissions", "mask_ratio", "_above", "_dip", "dropout"): (
        0,
        1,
    ),
    ("hop_s", "window_s", "sampling_rates", "hop_lengths", "_size", "width", "members"): _ABOVE_ZERO,
    ("_s", "_hz", "_cost", "_weight", "_weights", "_windows", "_chews", "_logit", "_anchors", "_id"): (
        0,
        math.inf,
    ),
}


def refuse_out_of_range(settings: Mapping[str, Any]) -> None:
    """Raises ValueError for a setting whose name says that it is a number in a range, and which is not."""
    for name, value in settings.items():
        low, high = next((own for ends, own in _RANGES.items() if name.endswith(ends)), (None, None))
        if (
            value is None
            or name.startswith(("_", "label2"))
            or (low is None and not isinstance(value, float))
        ):
            continue
        low, high = -math.inf if low is None else low, high or math.inf
        for number in np.ravel(
            np.array(list(value.values()) if isinstance(value, Mapping) else value, object)
        ):
            if not (isinstance(number, Real) and math.isfinite(number) and low <= float(number) <= high):
                bounds = {-math.inf: "", _ABOVE_ZERO[0]: " above 0"}.get(low, f" from {low} to {high}")
                raise ValueError(f"the checkpoint's {name} must be a number{bounds}, not {number!r}")


def refuse_damaged(model: nn.Module, absent: list[str], source: Any) -> None:
    """Raises ValueError if any weight is `absent` from the checkpoint `source`, or is not a number."""
    if absent:
        raise ValueError(f"{source} is damaged: it lacks {len(absent)} weights, such as {min(absent)}")
    for name, values in model.state_dict().items():
        if not values.sum(dtype=torch.float32).isfinite():
            raise ValueError(f"{source} is damaged: its weight {name} holds NaN or infinity")


def refuse_foreign(folder: Path) -> None:
    """Raises FileExistsError where saving into `folder` would replace files that are not a checkpoint's."""
    config, weights, extractor = (folder / name for name in _FILES)
    if folder.exists() and not folder.is_dir():
        raise FileExistsError(f"{folder} is a file")
    marks = {config: (config, b'"trained_on"'), weights: (config, b'"trained_on"')}
    for path, (telling, mark) in (marks | {extractor: (extractor, b'"sampling_rates"')}).items():
        if path.exists() and not (telling.exists() and mark in telling.read_bytes()):
            raise FileExistsError(f"{path} is not a chew_hub checkpoint's, and would be written over")
