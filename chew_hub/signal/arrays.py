"""Steps that take a NumPy array, which is quicker on small inputs, or a tensor, which export needs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

Array = Any


def library_of(values: Array) -> Any:
    """torch for a tensor, and otherwise NumPy."""
    return torch if isinstance(values, torch.Tensor) else np


def windows_of(values: Array, size: int, hop: int) -> Array:
    """(channels, time) -> (windows, channels, size)."""
    if isinstance(values, torch.Tensor):
        return values.unfold(1, size, hop).transpose(0, 1)
    return sliding_window_view(values, size, axis=1)[:, ::hop].swapaxes(0, 1)


def in_slots(values: Array, slots: Sequence[int], count: int, axis: int = 0) -> Array:
    """With its entries along `axis` at `slots` among `count`, and zeros in the others."""
    if list(slots) == list(range(count)):
        return values
    library, leading = library_of(values), (slice(None),) * axis
    padded = library.concatenate([values, library.zeros_like(values[(*leading, slice(1))])], axis)
    return padded[(*leading, [slots.index(slot) if slot in slots else len(slots) for slot in range(count)])]
