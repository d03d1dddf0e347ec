"""The watch recordings of WISDM 2019 (Gary Weiss, Fordham University; CC BY 4.0)."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from chew_hub.readers.devices.wisdm import RATE as RATE
from chew_hub.readers.devices.wisdm import by_activity
from chew_hub.recording import Recording
from chew_hub.sensors.devices import motion_stream

FOODS = {"H": "soup", "I": "chips", "J": "pasta", "K": "drink", "L": "sandwich"}
ACTIVITIES = FOODS | {
    "A": "walking",
    "B": "jogging",
    "C": "stairs",
    "D": "sitting",
    "E": "standing",
    "F": "typing",
    "G": "brushing teeth",
    "M": "kicking",
    "O": "catching",
    "P": "dribbling",
    "Q": "writing",
    "R": "clapping",
    "S": "folding clothes",
}


def read_wisdm(folder: Path) -> Iterator[tuple[str, str, Recording]]:
    """(person, activity code, recording) for each activity that both sensors recorded."""
    paths = sorted(folder.rglob("data_*_accel_watch.txt"))
    if not paths:
        raise ValueError(
            f"{folder} holds no raw/watch/accel/data_*_accel_watch.txt; unpack the download first"
        )
    for path in paths:
        acc, gyro = (
            by_activity(path),
            by_activity(path.parent.parent / "gyro" / path.name.replace("accel", "gyro")),
        )
        for code in sorted(acc.keys() & gyro.keys() & ACTIVITIES.keys()):
            watch = motion_stream([acc[code], gyro[code]], "m/s^2", "rad/s")
            yield path.name.split("_")[1], code, Recording({"watch": replace(watch, start_s=0.0)})
