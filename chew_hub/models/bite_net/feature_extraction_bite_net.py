from typing import Any, ClassVar

import numpy as np
import torch
import torch.nn.functional as F

from chew_hub.decoding.bites import bite_targets
from chew_hub.models.bite_net.network import FRAME
from chew_hub.models.feature_extraction import Features, Span
from chew_hub.models.motion_windows import MotionWindows
from chew_hub.result import BITE
from chew_hub.sensors.devices import MOTION_CHANNELS, WRIST_LAYOUT
from chew_hub.signal.arrays import in_slots


class BiteNetFeatureExtractor(MotionWindows):
    """10 s of one wrist at 20 Hz, every 2.5 s, with 5 s more on both sides.

    A window needs all three axes of acceleration. Unless all three of the gyroscope live, they are zeros.
    """

    layout = WRIST_LAYOUT
    context_s = 5.0
    windows_per_span: ClassVar[int] = 64

    def __init__(self, **kwargs: Any) -> None:
        defaults: dict[str, Any] = {"sampling_rates": {"watch": 20}, "window_s": 10.0, "hop_s": 2.5}
        super().__init__(**defaults | kwargs)

    @property
    def context(self) -> int:
        """Samples on each side of a window."""
        return round(self.context_s * self.sampling_rates["watch"])

    @property
    def input_size(self) -> int:
        """Samples in a window and its context."""
        return self.window_shape("watch")[0] + 2 * self.context

    def extract(self, span: Span, device: torch.device) -> Features:
        excerpt = span.excerpts["watch"]
        samples = torch.as_tensor(in_slots(excerpt.samples, excerpt.slots, len(MOTION_CHANNELS))).to(device)
        lacking = (self.context - excerpt.inside.start, self.context - samples.shape[1] + excerpt.inside.stop)
        samples = F.pad(samples[None], lacking, "replicate")[0]
        windows = samples.unfold(1, self.input_size, self.window_shape("watch")[1]).transpose(0, 1)
        live, present = (torch.as_tensor(flags).to(device) for flags in (excerpt.live, excerpt.present))
        watch = torch.cat([windows[:, :3], windows[:, 3:] * live[:, 3:].all(1)[:, None, None]], 1)
        return {"watch": watch, "usable": present[:, :3].all(1)}

    def targets(self, span: Span) -> dict[str, np.ndarray]:
        """`bites`: (windows, frames), and NaN throughout a recording that has no bite labels."""
        marks = [(start + end) / 2 for start, end, label in span.recording.intervals if label == BITE]
        within = np.arange(0, self.input_size, FRAME) / self.sampling_rates["watch"] - self.context_s
        times = np.array(span.windows)[:, None] * self.hop_s + within
        return {"bites": bite_targets(times, marks) if marks else np.full(times.shape, np.nan, np.float32)}
