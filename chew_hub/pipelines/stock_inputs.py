"""The inputs that transformers' own audio pipelines take, as those of ours."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers.pipelines.pt_utils import KeyDataset

from chew_hub.readers import read
from chew_hub.recording import Recording

_AUDIO = "audio"


def is_many(inputs: Any) -> bool:
    """Whether `inputs` is a list, a data set or a column of recordings, and not one recording's samples."""
    if isinstance(inputs, list | tuple):
        return not inputs or not isinstance(inputs[0], list | tuple | int | float | np.number)
    return isinstance(inputs, torch.utils.data.Dataset) or any(
        hasattr(inputs, name) for name in ("column_names", "column_name")
    )


def each_of(inputs: Any) -> Iterable[Any]:
    """The recordings of what `is_many`."""
    if isinstance(inputs, KeyDataset):
        return (row[inputs.key] for row in each_of(inputs.dataset))
    if hasattr(getattr(inputs, "source", None), "column_names"):
        return (row[inputs.column_name] for row in each_of(inputs.source))
    # We decode an audio column ourselves: `datasets` needs torchcodec for it, and averages the channels.
    for name, feature in (getattr(inputs, "features", None) or {}).items():
        if hasattr(feature, "sampling_rate") and feature.decode:
            inputs = inputs.cast_column(name, type(feature)(decode=False))
    return inputs


def unwrapped(one: Any) -> Any:
    """A row's `audio` in place of the row, and a file's bytes, path or decoder as what they hold."""
    if isinstance(one, Mapping) and _AUDIO in one:
        inner = one[_AUDIO]
        if isinstance(inner, Mapping | bytes | str | os.PathLike) or hasattr(inner, "get_all_samples"):
            one = inner
    if hasattr(one, "get_all_samples"):
        samples = one.get_all_samples()
        return {"array": samples.data, "sampling_rate": samples.sample_rate}
    if isinstance(one, Mapping) and one.keys() == {"bytes", "path"}:
        one = one["bytes"] or one["path"]
    return _read_sound(one) if isinstance(one, bytes) else one


def _read_sound(content: bytes) -> Recording:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "sound.wav")).write_bytes(content)  # The reader goes by content.
        try:
            recording = read(path)
        except ValueError as error:
            raise ValueError(str(error).replace(str(path), "the bytes given")) from error
        return replace(
            recording, streams={n: replace(s, samples=s.data) for n, s in recording.streams.items()}
        )
