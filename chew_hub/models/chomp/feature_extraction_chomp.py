import copy
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import and_
from typing import Any, Self

import numpy as np
import torch

from chew_hub.models.earbuds import ears_match, live_parts
from chew_hub.models.feature_extraction import Features, Span, WindowFeatureExtractor
from chew_hub.recording import Recording
from chew_hub.sensors.devices import EARBUD_LAYOUT
from chew_hub.signal.arrays import in_slots, windows_of
from chew_hub.signal.filters import band_pass
from chew_hub.signal.wavelets import scalogram

# Table 2 and section 4.1: sampling rate, hop length, and pass band in Hz.
PAPER_SENSORS = {
    "mic": (8000, 128, (0.1, 4000.0)),
    "bone": (1600, 32, (0.1, 800.0)),
    "imu": (100, 4, (0.1, 6.0)),
    "pressure": (100, 4, (0.1, 6.0)),
    "ppg": (50, 2, (0.1, 6.0)),
}
_STATISTICS_SPANS, _STATISTICS_WINDOWS = 4, 32


class ChompFeatureExtractor(WindowFeatureExtractor):
    """Band-passed 2 s windows at 50% overlap, as scalograms standardised per wearer, earbud and channel.

    Args:
        sensors: The model's sensors.
        sampling_rates, hop_lengths, pass_bands_hz: By sensor; the paper's unless given.
        num_scales: 64 in the paper.
        min_hz: 0.5 in the paper.
        wearer_statistics: By sensor, each channel's mean and standard deviation in dB. `calibrate` sets
            them. Without them each recording is standardised by itself, as in the paper.
    """

    layout = EARBUD_LAYOUT
    needs_every_stream = True
    context_s = 12.0

    def __init__(
        self,
        sensors: Sequence[str] = ("mic", "bone", "imu"),
        sampling_rates: dict[str, int] | None = None,
        hop_lengths: dict[str, int] | None = None,
        pass_bands_hz: dict[str, Sequence[float]] | None = None,
        window_s: float = 2.0,
        hop_s: float = 1.0,
        num_scales: int = 64,
        min_hz: float = 0.5,
        wearer_statistics: dict[str, list[list[float]]] | None = None,
        **kwargs: Any,
    ) -> None:
        def by_sensor(given: dict[str, Any] | None, column: int) -> dict[str, Any]:
            return {name: (given or {}).get(name, PAPER_SENSORS[name][column]) for name in sensors}

        super().__init__(by_sensor(sampling_rates, 0), window_s, hop_s, **kwargs)
        self.sensors = list(sensors)
        self.hop_lengths, self.pass_bands_hz = by_sensor(hop_lengths, 1), by_sensor(pass_bands_hz, 2)
        self.num_scales, self.min_hz, self.wearer_statistics = num_scales, min_hz, wearer_statistics

    def filtered_windows(self, span: Span, name: str) -> torch.Tensor:
        """(windows, channels, time), with zeros for channels that were not supplied."""
        excerpt = span.excerpts[name]
        filtered = band_pass(excerpt.samples, self.sampling_rates[name], *self.pass_bands_hz[name])
        inside = filtered[:, excerpt.inside]
        inside = torch.from_numpy(inside.astype(np.float32)) if isinstance(inside, np.ndarray) else inside
        return windows_of(in_slots(inside, excerpt.slots, excerpt.present.shape[1]), *self.window_shape(name))

    def _scalograms(self, span: Span, name: str, device: torch.device) -> torch.Tensor:
        windows = self.filtered_windows(span, name).to(device)
        return scalogram(
            windows, self.sampling_rates[name], self.hop_lengths[name], self.num_scales, self.min_hz
        )

    def for_wearer(self, recordings: Iterable[Recording]) -> Self:
        if self.wearer_statistics is not None:
            return self
        sums = {name: np.zeros((3, len(self.layout[name].channels))) for name in self.sensors}
        for recording in recordings:
            windows = range(len(self.grid(recording)))
            firsts = windows[::_STATISTICS_WINDOWS]
            for first in firsts[:: -(-len(firsts) // _STATISTICS_SPANS)]:
                span = self.span(recording, windows[first : first + _STATISTICS_WINDOWS])
                for name, own in self.moments(span).items():
                    sums[name] += own
        return self.with_moments(sums)

    def moments(self, span: Span) -> dict[str, np.ndarray]:
        sums = {}
        for name in self.sensors if self.wearer_statistics is None else ():
            values, live = self._scalograms(span, name, torch.device("cpu")), span.excerpts[name].live
            powers: list[Any] = [1, values.mean((2, 3)).numpy(), values.square().mean((2, 3)).numpy()]
            sums[name] = np.array([(power * live).sum(0) for power in powers], float)
        return sums

    def with_moments(self, moments: dict[str, np.ndarray]) -> Self:
        if not moments:
            return self
        fitted = copy.copy(self)
        fitted.wearer_statistics = {}
        for name, (count, first_moment, second_moment) in moments.items():
            mean = first_moment / count.clip(1)
            deviation = np.sqrt((second_moment / count.clip(1) - mean**2).clip(1))
            fitted.wearer_statistics[name] = [mean.tolist(), deviation.tolist()]
        return fitted

    def without_wearer(self) -> Self:
        blank = copy.copy(self)
        blank.wearer_statistics = None
        return blank

    def usable(self, span: Span) -> np.ndarray:
        """The network never met a flat or absent sensor, so it cannot judge a window with one."""
        return reduce(and_, (live_parts(span, name).any((1, 2)) for name in self.sensors))

    def extract(self, span: Span, device: torch.device) -> Features:
        if self.wearer_statistics is None:
            raise ValueError("call for_wearer first: CHOMP standardises by wearer")
        features = {}
        two_ears = ears_match(span)
        for name in self.sensors:
            mean, deviation = torch.tensor(self.wearer_statistics[name], device=device)[..., None, None]
            values = self._scalograms(span, name, device).sub_(mean).div_(deviation)
            live = live_parts(span, name)
            features[name] = _stand_in(values, span.excerpts[name].live, live.any(2))
            two_ears = two_ears & live.all((1, 2))
        flags = {"usable": self.usable(span), "two_ears": two_ears}
        return features | {name: torch.as_tensor(flag).to(device) for name, flag in flags.items()}


def _stand_in(values: torch.Tensor, channel_live: np.ndarray, ear_live: np.ndarray) -> torch.Tensor:
    """A dead channel takes its twin's scalogram from the other ear, or else the wearer's mean."""
    by_ear = channel_live.reshape(len(values), 2, -1) & ear_live[..., None]
    own = torch.as_tensor(by_ear).flatten(1).to(values.device)
    channels = torch.arange(own.shape[1], device=own.device)
    sources = torch.where(own, channels, channels.roll(len(channels) // 2))
    rows = sources + len(channels) * torch.arange(len(own), device=own.device)[:, None]
    chosen = values.flatten(0, 1).index_select(0, rows.flatten()).view_as(values)
    return chosen.mul_(own.gather(1, sources)[..., None, None])
