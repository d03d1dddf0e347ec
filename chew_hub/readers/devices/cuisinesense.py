"""One person eating one dish, in the layout that the CuisineSense authors publish."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from chew_hub.readers import lazy_pandas as pd
from chew_hub.readers.errors import naming
from chew_hub.readers.formats.clocks import clock_of
from chew_hub.readers.formats.delimited import read_delimited
from chew_hub.readers.formats.numbers import numbers
from chew_hub.readers.reader import Reader, ReadOptions
from chew_hub.recording import Interval, Recording, Stream
from chew_hub.sensors.devices import motion_stream
from chew_hub.signal.timestamps import regularise

_GLASSES_TIME = "接收时间"
_GLASSES_COLUMNS = [quantity + axis for quantity in ("加速度", "角速度") for axis in "xyz"]
_DAY_S = 86_400


class CuisineSenseReader(Reader):
    """A take's folder, which is named after its person."""

    def matches(self, path: Path) -> bool:
        return (path / "Others" / "accData.txt").is_file()

    def read(self, path: Path, options: ReadOptions) -> Recording:
        return read_cuisinesense_take(path)


def read_cuisinesense_take(folder: Path, dish: str = "eating") -> Recording:
    """What the video covers is labelled `dish` or other. Start times stay on the wall clock."""
    watch = motion_stream(
        [_read_watch(folder / "Others" / name) for name in ("accData.txt", "gyrData.txt")], "m/s^2", "deg/s"
    )
    streams = {"watch": watch}
    if (folder / "sensor.txt").is_file():
        glasses = motion_stream([_read_glasses(folder / "sensor.txt")], "g", "deg/s")
        # Some loggers write the time of day alone.
        days = round((watch.start_s - glasses.start_s) / _DAY_S)
        streams["glasses"] = replace(glasses, start_s=glasses.start_s + days * _DAY_S)
    intervals = _read_labels(folder, dish) if (folder / "data.csv").is_file() else ()
    return Recording(streams, intervals)


def _lines(path: Path) -> pd.Series:
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    numbered = pd.Series(lines, range(1, len(lines) + 1), dtype=str).str.strip()
    return numbered[numbered != ""]


def _stamped(times: pd.Series, columns: list[pd.Series]) -> Stream:
    values = np.stack([numbers(column).to_numpy(float) for column in columns])
    seconds, utc_offset_s = clock_of(times)
    return replace(
        regularise(seconds, values, lambda row: f"line {times.index[row]}"), utc_offset_s=utc_offset_s
    )


def _read_watch(path: Path) -> Stream:
    with naming(path):
        cells = _lines(path).str.split(n=3, expand=True).dropna()
        if len(cells.columns) < 4:
            raise ValueError("needs rows of x y z time")
        return _stamped(cells[3], [cells[axis] for axis in range(3)])


def _read_glasses(path: Path) -> Stream:
    with naming(path):
        table = read_delimited(path, _GLASSES_TIME).rename(
            columns=lambda name: str(name).partition("(")[0].strip()
        )
        if absent := [name for name in _GLASSES_COLUMNS if name not in table]:
            raise ValueError(f"has no column {absent[0].upper()}")
        return _stamped(table[_GLASSES_TIME], [table[name] for name in _GLASSES_COLUMNS])


def _read_labels(folder: Path, dish: str) -> tuple[Interval, ...]:
    with naming(folder / "time.txt"):
        frames_s = clock_of(_lines(folder / "time.txt"))[0]
    with naming(folder / "data.csv"):
        table = read_delimited(folder / "data.csv", "video_start_frame")
        if "video_end_frame" not in table:
            raise ValueError("has no column video_end_frame")
        starts, ends = numbers(table["video_start_frame"]), numbers(table["video_end_frame"])
        if (bad := ~((starts >= 0) & (starts <= ends) & (ends <= len(frames_s)))).any():
            raise ValueError(f"line {bad.idxmax()}: the frames are not among the {len(frames_s)} of time.txt")
    intervals, reached = [], float(frames_s[0])
    for start, end in np.sort(
        frames_s.take(np.stack([starts, ends], 1).astype(int), mode="clip"), 0
    ).tolist():
        intervals += [Interval(reached, start, "other"), Interval(start, end, dish)]
        reached = end
    intervals.append(Interval(reached, float(frames_s[-1]), "other"))
    return tuple(interval for interval in intervals if interval.end > interval.start)
