"""The one in-memory form of a recording: named streams on a shared clock, with labelled intervals."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

MAX_DURATION_S = 14 * 24 * 3600
LONG_GAP_S = 600
_FLOAT = np.dtype(np.float32)


@dataclass(frozen=True)
class LazySamples:
    """Samples made on demand, so that a long recording never has to fit in memory.

    `read(start, stop)` is only asked for a non-empty range inside `shape`, which is (channels, time).
    """

    shape: tuple[int, int]
    read: Callable[[int, int], np.ndarray]
    dtype: np.dtype = _FLOAT


@dataclass(frozen=True, eq=False)
class Stream:
    """Evenly spaced samples of one sensor, (channels, time). A gap is a stretch of NaN.

    `channels` is empty where the source does not name them, and `units` where it does not state them.
    Where `start_s` is a date or a time of day, `utc_offset_s` is its zone's, or None for plain local time.
    `long_gaps` are the known gaps of over `LONG_GAP_S`, in seconds from `start_s`, which work may skip.
    """

    samples: np.ndarray | LazySamples
    sampling_rate: float
    channels: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    start_s: float = 0.0
    utc_offset_s: float | None = 0.0
    long_gaps: tuple[tuple[float, float], ...] = ()

    def __post_init__(self) -> None:
        if not 0 < self.sampling_rate < np.inf:
            raise ValueError(f"sampling_rate must be a positive number of Hz, not {self.sampling_rate}")
        if self.channels and len(self.channels) != self.channel_count:
            raise ValueError(f"{len(self.channels)} channels are named, but there are {self.channel_count}")

    @property
    def channel_count(self) -> int:
        return self.samples.shape[0]

    @property
    def length(self) -> int:
        return self.samples.shape[1]

    @property
    def end_s(self) -> float:
        return self.start_s + self.length / self.sampling_rate

    @property
    def stretches(self) -> list[tuple[float, float]]:
        """The start and end of each part between long gaps, by the recording's clock."""
        edges = [self.start_s, *(self.start_s + edge for gap in self.long_gaps for edge in gap), self.end_s]
        return list(zip(edges[::2], edges[1::2], strict=True))

    @property
    def data(self) -> np.ndarray:
        """All samples as float32."""
        return self.read(0, self.length)

    def read(self, start: int, stop: int) -> np.ndarray:
        """A float32 copy of samples `start` to `stop`, with NaN beyond either end."""
        block = np.empty((self.channel_count, stop - start), np.float32)
        first, last = max(start, 0), min(stop, self.length)
        if last - first < stop - start:
            block.fill(np.nan)
        if first < last:
            source = self.samples
            held = source.read(first, last) if isinstance(source, LazySamples) else source[:, first:last]
            block[:, first - start : last - start] = held
        return block

    def read_seconds(self, start_s: float, duration_s: float) -> np.ndarray:
        """Like `read`, by the recording's clock."""
        first = round((start_s - self.start_s) * self.sampling_rate)
        return self.read(first, first + round(duration_s * self.sampling_rate))

    def transformed(self, transform: Callable[[np.ndarray], np.ndarray]) -> "Stream":
        """A view that passes every block through a sample-by-sample `transform`."""
        lazy = LazySamples((self.channel_count, self.length), lambda a, b: transform(self.read(a, b)))
        return replace(self, samples=lazy)

    def part(self, start: int, stop: int) -> "Stream":
        """A view of samples `start` to `stop`, among which there is no long gap."""
        lazy = LazySamples((self.channel_count, stop - start), lambda a, b: self.read(start + a, start + b))
        return replace(self, samples=lazy, start_s=self.start_s + start / self.sampling_rate, long_gaps=())

    def select(self, rows: Sequence[int], channels: Sequence[str]) -> "Stream":
        """A view of some channels under new names."""
        if list(rows) == list(range(self.channel_count)):
            return replace(self, channels=tuple(channels))
        lazy = LazySamples((len(rows), self.length), lambda a, b: self.read(a, b)[list(rows)])
        units = tuple(self.units[row] for row in rows) if self.units else ()
        return replace(self, samples=lazy, channels=tuple(channels), units=units)


def long_gaps_of(streams: Iterable[Stream], origin_s: float = 0.0) -> tuple[tuple[float, float], ...]:
    """The gaps of over `LONG_GAP_S` in which none of the streams has a sample, in seconds from `origin_s`."""
    (_, reached_s), *later = sorted(stretch for stream in streams for stretch in stream.stretches)
    gaps = []
    for start_s, end_s in later:
        if start_s - reached_s > LONG_GAP_S:
            gaps.append((reached_s - origin_s, start_s - origin_s))
        reached_s = max(reached_s, end_s)
    return tuple(gaps)


class Interval(NamedTuple):
    """A labelled half-open stretch, in seconds. A point in time has `start == end`."""

    start: float
    end: float
    label: str


class Alignment(NamedTuple):
    """How two earbuds were put on one clock.

    `offset_s` is the right earbud's clock minus the left's, and None where no offset could be found.
    `method` is "given", "sync recording", "shared sound", "wall clock" or "failed".
    """

    offset_s: float | None
    method: str


@dataclass(frozen=True, eq=False)
class Recording:
    """Streams recorded together. Times are seconds from the first sample.

    `start_time` is that sample's ISO 8601 date and time, or time of day, where known.
    `notes` say what was lost or left out. With `has_given_channels`, the user named the channels.
    """

    streams: Mapping[str, Stream]
    intervals: tuple[Interval, ...] = ()
    start_time: str | None = None
    alignment: Alignment | None = None
    notes: tuple[str, ...] = ()
    has_given_channels: bool = False

    @property
    def duration_s(self) -> float:
        return max((stream.end_s for stream in self.streams.values()), default=0.0)

    @property
    def is_aligned(self) -> bool:
        """False where two devices' clocks could not be matched."""
        return self.alignment is None or self.alignment.offset_s is not None

    def with_notes(self, *notes: str) -> "Recording":
        return replace(self, notes=tuple(dict.fromkeys(self.notes + notes)))
