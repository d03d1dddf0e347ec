"""Arrays in files."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from chew_hub.recording import LazySamples, Stream
from chew_hub.sensors.arrays import array_stream, as_samples


def read_npy(path: Path, sampling_rate: float | None) -> Stream:
    def mapped() -> np.ndarray:
        """Mapped anew for each block, so that pages already read are let go."""
        return as_samples(np.lib.format.open_memmap(whole_path, mode="r"))

    whole_path = path.resolve()
    stream = array_stream(mapped(), sampling_rate)
    shape, dtype = (stream.channel_count, stream.length), stream.samples.dtype
    return replace(stream, samples=LazySamples(shape, lambda start, stop: mapped()[:, start:stop], dtype))
