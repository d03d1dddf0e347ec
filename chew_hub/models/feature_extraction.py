"""The base of every window classifier's feature extractor: resampling, and cutting into windows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from transformers import BatchFeature

from chew_hub.models.base import RecordingFeatureExtractor
from chew_hub.recording import Recording, Stream
from chew_hub.sensors.inputs import Rates
from chew_hub.sensors.layout import Channels
from chew_hub.sensors.units import Units
from chew_hub.signal.arrays import Array, in_slots, library_of, windows_of
from chew_hub.signal.gaps import bridge
from chew_hub.signal.resampling import resample
from chew_hub.signal.windows import WindowGrid

_MAX_ABSENT_SHARE = 0.1
_PARTS_PER_WINDOW = 8
# After resampling, a channel that has died is flat only to this share of the live ones.
_RESAMPLING_NOISE = 1e-5

Features = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Excerpt:
    """One stream over a span of windows, at the model's rate and with its gaps bridged.

    `samples` holds the supplied channels only, and `slots` their places in the layout. `present` and
    `varying` cover every channel of the layout. They may be arrays or tensors.
    """

    samples: Array  # (channels, time), with the extractor's context on both sides
    inside: slice  # the span itself
    slots: list[int]
    present: Array  # (windows, slots): the window holds nearly all its samples
    varying: Array  # (windows, slots, parts): present, and that part of the window is not flat

    @property
    def live(self) -> Array:
        """(windows, slots): present, and not flat throughout."""
        return self.varying.any(2)


@dataclass(frozen=True)
class Span:
    """Consecutive windows of a recording."""

    recording: Recording
    windows: range
    excerpts: dict[str, Excerpt]


class WindowFeatureExtractor(RecordingFeatureExtractor):
    """Subclasses set `layout` and implement `extract`.

    Args:
        sampling_rates: The streams that the model reads, each with the rate it learnt it at.
        window_s: The length of a window.
        hop_s: The time from one window to the next.
    """

    # Seconds read on both sides of a span, for filters to settle.
    context_s: ClassVar[float] = 0.0
    windows_per_span: ClassVar[int] = 64
    # Seconds at each end of a window that its training label need not cover.
    label_margin_s: ClassVar[float] = 0.0
    # The labels of events that leave a window's own label as it is.
    marks: ClassVar[tuple[str, ...]] = ()
    # By name, a window's shape of each input that `extract` leaves out where its sensor is absent.
    optional_shapes: ClassVar[Mapping[str, tuple[int, ...]]] = {}

    def __init__(self, sampling_rates: dict[str, int], window_s: float, hop_s: float, **kwargs: Any) -> None:
        super().__init__(sampling_rates, **kwargs)
        self.window_s, self.hop_s = window_s, hop_s

    @property
    def shortest_s(self) -> float:
        return self.window_s

    def extract(self, span: Span, device: torch.device) -> Features:
        """The model's inputs for each window, with `usable`: whether there is anything to judge it by."""
        raise NotImplementedError

    def extract_whole(self, span: Span) -> Features:
        """On the CPU, and with zeros for absent sensors, so that any recordings' windows make a batch."""
        zeros = {name: torch.zeros(len(span.windows), *shape) for name, shape in self.optional_shapes.items()}
        return zeros | self.extract(span, torch.device("cpu"))

    def targets(self, span: Span) -> dict[str, np.ndarray]:
        """What its model learns of each window from the recording's `marks`, besides the window's label."""
        return {}

    def for_wearer(self, recordings: Iterable[Recording]) -> Self:
        """The extractor with any per-wearer statistics that it lacks taken from prepared `recordings`."""
        return self

    def moments(self, span: Span) -> dict[str, np.ndarray]:
        """The span's share of the statistics that the extractor lacks. Shares add up."""
        return {}

    def with_moments(self, moments: dict[str, np.ndarray]) -> Self:
        return self

    def without_wearer(self) -> Self:
        return self

    def __call__(
        self,
        inputs: Any,
        sampling_rate: Rates = None,
        channels: Channels = None,
        units: Units = None,
        return_tensors: str = "pt",
    ) -> BatchFeature:
        """Every window of one recording, as a batch for the model."""
        recording = self.prepare(inputs, sampling_rate, channels, units)
        extractor = self.for_wearer([recording])
        batches = [extractor.extract_whole(span) for span in self.spans(recording)]
        joined = {name: torch.cat([batch[name] for batch in batches]) for name in batches[0]}
        return BatchFeature(joined, tensor_type=return_tensors)

    def grid(self, recording: Recording) -> WindowGrid:
        return WindowGrid(recording.duration_s, self.window_s, self.hop_s)

    def spans(
        self, recording: Recording, size: int | None = None, windows: range | None = None
    ) -> Iterator[Span]:
        windows, size = (
            range(len(self.grid(recording))) if windows is None else windows,
            size or self.windows_per_span,
        )
        for first in range(0, len(windows), size):
            yield self.span(recording, windows[first : first + size])

    def span(self, recording: Recording, windows: range) -> Span:
        excerpts = {
            name: self._excerpt(name, self.at_model_rate(name, stream), windows)
            for name, stream in recording.streams.items()
        }
        return Span(recording, windows, excerpts)

    def at_model_rate(self, name: str, stream: Stream) -> Stream:
        return resample(stream, self.sampling_rates[name])

    def window_shape(self, name: str) -> tuple[int, int]:
        """A window's length and hop in a stream's samples."""
        return round(self.window_s * self.sampling_rates[name]), round(self.hop_s * self.sampling_rates[name])

    def _excerpt(self, name: str, stream: Stream, windows: range) -> Excerpt:
        size, hop = self.window_shape(name)
        start = windows[0] * hop - round(stream.start_s * stream.sampling_rate)
        stop = start + (len(windows) - 1) * hop + size
        context = round(self.context_s * stream.sampling_rate)
        before, after = (min(context, max(0, room)) for room in (start, stream.length - stop))
        samples = stream.read(start - before, stop + after)
        absent = bridge(samples)
        return self.excerpt_of(name, stream, samples, slice(before, before + stop - start), absent)

    def excerpt_of(
        self,
        name: str,
        stream: Stream,
        samples: Array,
        inside: slice,
        absent: np.ndarray | None = None,
    ) -> Excerpt:
        size, hop = self.window_shape(name)
        layout = stream.channels if self.layout[name].takes_any else self.layout[name].channels
        slots = [layout.index(channel) for channel in stream.channels]
        parts = windows_of(samples[:, inside], size, hop)[..., : size - size % _PARTS_PER_WINDOW]
        parts, library = parts.reshape(*parts.shape[:2], _PARTS_PER_WINDOW, -1), library_of(samples)
        if self.layout[name].takes_any:  # Channels in unrelated units cannot be compared.
            varying = (parts != parts[..., :1]).any(3)
        else:
            ranges = library.amax(parts, 3) - library.amin(parts, 3)
            varying = ranges > _RESAMPLING_NOISE * library.amax(ranges, (1, 2))[:, None, None]
        present = (
            library.ones_like(varying[..., 0])
            if absent is None
            else windows_of(absent[:, inside], size, hop).mean(2) <= _MAX_ABSENT_SHARE
        )
        present, varying = (
            in_slots(flags, slots, len(layout), 1) for flags in (present, varying & present[..., None])
        )
        return Excerpt(samples, inside, slots, present, varying)
