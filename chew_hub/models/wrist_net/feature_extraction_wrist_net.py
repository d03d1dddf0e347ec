from typing import Any

from chew_hub.models.motion_windows import MotionWindows


class WristNetFeatureExtractor(MotionWindows):
    """10 s of the watch at 20 Hz, every 2.5 s."""

    def __init__(self, **kwargs: Any) -> None:
        defaults: dict[str, Any] = {"sampling_rates": {"watch": 20}, "window_s": 10.0, "hop_s": 2.5}
        super().__init__(**defaults | kwargs)
