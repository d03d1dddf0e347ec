"""Arrays and tensors as streams."""

from typing import Any

import numpy as np
import torch

from chew_hub.recording import Stream

MAX_CHANNELS = 64
NO_RATE = "these samples carry no times: pass sampling_rate= (in Hz)"


def as_array(x: Any) -> np.ndarray:
    """A tensor or a nested list as an array of real numbers, with one or two dimensions."""
    if isinstance(x, torch.Tensor):
        x = x.detach().cpu()
        x = (x.float() if x.is_floating_point() else x).numpy()
    array = np.asarray(x)
    if array.dtype.kind not in "fiu":
        raise ValueError(f"a signal must hold real numbers, not {array.dtype}")
    if array.ndim not in (1, 2):
        raise ValueError(f"a signal is (channels, time) or (time, channels), not of shape {array.shape}")
    return array


def as_samples(x: Any) -> np.ndarray:
    """(channels, time) from an array either way round; time is the longer axis. Nothing is copied."""
    array = np.atleast_2d(as_array(x))
    rows, columns = array.shape
    return array.T if rows == 0 or rows > columns > 0 else array


def array_stream(x: Any, sampling_rate: float | None) -> Stream:
    """An array, either way round, as a stream at `sampling_rate` Hz."""
    samples = as_samples(x)
    if sampling_rate is None:
        raise ValueError(NO_RATE)
    if len(samples) > MAX_CHANNELS:
        raise ValueError(f"{len(samples)} channels is over the limit of {MAX_CHANNELS}")
    return Stream(samples, float(sampling_rate))


def pcm_to_float(stream: Stream) -> Stream:
    """Integer sound scaled to full scale 1. Float sound is returned as it is."""
    if stream.samples.dtype.kind == "f":
        return stream
    full_scale = 2.0 ** (8 * min(stream.samples.dtype.itemsize, 4) - 1)
    silence = full_scale if stream.samples.dtype.kind == "u" else 0.0
    return stream.transformed(lambda block: (block - silence) / full_scale)
