"""Samples that had to be parsed or decoded, kept on disk once they are many."""

import tempfile
import weakref

import numpy as np

from chew_hub.recording import LazySamples

_MOST_HELD_BYTES = 2**24


class Spool:
    """Takes blocks of (time, channels) in order. Its temporary file goes when its samples do."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MOST_HELD_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.length = self.channel_count = 0

    def add(self, block: np.ndarray) -> None:
        """Appends a block."""
        self.length, self.channel_count = self.length + len(block), block.shape[1]
        if block.size:
            self._file.write(np.ascontiguousarray(block, np.float32).data)

    def samples(self) -> np.ndarray | LazySamples:
        """All that was added, as (channels, time)."""
        self._file.seek(0)
        shape = (self.length, self.channel_count)
        if 4 * self.length * self.channel_count <= _MOST_HELD_BYTES:
            return np.frombuffer(self._file.read(), np.float32).reshape(shape).T.copy()
        # Mapped anew for each block, so that pages already read are let go.
        return LazySamples(shape[::-1], lambda a, b: np.memmap(self._file, np.float32, "r", 0, shape)[a:b].T)
