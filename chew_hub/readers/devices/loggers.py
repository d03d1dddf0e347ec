"""Tables of samples: one file, or one for each sensor as phone and watch loggers write them."""

import re
from collections.abc import Sequence
from pathlib import Path

from chew_hub.readers.devices.earbuds import side_in_name
from chew_hub.readers.devices.ocosense import from_ocosense
from chew_hub.readers.devices.openearable_app import is_app_export
from chew_hub.readers.errors import naming
from chew_hub.readers.formats.delimited import truncation_notes
from chew_hub.readers.formats.table import TABLE_SUFFIXES, read_table
from chew_hub.readers.reader import Groups, Reader, ReadOptions
from chew_hub.recording import Recording
from chew_hub.sensors.layout import UNNAMED, Layout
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


class TableReader(Reader):
    """A table, or several whose names differ only in the sensor, such as p1_acc.csv and p1_gyro.csv."""

    suffixes = TABLE_SUFFIXES

    def matches(self, path: Path) -> bool:
        if not path.is_dir():
            return super().matches(path)
        groups = list(self.groups(sorted(path.glob("[!.]*"))))
        return len(groups) == 1 and any(file.stem.lower() == "gyroscope" for file in groups[0])

    def suits(self, layout: Layout) -> bool:
        return not all(sensor.is_sound for sensor in layout.values())

    def read(self, path: Path, options: ReadOptions) -> Recording:
        if together := path.is_dir() and self.read_together([path], options):
            return together
        with naming(path):
            table = read_table(path, options.sampling_rate, columns=options.columns)
            return (from_ocosense(table, path) or Recording({UNNAMED: table})).with_notes(
                *truncation_notes(path)
            )

    def groups(self, files: Sequence[Path]) -> Groups:
        groups: dict[tuple[Path, str], list[Path]] = {}
        for path in files:
            if path.suffix.lower() in TABLE_SUFFIXES and _file_quantity(path):
                # Some loggers also put the sensor's rate in the name.
                rest = re.sub(r"\d+ \d+ ?hz", "", _IN_FILE_NAME.sub("", spaced(path.stem)))
                groups.setdefault((path.parent, rest), []).append(path)
        return {
            tuple(own): "" for own in groups.values() if len(set(map(_file_quantity, own))) == len(own) > 1
        }

    def read_together(self, paths: Sequence[Path], options: ReadOptions) -> Recording | None:
        if paths[0].is_dir():
            groups = [] if is_app_export(paths[0]) else list(self.groups(sorted(paths[0].glob("[!.]*"))))
            if len(groups) > 1:
                raise ValueError(f"{paths[0]} holds {len(groups)} recordings; give the files of one")
            return _read_sensor_files(groups[0], options) if groups else None
        are_tables = all(map(self.matches, paths)) and not side_in_name(paths[0].name)
        return _read_sensor_files(paths, options) if are_tables or self.groups(paths) else None


def _file_quantity(path: Path) -> str | None:
    found = _IN_FILE_NAME.search(spaced(path.stem))
    return quantity_named(found[0]) if found and "uncalibrated" not in path.stem.lower() else None


def _read_sensor_files(paths: Sequence[Path], options: ReadOptions) -> Recording:
    """Acceleration and angular rate from separate tables on one clock."""
    parts: Parts = {}
    for path in paths:
        with naming(path):
            own = motion_parts(
                read_table(path, options.sampling_rate, columns=options.columns), _file_quantity(path)
            )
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
    return Recording({UNNAMED: stack(motion)}, notes=sum(map(truncation_notes, paths), ()))
