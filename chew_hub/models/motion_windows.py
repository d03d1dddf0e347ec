"""Plain windows of watch and glasses motion."""

from typing import ClassVar

import torch

from chew_hub.models.feature_extraction import Features, Span, WindowFeatureExtractor
from chew_hub.result import BITE
from chew_hub.sensors.devices import CUISINE_LAYOUT, MOTION_CHANNELS
from chew_hub.signal.arrays import in_slots


class MotionWindows(WindowFeatureExtractor):
    """Each stream as (6, time), in m/s² and rad/s. These models need the watch's gyroscope."""

    layout = CUISINE_LAYOUT
    needs_every_stream = True
    windows_per_span: ClassVar[int] = 128
    # A trip to the mouth is about as long as a window, so a label need only cover the middle.
    label_margin_s = 2.5
    marks = (BITE,)

    def extract(self, span: Span, device: torch.device) -> Features:
        features, usable = {}, torch.ones(len(span.windows), dtype=torch.bool)
        for name, excerpt in span.excerpts.items():
            samples = in_slots(excerpt.samples, excerpt.slots, len(MOTION_CHANNELS))
            windows = torch.as_tensor(samples).to(device).unfold(1, *self.window_shape(name)).transpose(0, 1)
            features[name] = windows * torch.as_tensor(excerpt.live).to(device)[..., None]
            usable = usable & torch.as_tensor(excerpt.present[:, :3].any(1))
        usable = usable & torch.as_tensor(span.excerpts["watch"].live[:, 3:].any(1))
        return features | {"usable": usable.to(device)}
