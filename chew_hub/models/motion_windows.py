"""Plain windows of watch and glasses motion."""

from typing import ClassVar

import numpy as np
import torch

from chew_hub.models.feature_extraction import Features, Span, WindowFeatureExtractor
from chew_hub.readers.motion import CUISINE_LAYOUT, MOTION_CHANNELS


class MotionWindows(WindowFeatureExtractor):
    """Each stream as (6, time), in m/s² and rad/s. A window is usable where every stream has acceleration."""

    layout = CUISINE_LAYOUT
    needs_every_stream = True
    windows_per_span: ClassVar[int] = 128
    # A trip to the mouth is about as long as a window, so a label need only cover the middle.
    label_margin_s = 2.5

    def extract(self, span: Span, device: torch.device) -> Features:
        features, usable = {}, np.ones(len(span.windows), bool)
        for name, excerpt in span.excerpts.items():
            samples = np.zeros((len(MOTION_CHANNELS), excerpt.samples.shape[1]), np.float32)
            samples[excerpt.slots] = excerpt.samples
            windows = torch.from_numpy(samples).to(device).unfold(1, *self.window_shape(name)).transpose(0, 1)
            features[name] = windows * torch.from_numpy(excerpt.live).to(device)[..., None]
            usable &= excerpt.present[:, :3].any(1)
        return features | {"usable": torch.from_numpy(usable).to(device)}
