"""A watch and glasses, each with an accelerometer and a gyroscope."""

from dataclasses import replace

import numpy as np

from chew_hub.readers.layout import Layout, Sensor
from chew_hub.recording import Stream
from chew_hub.signal.resampling import stack

MOTION_CHANNELS = ("acc_x", "acc_y", "acc_z", "gyro_x", "gyro_y", "gyro_z")
CUISINE_LAYOUT: Layout = {"watch": Sensor(MOTION_CHANNELS), "glasses": Sensor(MOTION_CHANNELS)}


def motion_stream(parts: list[Stream], acc_unit: str, gyro_unit: str) -> Stream:
    """Acceleration then angular rate, in one stream or two, as one stream that states its units."""
    units = tuple(np.repeat([acc_unit, gyro_unit], 3).tolist())
    return replace(stack(parts), channels=MOTION_CHANNELS, units=units)
