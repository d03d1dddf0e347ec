"""The watch recordings of WISDM 2019 (Gary Weiss, Fordham University; CC BY 4.0)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from chew_hub.readers import lazy_pandas as pd
from chew_hub.readers.errors import naming
from chew_hub.recording import Recording, Stream
from chew_hub.sensors.devices import motion_stream
from chew_hub.signal.resampling import resample
from chew_hub.signal.timestamps import regularise

RATE = 20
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
            _by_activity(path),
            _by_activity(path.parent.parent / "gyro" / path.name.replace("accel", "gyro")),
        )
        for code in sorted(acc.keys() & gyro.keys() & ACTIVITIES.keys()):
            watch = motion_stream([acc[code], gyro[code]], "m/s^2", "rad/s")
            yield path.name.split("_")[1], code, Recording({"watch": replace(watch, start_s=0.0)})


def _by_activity(path: Path) -> dict[str, Stream]:
    def stream(rows: pd.DataFrame) -> Stream:
        values = rows[[3, 4, 5]].to_numpy(float).T
        return resample(
            regularise(rows[2].to_numpy() / 1e9, values, lambda i: f"line {rows.index[i] + 1}"), RATE
        )

    with naming(path):
        table = pd.read_csv(path, header=None, comment=";")
        return {str(code): stream(rows) for code, rows in table.groupby(1)}
