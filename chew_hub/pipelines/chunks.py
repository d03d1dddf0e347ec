"""Chunks of samples as a recording that keeps growing, and forgets its past."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from chew_hub.models.base import RecordingFeatureExtractor
from chew_hub.recording import LazySamples, Recording, Stream
from chew_hub.sensors.arrays import MAX_CHANNELS, as_array
from chew_hub.sensors.frozen import FROZEN_ACCELERATION_S, without_frozen
from chew_hub.sensors.inputs import Rates, rate_of
from chew_hub.sensors.layout import Channels, channel_list, conform
from chew_hub.sensors.orientation import ChunkOrientation
from chew_hub.sensors.units import Units

_ENDLESS = 2**50
_FURTHEST_BEHIND_S = 600


class _Samples:
    """One stream's chunks, from the oldest that is still needed."""

    def __init__(self, first: np.ndarray, rate: float, axis: int) -> None:
        self.rate, self.axis, self.dtype, self.channel_count = rate, axis, first.dtype, first.shape[axis]
        if self.channel_count > MAX_CHANNELS:
            raise ValueError(f"{self.channel_count} channels is over the limit of {MAX_CHANNELS}")
        self.length = 0
        self._blocks: deque[tuple[int, np.ndarray]] = deque()
        self._fresh: list[np.ndarray] = []

    def add(self, chunk: np.ndarray) -> None:
        if chunk.ndim == 1:
            chunk = chunk.reshape(self.channel_count if self.channel_count == chunk.size else 1, -1)
        elif self.axis:
            chunk = chunk.T
        has_same_scale = chunk.dtype == self.dtype or chunk.dtype.kind == self.dtype.kind == "f"
        if len(chunk) != self.channel_count or not has_same_scale:
            raise ValueError(
                f"the first chunk had {self.channel_count} channels of {self.dtype}; "
                f"a later one has {len(chunk)} of {chunk.dtype}"
            )
        self._fresh.append(chunk.astype(np.float32))  # A copy: sound libraries reuse their buffer.
        self.length += chunk.shape[1]

    def read(self, start: int, stop: int) -> np.ndarray:
        if self._fresh:
            block = np.concatenate(self._fresh, 1)
            self._blocks.append((self.length - block.shape[1], block))
            self._fresh = []
        found = np.full((self.channel_count, stop - start), np.nan, np.float32)
        for first, block in self._blocks:
            a, b = max(start, first), min(stop, first + block.shape[1])
            if a < b:
                found[:, a - start : b - start] = block[:, a - first : b - first]
        return found

    def forget(self, before_s: float) -> None:
        self.read(0, 0)
        while self._blocks and self._blocks[0][0] + self._blocks[0][1].shape[1] < before_s * self.rate:
            self._blocks.popleft()


class GrowingRecording:
    """Takes chunks for `extractor`. The other arguments are those of a pipeline's call."""

    def __init__(
        self,
        extractor: RecordingFeatureExtractor,
        sampling_rate: Rates = None,
        channels: Channels = None,
        units: Units = None,
    ) -> None:
        if sampling_rate is None:
            raise ValueError("chunks carry no times: pass sampling_rate= (in Hz)")
        self.extractor, self.sampling_rate, self.units = extractor, sampling_rate, units
        self.channels = channel_list(channels) if isinstance(channels, str) else channels
        self._samples: dict[str, _Samples] = {}
        self._unsettled: dict[str, ChunkOrientation] = {}
        self._endless: Recording | None = None

    @property
    def duration_s(self) -> float:
        """As far as every stream has come."""
        if self._unsettled:
            return 0.0
        return min((samples.length / samples.rate for samples in self._samples.values()), default=0.0)

    def add(self, chunk: Any) -> None:
        arrays = chunk if isinstance(chunk, Mapping) else {next(iter(self.extractor.layout)): chunk}
        for name, values in arrays.items():
            if (array := as_array(np.reshape(values, 1) if np.ndim(values) == 0 else values)).size:
                if name in self._samples:
                    self._samples[name].add(array)
                    continue
                if name not in self._unsettled:
                    self._unsettled[name] = self._opened(name)
                if (axis := self._unsettled[name].add(array)) is not None:
                    self._settle(name, axis)
        leading_s = max((own.length / own.rate for own in self._samples.values()), default=0)
        if leading_s > self.duration_s + _FURTHEST_BEHIND_S:
            raise ValueError(
                f"one stream is over {_FURTHEST_BEHIND_S} s behind another; send NaN for lost samples"
            )

    def _settle(self, name: str, axis: int) -> None:
        held = self._unsettled.pop(name)
        self._samples[name] = _Samples(np.atleast_2d(held.chunks[0]), held.sampling_rate, axis)
        for chunk in held.chunks:
            self._samples[name].add(chunk)

    def _opened(self, name: str) -> ChunkOrientation:
        layout, rate = self.extractor.layout, rate_of(self.sampling_rate, name)
        if name not in layout or self._endless:
            expected = ", ".join(self._samples if self._endless else layout)
            raise ValueError(f"unexpected stream {name!r}; expected {expected}")
        if rate is None or not 0 < rate < np.inf:
            raise ValueError(f"pass a positive sampling_rate= for {name}")
        by_stream = (
            self.channels
            if isinstance(self.channels, Mapping)
            else {next(iter(self._samples | self._unsettled), name): self.channels}
        )
        return ChunkOrientation(layout[name], rate, len(by_stream.get(name) or ()))

    def recording(self) -> Recording:
        """All that has come. What has been forgotten reads as a gap."""
        for name, held in list(self._unsettled.items()):
            self._settle(name, held.final_axis())
        if not self._samples:
            raise ValueError(f"no samples came; the minimum is {self.extractor.shortest_s:g} s")
        if not self._endless:
            streams = {
                name: Stream(LazySamples((own.channel_count, _ENDLESS), own.read, own.dtype), own.rate)
                for name, own in self._samples.items()
            }
            conformed = conform(Recording(streams), self.extractor.layout, self.channels, self.units)
            usable = self.extractor.prepare(self._so_far(conformed))
            self._endless = replace(
                usable, streams={name: without_frozen(conformed.streams[name]) for name in usable.streams}
            )
        return self._so_far(self._endless)

    def _so_far(self, endless: Recording) -> Recording:
        streams = {}
        for name, stream in endless.streams.items():
            # A stream that was split off has the first one's chunks.
            length = self._samples.get(name, next(iter(self._samples.values()))).length
            streams[name] = replace(stream, samples=LazySamples((stream.channel_count, length), stream.read))
        return replace(endless, streams=streams)

    def forget(self, before_s: float) -> None:
        for samples in self._samples.values():
            samples.forget(before_s - FROZEN_ACCELERATION_S)  # That much shows that a sensor is frozen.
