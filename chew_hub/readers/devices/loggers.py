"""Phone and watch loggers that write one file for each sensor."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from chew_hub.readers.errors import naming
from chew_hub.readers.formats.table import TABLE_SUFFIXES, read_table
from chew_hub.recording import Stream
from chew_hub.sensors.motion_names import (
    ACC_WORD,
    Parts,
    motion_parts,
    motion_streams,
    quantity_named,
    spaced,
    typical_size,
)
from chew_hub.sensors.units import GRAVITY, parse_units
from chew_hub.signal.resampling import stack

_IN_FILE_NAME = re.compile(
    rf"\b(?:(?:total|linear) ?)?(?:{ACC_WORD}|gyr(?:o(?:scope)?)?|gravity)(?: data)?\b"
)


def sensor_file_groups(paths: Iterable[Path]) -> list[tuple[Path, ...]]:
    """Tables whose names differ only in the sensor, such as p1_acc.csv and p1_gyro.csv."""
    groups: dict[tuple[Path, str], list[Path]] = {}
    for path in paths:
        name = spaced(path.stem)
        if path.suffix.lower() in TABLE_SUFFIXES and _IN_FILE_NAME.search(name) and _file_quantity(path):
            # Some loggers also put the sensor's rate in the name.
            groups.setdefault(
                (path.parent, re.sub(r"\d+ \d+ ?hz", "", _IN_FILE_NAME.sub("", name))), []
            ).append(path)
    return [
        tuple(group)
        for group in groups.values()
        if len({_file_quantity(path) for path in group}) == len(group) > 1
    ]


def _file_quantity(path: Path) -> str | None:
    found = _IN_FILE_NAME.search(spaced(path.stem))
    return quantity_named(found[0]) if found and "uncalibrated" not in path.stem.lower() else None


def read_sensor_files(
    paths: Sequence[Path], sampling_rate: float | None, columns: str | Sequence[str] | None
) -> Stream:
    """Acceleration and angular rate from separate tables on one clock."""
    parts: Parts = {}
    for path in paths:
        with naming(path):
            own = motion_parts(read_table(path, sampling_rate, columns=columns), _file_quantity(path))
            if not own:
                raise ValueError(
                    "has no x, y and z columns of acceleration or angular rate; name them with columns="
                )
            if twice := own.keys() & parts.keys():
                raise ValueError(f"is a second file of {min(twice)}")
            parts |= own
    with naming(paths[0]):
        motion = motion_streams(parts)
        if len(motion) < 2:
            raise ValueError(f"and {paths[-1].name} must hold acceleration and angular rate between them")
        if max(stream.start_s for stream in motion) >= min(stream.end_s for stream in motion):
            raise ValueError(f"does not overlap {paths[-1].name} in time")
        stated, size = parse_units(motion[0].units[0]), typical_size(motion[0])
        could_be_in_g = not stated and 0.8 < size < 1.35
        if size * stated.get("acc", 1) < 0.6 * GRAVITY and not could_be_in_g:
            raise ValueError(
                "has acceleration with gravity taken out; add the logger's gravity or total acceleration file"
            )
    return stack(motion)
