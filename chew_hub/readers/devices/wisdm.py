"""The raw text of WISDM 2019: for each sensor, rows of `person,activity,ns,x,y,z;`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from chew_hub.readers import lazy_pandas as pd
from chew_hub.readers.devices.dialects import PHONE_NOTE
from chew_hub.readers.errors import naming
from chew_hub.readers.reader import Groups, Reader, ReadOptions
from chew_hub.recording import Recording, Stream
from chew_hub.sensors.devices import MOTION_CHANNELS
from chew_hub.sensors.layout import UNNAMED, Layout
from chew_hub.signal.resampling import end_to_end, resample, stack
from chew_hub.signal.timestamps import regularise

RATE = 20
_ROW = re.compile(rb"\s*\d+,[A-Za-z]+,\d+(, ?[-+.\dEe]+){3};")
# Between activities whose clocks do not follow on. Longer than any model's window.
_PAUSE_S = 30.0


class WisdmReader(Reader):
    """An accelerometer's file, with its gyroscope's where that is given, beside it or in ../gyro."""

    def matches(self, path: Path) -> bool:
        if path.suffix.lower() not in (".txt", ".csv") or not path.is_file():
            return False
        with path.open("rb") as file:
            return bool(_ROW.match(file.read(200)))

    def suits(self, layout: Layout) -> bool:
        return "watch" in layout

    def groups(self, files: Sequence[Path]) -> Groups:
        return {(acc, gyro): "" for acc in files if (gyro := self._gyro_of(acc)) and gyro in files}

    def read(self, path: Path, options: ReadOptions) -> Recording:
        return _recording([path, *filter(None, [self._gyro_of(path)])])

    def read_together(self, paths: Sequence[Path], options: ReadOptions) -> Recording | None:
        if paths[0].is_dir():
            pairs = list(self.groups(sorted(paths[0].iterdir())))
            return _recording(pairs[0]) if len(pairs) == 1 else None
        is_pair = len(paths) == 2 and all(map(self.matches, paths))
        return _recording(sorted(paths, key=lambda path: "gyro" in path.name)) if is_pair else None

    def _gyro_of(self, path: Path) -> Path | None:
        name = path.name.replace("accel", "gyro")
        places = (path.with_name(name), path.parent.parent / "gyro" / name) if name != path.name else ()
        return next(filter(self.matches, places), None)


def by_activity(path: Path) -> dict[str, Stream]:
    """Each activity's code -> its three axes at 20 Hz, in the file's order."""

    def stream(rows: pd.DataFrame) -> Stream:
        values = rows[[3, 4, 5]].to_numpy(float).T
        return resample(
            regularise(rows[2].to_numpy() / 1e9, values, lambda i: f"line {rows.index[i] + 1}"), RATE
        )

    with naming(path):
        table = pd.read_csv(path, header=None, comment=";")
        if (count := table[0].nunique()) > 1:
            raise ValueError(f"holds {count} people; give each a file")
        return {str(code): stream(rows) for code, rows in table.groupby(1, sort=False)}


def _recording(paths: Sequence[Path]) -> Recording:
    if "gyro" in paths[0].name:
        raise ValueError(f"{paths[0]}: holds angular rate alone; give the accelerometer's file")
    sensors = [by_activity(path) for path in paths]
    placed: list[list[Stream]] = [[] for _ in sensors]
    notes, reached_s = [PHONE_NOTE] * ("phone" in paths[0].name), None
    for code, acc in sensors[0].items():
        shift_s = 0.0
        if reached_s is not None and not -1 < acc.start_s - reached_s < _PAUSE_S:
            shift_s = reached_s + _PAUSE_S - acc.start_s
            notes.append(f"the activities were recorded apart, and are laid in order {_PAUSE_S:g} s apart")
        reached_s = acc.end_s + shift_s
        for own, sensor in zip(placed, sensors, strict=True):
            if (part := sensor.get(code)) and abs(part.start_s - acc.start_s) < acc.end_s - acc.start_s:
                own.append(replace(part, start_s=part.start_s + shift_s))
    watch = stack([end_to_end(own) for own in placed if own])
    count = watch.channel_count
    watch = replace(watch, channels=MOTION_CHANNELS[:count], units=(("m/s^2",) * 3 + ("rad/s",) * 3)[:count])
    return Recording({UNNAMED: watch}).with_notes(*notes)
