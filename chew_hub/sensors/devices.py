"""The streams and channels of each kind of device."""

from dataclasses import replace

from chew_hub.recording import Stream
from chew_hub.sensors.layout import Layout, Sensor
from chew_hub.signal.resampling import stack

MOTION_CHANNELS = ("acc_x", "acc_y", "acc_z", "gyro_x", "gyro_y", "gyro_z")
CUISINE_LAYOUT: Layout = {"watch": Sensor(MOTION_CHANNELS), "glasses": Sensor(MOTION_CHANNELS)}
# Most research wristbands have no gyroscope.
WRIST_LAYOUT: Layout = {**CUISINE_LAYOUT, "watch": Sensor(MOTION_CHANNELS, (MOTION_CHANNELS[:3],))}

SIDES = ("left", "right")
EARBUD_CHANNELS = {
    "mic": ("inner", "outer"),
    "bone": ("x", "y", "z"),
    "imu": MOTION_CHANNELS,
    "pressure": ("pressure",),
    "ppg": ("red", "ir", "green"),
}


def _both_ears(name: str, channels: tuple[str, ...]) -> Sensor:
    """A lone earbud takes the left one's place; one ear never gives a side, so it makes no difference."""
    left, right = (tuple(f"{side}_{channel}" for channel in channels) for side in SIDES)
    aliases = dict(zip(channels, left, strict=True))
    if name == "mic":
        return Sensor(
            left + right, (left[:1],), aliases | {"left": left[0], "right": right[0]}, is_sound=True
        )
    if name == "bone":
        aliases = {f"bone_{channel}": slot for channel, slot in aliases.items()}
    return Sensor(left + right, (left,), aliases)


EARBUD_LAYOUT: Layout = {name: _both_ears(name, channels) for name, channels in EARBUD_CHANNELS.items()}

OCO_SENSORS = ("left_cheek", "right_cheek", "left_temple", "right_temple")
OCO_CHANNELS = tuple(f"{sensor}_{axis}" for sensor in OCO_SENSORS for axis in "xy")
OCO_LAYOUT: Layout = {"oco": Sensor(OCO_CHANNELS)}
ANY_JAW_LAYOUT: Layout = {"oco": Sensor(OCO_CHANNELS, takes_any=True)}
# Used where a file does not state its own. Sources give 144 and 240.
ASSUMED_COUNTS_PER_MM = 144.0


def millimetres_per_unit(stream: Stream) -> float:
    """An array with no unit is taken to hold the device's counts."""
    return 1.0 if "mm" in stream.units else 1 / ASSUMED_COUNTS_PER_MM


AUDIO_LAYOUT = {"audio": Sensor(("audio",), is_sound=True, takes_any=True)}


def motion_stream(parts: list[Stream], acc_unit: str, gyro_unit: str) -> Stream:
    """Acceleration then angular rate, in one stream or two, as one stream that states its units."""
    return replace(stack(parts), channels=MOTION_CHANNELS, units=(acc_unit,) * 3 + (gyro_unit,) * 3)
