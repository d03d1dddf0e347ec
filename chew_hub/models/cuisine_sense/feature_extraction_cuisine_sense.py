from dataclasses import replace
from typing import Any

import numpy as np

from chew_hub.models.motion_windows import MotionWindows
from chew_hub.recording import LazySamples, Stream


class CuisineSenseFeatureExtractor(MotionWindows):
    """10.24 s every 2.56 s. Glasses samples are repeated up to the watch's rate, as the authors do."""

    windows_per_span = 32

    def __init__(self, **kwargs: Any) -> None:
        paper: dict[str, Any] = {
            "sampling_rates": {"watch": 50, "glasses": 10},
            "window_s": 10.24,
            "hop_s": 2.56,
        }
        super().__init__(**paper | kwargs)

    def window_shape(self, name: str) -> tuple[int, int]:
        return super().window_shape("watch")

    def at_model_rate(self, name: str, stream: Stream) -> Stream:
        own, rate = super().at_model_rate(name, stream), self.sampling_rates["watch"]
        step = own.sampling_rate / rate

        def read(start: int, stop: int) -> np.ndarray:
            held = (np.arange(start, stop) * step + 1e-6).astype(int)
            return own.read(held[0], held[-1] + 1)[:, held - held[0]]

        return replace(
            own, samples=LazySamples((own.channel_count, round(own.length / step)), read), sampling_rate=rate
        )
