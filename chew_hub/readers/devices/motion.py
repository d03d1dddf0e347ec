"""A watch and glasses, each with an accelerometer and a gyroscope."""

from dataclasses import replace

import numpy as np

from chew_hub.recording import Stream
from chew_hub.sensors.devices import MOTION_CHANNELS
from chew_hub.signal.resampling import stack


def motion_stream(parts: list[Stream], acc_unit: str, gyro_unit: str) -> Stream:
    """Acceleration then angular rate, in one stream or two, as one stream that states its units."""
    units = tuple(np.repeat([acc_unit, gyro_unit], 3).tolist())
    return replace(stack(parts), channels=MOTION_CHANNELS, units=units)
