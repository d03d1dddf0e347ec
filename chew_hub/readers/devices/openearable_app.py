"""Folders exported by the OpenEarable app: one CSV file per sensor group and earbud."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from chew_hub.readers.devices.earbuds import Earbud
from chew_hub.readers.devices.oe import BONE_COUNTS_PER_G, OLD_GYRO_FACTOR, UNITS
from chew_hub.readers.errors import naming
from chew_hub.readers.formats.delimited import truncation_notes
from chew_hub.readers.formats.table import read_table
from chew_hub.recording import Stream
from chew_hub.sensors.devices import EARBUD_CHANNELS
from chew_hub.sensors.units import GRAVITY, STANDARD_UNITS
from chew_hub.signal.resampling import stack

_FILE_NAME = re.compile(
    r"(?!\._)(?P<device>.+?)(?:-(?P<side>[LR])-|_)"
    r"(?P<group>ACCELEROMETER|GYROSCOPE|BAROMETER|PHOTOPLETHYSMOGRAPHY)(?:_\d+)?\.csv",
    re.IGNORECASE,
)
_AXES = ("x", "y", "z")
# Group -> the part it becomes, and the columns to take.
_GROUPS = {
    "accelerometer": ("acc", _AXES),
    "gyroscope": ("gyro", _AXES),
    "barometer": ("pressure", EARBUD_CHANNELS["pressure"]),
    "photoplethysmography": ("ppg", EARBUD_CHANNELS["ppg"]),
}
_OLD_GYRO_STEP_DEG_S = 0.007622


def is_app_export(folder: Path) -> bool:
    """Phone loggers use such names too, but not with this header and stamps in microseconds."""
    for path in sorted(folder.iterdir()):
        if match := _FILE_NAME.fullmatch(path.name):
            if match["side"] or "earable" in match["device"].lower():
                return True
            with path.open("rb") as file:
                head = file.read(4096)
            stamps = np.array(re.findall(rb"^(\d+)[,;\t]", head, re.MULTILINE), float)
            if b"timestamp" in head.lower() and len(stamps) > 2 and 200 <= np.diff(stamps).mean() <= 5e5:
                return True
    return False


def read_app_export(folder: Path) -> list[Earbud]:
    """Every earbud in the folder; none if it is not an export."""
    devices: dict[tuple[str, str], list[tuple[Path, str]]] = {}
    for path in sorted(folder.iterdir()):
        if match := _FILE_NAME.fullmatch(path.name):
            key = match["device"], (match["side"] or "").upper()
            devices.setdefault(key, []).append((path, match["group"].lower()))
    return [_read_earbud(device, side, files) for (device, side), files in devices.items()]


def _read_earbud(device: str, side: str, files: list[tuple[Path, str]]) -> Earbud:
    parts: dict[str, Stream] = {}
    notes = []
    for path, group in files:
        with naming(path):
            with path.open("rb") as file:
                if len(file.read(4096).split()) < 3:
                    notes.append(f"{path.name} is empty and was left out")
                    continue
            name, stream = _read_group(path, group)
            if name in parts:
                raise ValueError(f"is a second {name} file for one earbud; keep one recording in a folder")
            parts[name] = stream
            notes += truncation_notes(path)
    if motion := [parts.pop(name) for name in ("acc", "gyro") if name in parts]:
        parts["imu"] = stack(motion)
    if not parts:
        raise ValueError("; ".join(notes))
    return Earbud(device, {"L": "left", "R": "right"}.get(side), parts, tuple(notes))


def _read_group(path: Path, group: str) -> tuple[str, Stream]:
    name, wanted = _GROUPS[group]
    table = read_table(path, time_unit="us")
    columns = [column.lower() for column in table.channels]
    if absent := [column for column in wanted if column not in columns]:
        raise ValueError(f"has no column {absent[0]!r}")
    samples = table.data[[columns.index(column) for column in wanted]]
    if name == "acc" and np.nanmedian(np.linalg.norm(samples, axis=0)) > 1000:
        name = "bone"  # It also calls itself an accelerometer, but reports counts.
        samples *= GRAVITY / BONE_COUNTS_PER_G
    if name == "gyro":
        samples *= math.pi / 180 * (OLD_GYRO_FACTOR if _has_old_gyro_step(samples) else 1)
    if name in UNITS:
        return name, replace(table, samples=samples, channels=wanted, units=UNITS[name])
    channels = tuple(f"{name}_{axis}" for axis in _AXES)
    return name, replace(table, samples=samples, channels=channels, units=(STANDARD_UNITS[name],) * 3)


def _has_old_gyro_step(samples: np.ndarray) -> bool:
    """An export names no firmware, but old firmware's values are multiples of a smaller step."""
    steps = samples[np.abs(samples) < 2] / _OLD_GYRO_STEP_DEG_S
    is_whole = np.abs(steps - np.rint(steps)) < 0.05
    return len(steps) > 10 and is_whole.mean() > 0.8 and np.mean(np.rint(steps) % OLD_GYRO_FACTOR != 0) > 0.5
