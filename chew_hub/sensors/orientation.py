"""Which side of a live chunk is time. A chunk can be shorter than it is wide, down to one frame."""

import numpy as np

from chew_hub.sensors.arrays import MAX_CHANNELS
from chew_hub.sensors.layout import Sensor

# Where the samples do not tell, a side that is longer than this is time.
_PLAUSIBLE_CHANNELS = 16
# Samples are first asked after this long if the longer side is time, and last if the shorter is.
_FIRST_ASKED_S, _LAST_ASKED_S = 1.0, 15.0
_FEWEST_STEPS = 256


class ChunkOrientation:
    """Holds a stream's first chunks until their shapes, or else their samples, tell.

    Args:
        sensor: What the stream is.
        sampling_rate: In Hz.
        named: The number of channels that the user named, or 0.
    """

    def __init__(self, sensor: Sensor, sampling_rate: float, named: int) -> None:
        self.sensor, self.sampling_rate, self.chunks = sensor, sampling_rate, list[np.ndarray]()
        self._usual = [named] if named else [len(sensor.channels), *map(len, sensor.shorter)]
        self._counts = range(1, MAX_CHANNELS + 1) if sensor.takes_any and not named else self._usual
        self._ask_at = 0.0

    def add(self, chunk: np.ndarray) -> int | None:
        """Takes a chunk. Gives the channels' axis, in a chunk made two-dimensional, once that is known."""
        self.chunks.append(chunk.copy())
        first, last = np.atleast_2d(self.chunks[0]).shape, np.atleast_2d(chunk).shape
        axes = [axis for axis in (0, 1) if first[axis] == last[axis] and first[axis] in self._counts]
        if len(axes) < 2 and self._usual[0] > 1 and first.count(self._usual[0]) == 1:
            return first.index(self._usual[0])
        if len(axes) < 2 or first == (1, 1):
            return axes[0] if axes else int(first[1] < first[0])
        enough = max(_FIRST_ASKED_S * self.sampling_rate, min(_FEWEST_STEPS, 5 * self.sampling_rate))
        if len(self.chunks) < max(self._ask_at, enough / max(first), 4):
            return None
        self._ask_at, axis = 1.25 * len(self.chunks), self._by_samples()
        has_waited = len(self.chunks) * min(first) >= _LAST_ASKED_S * self.sampling_rate
        return (
            self.final_axis() if axis is None and (has_waited or max(first) > _PLAUSIBLE_CHANNELS) else axis
        )

    def final_axis(self) -> int:
        """The channels' axis, when no more chunks can be waited for."""
        shape = np.atleast_2d(self.chunks[0]).shape
        if len(self.chunks) >= 4 and (axis := self._by_samples()) is not None:
            return axis
        if max(shape) > _PLAUSIBLE_CHANNELS or shape[0] == shape[1]:
            return int(shape[1] < shape[0])
        if self._usual[0] in shape and self._usual[0] > 1:
            return shape.index(self._usual[0])
        raise ValueError(
            f"a chunk of shape {self.chunks[0].shape} could be either way round; "
            "name its channels with channels="
        )

    def _by_samples(self) -> int | None:
        """A signal moves less from one moment to the next than from channel to channel, or chunk to chunk."""
        chunks = np.nan_to_num(np.stack([np.atleast_2d(chunk) for chunk in self.chunks]).astype(float))
        shorter = int(chunks.shape[2] < chunks.shape[1])
        chunks = chunks.swapaxes(1, 2) if shorter else chunks
        along, across = _steps(chunks), _steps(chunks.swapaxes(1, 2))
        if across.max() > 1.5 * along.max():
            return shorter
        is_rough = along.max() > max(1.5 * across.max(), 0.5 * chunks.std((0, 2)).mean())
        is_uneven = len(along) <= _PLAUSIBLE_CHANNELS and along[-1] > 3 * along[:-1].max()
        return 1 - shorter if is_rough or is_uneven else None


def _steps(chunks: np.ndarray) -> np.ndarray:
    """For each place in (chunks, channels, time), the typical step to the next sample in time."""
    joined = np.concatenate([chunks[:-1], chunks[1:, :, :1]], 2)
    return np.quantile(np.abs(np.diff(joined)).mean(1), 0.75, 0)
