from collections.abc import Sequence
from typing import Any

import torch

from chew_hub.models.feature_extraction import Features, Span, WindowFeatureExtractor
from chew_hub.models.oco_net.configuration_oco_net import sensors_named
from chew_hub.sensors.devices import OCO_CHANNELS, OCO_LAYOUT, OCO_SENSORS, millimetres_per_unit
from chew_hub.signal.arrays import in_slots
from chew_hub.signal.filters import median_filtered

RATE = 50


class OcoNetFeatureExtractor(WindowFeatureExtractor):
    """Median-filtered windows in mm, and their Fourier magnitudes: (x, y, |X|, |Y|) by time by sensor.

    Args:
        sensors: The model's.
        window_s, hop_s: 4 and 1 in the paper.
        median_size: 5 in the paper.
    """

    layout = OCO_LAYOUT
    context_s = 0.2
    windows_per_span = 256

    def __init__(self, sensors: Sequence[str] = OCO_SENSORS, median_size: int = 5, **kwargs: Any) -> None:
        paper: dict[str, Any] = {"sampling_rates": {"oco": RATE}, "window_s": 4.0, "hop_s": 1.0}
        super().__init__(**paper | kwargs)
        self.sensors, self.median_size = sensors_named(sensors), median_size

    def extract(self, span: Span, device: torch.device) -> Features:
        excerpt = span.excerpts["oco"]
        used = [OCO_CHANNELS.index(f"{sensor}_{axis}") for sensor in self.sensors for axis in "xy"]
        # An absent sensor reads as a dead one does: no movement.
        channels = in_slots(
            median_filtered(excerpt.samples, self.median_size), excerpt.slots, len(OCO_CHANNELS)
        )
        channels = channels[used, excerpt.inside] * millimetres_per_unit(span.recording.streams["oco"])
        windows = torch.as_tensor(channels).to(device).unfold(1, *self.window_shape("oco"))
        windows = windows.unflatten(0, (-1, 2)).permute(2, 1, 3, 0)
        spectra = torch.fft.fft(windows, dim=2, norm="ortho").abs()
        usable = torch.as_tensor(excerpt.present[:, used].any(1)).to(device)
        return {"oco": torch.cat([windows, spectra], 1), "usable": usable}
