"""Tables of samples: one file, or one for each sensor as phone and watch loggers write them."""

import re
from collections.abc import Sequence
from pathlib import Path

from chew_hub.readers.devices.earbuds import side_in_name
from chew_hub.readers.devices.ocosense import from_ocosense
from chew_hub.readers.devices.openearable_app import is_app_export
from chew_hub.readers.devices.tables import LoggedTable, read_table
from chew_hub.readers.errors import naming
from chew_hub.readers.formats.blocks import PARQUET_SUFFIXES
from chew_hub.readers.formats.text import TEXT_SUFFIXES, WORKBOOK_SUFFIXES, sheets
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
)
from chew_hub.sensors.physics import GRAVITY, excerpts, gravity_level
from chew_hub.sensors.units import parse_units
from chew_hub.signal.resampling import stack

_IN_FILE_NAME = re.compile(
    rf"\b(?:(?:total|linear) ?)?(?:{ACC_WORD}|gyr(?:o(?:scope)?)?|gravity)(?: data)?\b"
)
# The files of an export that hold its motion, best first: Sensor Logger's Apple Watch, its Wear OS watch,
# its or phyphox's phone, its headphones, and Empatica's wristband.
_EXPORTS = (
    "wristmotion",
    "watch(accelerometer|totalacceleration|gravity|gyroscope)",
    "accelerometer|totalacceleration|linear accelerat(ion|ometer)|gravity|gyroscope|raw data",
    "headphone",
    "acc",
)
# Only an export has one of these beside its motion.
_EXPORT_MARKS = {
    "gyroscope",
    "wristmotion",
    "watchgyroscope",
    "gravity",
    "totalacceleration",
    "headphone",
    "meta",
}
_EXPORT_MARKS |= {"bvp", "eda"}
_FEWEST_SHEET_ROWS = 20


class TableReader(Reader):
    """A table; several whose names differ only in the sensor, as p1_acc.csv and p1_gyro.csv; or an export."""

    suffixes = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES)

    def matches(self, path: Path) -> bool:
        return bool(self.parts(path)) if path.is_dir() else super().matches(path)

    def suits(self, layout: Layout) -> bool:
        return not all(sensor.is_sound for sensor in layout.values())

    def read(self, path: Path, options: ReadOptions) -> Recording:
        paths = self.parts(path) if path.is_dir() else [path]
        tables = [table for own in paths for table in _tables_in(own, options)]
        if len(tables) > 1 or tables[0][1].kind != UNNAMED:
            return _motion_of(tables, paths)
        table = tables[0][1]
        glasses = from_ocosense(table.stream, table.head)
        return (glasses or Recording({UNNAMED: table.stream})).with_notes(*table.notes)

    def groups(self, files: Sequence[Path]) -> Groups:
        groups: dict[tuple[Path, str], list[Path]] = {}
        for path in files:
            if path.name.lower().endswith(self.suffixes) and _quantity_in(path.name):
                # Some loggers also put the sensor's rate in the name.
                rest = re.sub(r"\d+ \d+ ?hz", "", _IN_FILE_NAME.sub("", spaced(path.stem)))
                groups.setdefault((path.parent, rest), []).append(path)
        return {
            tuple(own): ""
            for own in groups.values()
            if len({_quantity_in(p.name) for p in own}) == len(own) > 1
        }

    def read_together(self, paths: Sequence[Path], options: ReadOptions) -> Recording | None:
        if paths[0].is_dir():
            groups = list(self.groups(sorted(paths[0].glob("[!.]*"))))
            if len(groups) != 1 or is_app_export(paths[0]):
                return None
            paths = groups[0]
        elif not self.groups(paths) and (side_in_name(paths[0].name) or not all(map(self.matches, paths))):
            return None
        return _motion_of([table for path in paths for table in _tables_in(path, options)], paths)

    def parts(self, folder: Path) -> list[Path]:
        """The tables of motion, if the folder is an export."""
        inside = {path: path.name.lower().partition(".")[0] for path in sorted(folder.iterdir())}
        if not _EXPORT_MARKS & set(inside.values()):
            return []
        # Sensor Logger leaves an empty file for a sensor that gave nothing.
        tables = [path for path in inside if Reader.matches(self, path) and path.stat().st_size > 200]
        found = ([path for path in tables if re.fullmatch(names, inside[path])] for names in _EXPORTS)
        return next(filter(None, found), [])


def _quantity_in(name: str) -> str | None:
    found = _IN_FILE_NAME.search(spaced(name))
    return quantity_named(found[0]) if found and "uncalibrated" not in name.lower() else None


def _tables_in(path: Path, options: ReadOptions) -> list[tuple[str, LoggedTable]]:
    """A file's table, or a workbook's sheet for each sensor, with the name that may tell the sensor."""
    with naming(path):
        if path.suffix.lower() not in WORKBOOK_SUFFIXES:
            return [(path.name, read_table(path, options))]
        found = sheets(path)
        found = {name: own for name, own in found.items() if own.count(b"\n") >= _FEWEST_SHEET_ROWS} or found
        if len(found) > 1:
            found = {
                n: own for n, own in found.items() if len(re.findall(rb"[A-Za-z]{3}", own[-2000:])) < 40
            } or found
        if len(found) == 1:
            return [(path.name, read_table(path, options, sheet=found.popitem()[1]))]
        if not (sensors := [name for name in found if _quantity_in(name)]):
            raise ValueError(f"has several sheets of samples ({', '.join(found)}); save each as its own file")
        return [(name, read_table(path, options, sheet=found[name])) for name in sensors]


def _motion_of(tables: Sequence[tuple[str, LoggedTable]], paths: Sequence[Path]) -> Recording:
    """Acceleration and angular rate from tables on one clock."""
    parts: Parts = {}
    with naming(paths[0]):
        for name, table in tables:
            if not (own := motion_parts(table.stream, _quantity_in(name))):
                raise ValueError(
                    f"{name} has no x, y and z of acceleration or angular rate; name them with columns="
                )
            if twice := own.keys() & parts.keys():
                raise ValueError(f"{name} is a second table of {min(twice)}")
            parts |= own
        if not parts.keys() & {"acc", "total", "linear"}:
            raise ValueError(f"and {tables[-1][0]} hold no acceleration")
        if max(own.start_s for own in parts.values()) >= min(own.end_s for own in parts.values()):
            raise ValueError(f"does not overlap {tables[-1][0]} in time")
        motion = motion_streams(parts)
        level = gravity_level(excerpts(motion[0]), motion[0].sampling_rate)
        if level < 0.8 and level * parse_units(motion[0].units[0]).get("acc", 1) < GRAVITY / 2:
            raise ValueError(
                "has acceleration with gravity taken out; add the logger's gravity or total acceleration file"
            )
    return Recording({tables[0][1].kind: stack(motion)}).with_notes(*(n for _, t in tables for n in t.notes))
