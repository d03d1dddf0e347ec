"""Folders exported by the OpenEarable app: one CSV file per sensor group and earbud."""

import math
import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

from chew_hub.readers.devices.dialects import Dialect
from chew_hub.readers.devices.earbuds import Earbud
from chew_hub.readers.devices.oe import BONE_COUNTS_PER_G, OLD_GYRO_FACTOR, UNITS
from chew_hub.readers.devices.tables import read_table
from chew_hub.readers.errors import naming
from chew_hub.readers.formats.sound import read_sound
from chew_hub.readers.reader import ReadOptions
from chew_hub.recording import Stream
from chew_hub.sensors.devices import EARBUD_CHANNELS
from chew_hub.sensors.physics import GRAVITY, excerpts, gravity_level, rotation_gain
from chew_hub.sensors.units import STANDARD_UNITS, scaled
from chew_hub.signal.mixing import mono
from chew_hub.signal.resampling import end_to_end, resample, stack

_FILE_NAME = re.compile(
    r"(?!\._)(?P<device>.+?)(?:-(?P<side>[LR])-|_)"
    r"(?P<group>ACCELEROMETER|GYROSCOPE|BAROMETER|PHOTOPLETHYSMOGRAPHY)(?:_\d+)?\.csv",
    re.IGNORECASE,
)
_SOUNDS = "audio_*.[wW][aA][vV]"
_AXES = ("x", "y", "z")
# Group -> the part it becomes, and the columns to take.
_GROUPS = {
    "accelerometer": ("acc", _AXES),
    "gyroscope": ("gyro", _AXES),
    "barometer": ("pressure", EARBUD_CHANNELS["pressure"]),
    "photoplethysmography": ("ppg", EARBUD_CHANNELS["ppg"]),
}
_WAV_HEADER_BYTES = 44
_OLD_GYRO_STEP_DEG_S = 0.007622
_MOMENT_IN_NAME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d)\D?(\d\d)\D?(\d\d(?:\.\d+)?)")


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


def is_app_file(path: Path) -> bool:
    """Whether a file in an export is one that is read."""
    return bool(_FILE_NAME.fullmatch(path.name)) or path.match(_SOUNDS)


def read_app_export(folder: Path) -> list[Earbud]:
    """Every earbud in the folder; none if it is not an export."""
    devices: dict[tuple[str, str], list[tuple[Path, str]]] = {}
    for path in sorted(folder.iterdir()):
        if match := _FILE_NAME.fullmatch(path.name):
            key = match["device"], (match["side"] or "").upper()
            devices.setdefault(key, []).append((path, match["group"].lower()))
    earbuds = [_read_earbud(device, side, files) for (device, side), files in devices.items()]
    if earbuds and (sounds := sorted(folder.glob(_SOUNDS))):
        earbuds[0] = _with_sound(earbuds[0], sounds)
    return earbuds


def _with_sound(earbud: Earbud, paths: list[Path]) -> Earbud:
    """The app names neither the ear nor the microphone, so its sound is one channel, which gives no side."""
    moments = [_moment_in(path.name) for path in paths]
    if len(paths) > 1 and None in moments:
        raise ValueError(f"{paths[0].parent} holds {len(paths)} sound files whose names give no times")
    # The folder and the sound are named by the phone's clock, which the sensors do not share.
    began = _moment_in(paths[0].resolve().parent.name)
    if not (began and moments[0] and 0 <= moments[0] - began < earbud.end_s - earbud.start_s):
        began = moments[0]
    parts, notes = list[Stream](), earbud.notes
    for path, moment in zip(paths, moments, strict=True):
        if path.stat().st_size <= _WAV_HEADER_BYTES:
            notes += (f"{path.name} is empty and was left out",)
            continue
        with naming(path):
            sound, own_notes = read_sound(path)
        sound = resample(mono(sound), (parts[0] if parts else sound).sampling_rate)
        parts.append(replace(sound, start_s=earbud.start_s + (moment or 0) - (began or 0)))
        notes += own_notes
    sounds = {"mic": replace(end_to_end(parts), channels=EARBUD_CHANNELS["mic"][:1])} if parts else {}
    return replace(earbud, streams={**sounds, **earbud.streams}, notes=notes)


def _moment_in(name: str) -> float | None:
    found = _MOMENT_IN_NAME.search(name)
    return datetime.fromisoformat(":".join(found.groups()) + "Z").timestamp() if found else None


def _read_earbud(device: str, side: str, files: list[tuple[Path, str]]) -> Earbud:
    parts: dict[str, Stream] = {}
    notes, has_old_step = list[str](), False
    for path, group in files:
        with path.open("rb") as file:
            if len(file.read(4096).split()) < 3:
                notes.append(f"{path.name} is empty and was left out")
                continue
        with naming(path):
            table = read_table(path, ReadOptions(), Dialect(ticks_per_second=1e6))
            name, stream = _part(table.stream, group)
            if name in parts:
                raise ValueError(f"is a second {name} file for one earbud; keep one recording in a folder")
        parts[name] = stream
        notes += table.notes
        has_old_step |= name == "gyro" and _has_old_gyro_step(
            excerpts(replace(table.rows, sampling_rate=100))
        )
    if "gyro" in parts and (has_old_step or _turns_too_little(parts)):
        parts["gyro"] = scaled(parts["gyro"], [OLD_GYRO_FACTOR] * 3)
    if motion := [parts.pop(name) for name in ("acc", "gyro") if name in parts]:
        parts["imu"] = stack(motion)
    if not parts:
        raise ValueError("; ".join(notes))
    return Earbud(device, {"L": "left", "R": "right"}.get(side), parts, tuple(notes))


def _part(table: Stream, group: str) -> tuple[str, Stream]:
    name, wanted = _GROUPS[group]
    columns = [column.lower() for column in table.channels]
    if absent := [column for column in wanted if column not in columns]:
        raise ValueError(f"has no column {absent[0]!r}")
    stream = table.select([columns.index(column) for column in wanted], wanted)
    if name == "acc" and gravity_level(excerpts(stream), stream.sampling_rate) > 1000:
        # The bone sensor also calls itself an accelerometer, but reports counts.
        name, stream = "bone", scaled(stream, [GRAVITY / BONE_COUNTS_PER_G] * 3)
    if name in UNITS:
        return name, replace(stream, units=UNITS[name])
    stream = scaled(stream, [math.pi / 180 if name == "gyro" else 1] * 3)
    channels = tuple(f"{name}_{axis}" for axis in _AXES)
    return name, replace(stream, channels=channels, units=(STANDARD_UNITS[name],) * 3)


def _has_old_gyro_step(written: np.ndarray) -> bool:
    """An export names no firmware, but old firmware's values are multiples of a smaller step."""
    steps = written[(written != 0) & (np.abs(written) < 2)] / _OLD_GYRO_STEP_DEG_S
    is_whole = np.abs(steps - np.rint(steps)) < 0.05
    return len(steps) > 10 and is_whole.mean() > 0.8 and np.mean(np.rint(steps) % OLD_GYRO_FACTOR != 0) > 0.5


def _turns_too_little(parts: dict[str, Stream]) -> bool:
    """Where a spreadsheet has rounded that step away, gravity still turns 8 times further than it says."""
    if "acc" not in parts:
        return False
    both = stack([parts["gyro"], parts["acc"]])
    gyro, acc = np.split(excerpts(both), 2)
    return rotation_gain(gyro, acc, both.sampling_rate) > OLD_GYRO_FACTOR / 2
