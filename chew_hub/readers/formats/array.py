"""Arrays in .npy files."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from chew_hub.readers.errors import naming
from chew_hub.readers.reader import Reader, ReadOptions
from chew_hub.recording import LazySamples, Recording
from chew_hub.sensors.arrays import array_stream, as_samples
from chew_hub.sensors.layout import UNNAMED


class ArrayReader(Reader):
    """One array, which stays on disk."""

    suffixes = (".npy",)

    def read(self, path: Path, options: ReadOptions) -> Recording:
        def mapped() -> np.ndarray:
            """Mapped anew for each block, so that pages already read are let go."""
            return as_samples(np.lib.format.open_memmap(whole_path, mode="r"))

        whole_path = path.resolve()
        with naming(path):
            stream = array_stream(mapped(), options.sampling_rate)
        samples = LazySamples(
            (stream.channel_count, stream.length), lambda a, b: mapped()[:, a:b], stream.samples.dtype
        )
        return Recording({UNNAMED: replace(stream, samples=samples)})
