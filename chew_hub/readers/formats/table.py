"""Tables of samples, with a time column or a given rate."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from chew_hub.readers import lazy_pandas as pd
from chew_hub.readers.formats.clocks import Clock, is_dates, is_time_name, looks_like_a_clock
from chew_hub.readers.formats.numbers import is_text, numbers
from chew_hub.readers.formats.spool import Spool
from chew_hub.readers.reader import ReadOptions
from chew_hub.recording import Stream
from chew_hub.sensors.arrays import NO_RATE
from chew_hub.sensors.motion_names import spaced
from chew_hub.signal.timestamps import regularise

_UNIT_IN_NAME = re.compile(
    r"(.*?)\s*[(\[](.*)[)\]]|(.*[xyz])[ _]+(m?g|m?dps|(?:rad|deg|°)[/_]?s|m[/_p]?s\^?[2²])", re.IGNORECASE
)
_COUNTER = re.compile(r"((sample|packet|frame|row|seq\w*) ?)?(index|idx|id|no|nr|num\w*|count\w*|unnamed 0)?")

Name = str | int


@dataclass(frozen=True)
class Conventions:
    """What is known of a device's tables, beyond what their headers say.

    Args:
        units: A pattern for column names, as lower-case words -> their unit.
        time: Such a pattern for the time column.
        ticks_per_second: The unit of its numbers.
        wraps_at: The count at which it starts again from 0.
    """

    units: Mapping[str, str] = field(default_factory=dict)
    time: str = ""
    ticks_per_second: float | None = None
    wraps_at: int = 0


class Table(NamedTuple):
    """The samples on an even grid; `rows`, the same as they were written; and whether they had stamps."""

    stream: Stream
    rows: Stream
    is_stamped: bool


def table_of(blocks: Iterable[pd.DataFrame], options: ReadOptions, known: Conventions | None = None) -> Table:
    """The numeric columns of `blocks`, which are indexed by line. Stamps win over `sampling_rate`."""
    blocks, known = iter(blocks), known or Conventions()
    if (first := next(blocks, None)) is None or first.empty:
        raise ValueError("has no rows")
    wanted = options.columns.split(",") if isinstance(options.columns, str) else options.columns
    time, channels = _chosen(first, wanted, known) if wanted else _found(first, known)
    date = next((name for name in first if spaced(str(name)) == "date" and name != time), None)
    if time is None or not re.match(r"\s*\d\d?:\d\d:", str(first[time].iloc[0])):
        date = None

    def stamps(block: pd.DataFrame) -> pd.Series:
        return block[time] if date is None else (block[date].astype(str) + " " + block[time]).rename(time)

    clock = None if time is None else Clock(stamps(first), known.ticks_per_second, known.wraps_at)
    spool, lines, are_text = Spool(), [], dict[Name, bool]()
    for block in chain([first], blocks):
        if clock and len(block := block[block[time].notna()] if block[time].hasnans else block):
            clock.add(stamps(block))
        lines.append(block.index)
        spool.add(_values(block, list(channels), are_text))
    # A column without a name or a value is a separator at the end of each line.
    used = {row: name for row, name in enumerate(channels) if not are_text.get(name, isinstance(name, int))}
    if not used:
        raise ValueError("has no column of samples")
    rows = Stream(spool.samples(), 1).select(list(used), ())
    if isinstance(rows.samples, np.ndarray) or rows.length * rows.channel_count < 2**22:
        rows = replace(rows, samples=rows.data)
    if clock:
        stamps_s = clock.seconds(options.sampling_rate)
        stream = regularise(stamps_s, rows.samples, lambda row: f"line {lines[0].append(lines[1:])[row]}")
        stream = replace(stream, utc_offset_s=clock.utc_offset_s)
    elif options.sampling_rate is None:
        raise ValueError(NO_RATE)
    else:
        stream = replace(rows, sampling_rate=float(options.sampling_rate))
    names = tuple(channels[name] for name in used.values())
    units = tuple(_unit(name, channels[name], known) for name in used.values())
    stream = replace(stream, channels=names if all(names) else (), units=units if any(names + units) else ())
    return Table(stream, rows, bool(clock))


def frame_stream(frame: pd.DataFrame, options: ReadOptions) -> Stream:
    """A pandas table with a row for each sample. Its index counts if it holds times."""
    has_times = frame.index.dtype.kind in "mM" or is_time_name(str(frame.index.name))
    frame = frame.reset_index(drop=not has_times)
    return table_of([frame.set_axis(pd.RangeIndex(1, len(frame) + 1))], options).stream


def _values(block: pd.DataFrame, names: Sequence[Name], are_text: dict[Name, bool]) -> np.ndarray:
    """(rows, columns). Whether a column is text is settled by the first block in which it has cells."""
    values = np.empty((len(names), len(block)), np.float32)
    for row, name in zip(values, names, strict=True):
        column = block[name]
        if name not in are_text and column.notna().any():
            are_text[name] = is_text(column)
        row[:] = np.nan if are_text.get(name, True) else numbers(column).to_numpy(float)
    return values.T


def _name_and_unit(name: Name) -> tuple[str, str]:
    if isinstance(name, int):
        return "", ""
    found = _UNIT_IN_NAME.fullmatch(name)
    return (found[1] or found[3] or name, found[2] or found[4] or "") if found else (name, "")


def _unit(column: Name, channel: str, known: Conventions) -> str:
    name, unit = _name_and_unit(column)
    usual = (own for pattern, own in known.units.items() if re.search(pattern, spaced(name or channel)))
    return unit or next(usual, "")


def _clocks(first: pd.DataFrame, known: Conventions) -> list[Name]:
    """The time columns, with the one to go by in front: the device's own, or else the finest."""
    named = [name for name in first if is_time_name(name) or first[name].dtype.kind in "mM"]
    own = [name for name in first if known.time and re.search(known.time, spaced(str(name)))]
    clocks = [name for name in own + named if first[name].notna().any()]
    clocks = [name for name in clocks if is_dates(first[name]) or not is_text(first[name])]
    clocks = [name for name in clocks if spaced(str(name)) != "date" or first[name].nunique() > 1]
    if clocks:
        return clocks if clocks[0] in own else sorted(clocks, key=lambda name: -first[name].nunique())
    if isinstance(leading := next(iter(first)), int) and looks_like_a_clock(first[leading]):
        return [leading]
    return [name for name in first if is_dates(first[name]) and first[name].nunique() > 1]


def _found(first: pd.DataFrame, known: Conventions) -> tuple[Name | None, dict[Name, str]]:
    """The time column, and each column that may hold samples -> its channel's name."""
    clocks, has_header = _clocks(first, known), any(isinstance(name, str) for name in first)

    def is_sensor(name: Any) -> bool:
        column = first[name]
        if name in clocks or is_time_name(name) or is_text(column):
            return False
        could_count = has_header and (isinstance(name, int) or _COUNTER.fullmatch(spaced(name)))
        return not (could_count and len(column) > 1 and (numbers(column).diff() == 1).mean() > 0.9)

    return next(iter(clocks), None), {name: _name_and_unit(name)[0] for name in filter(is_sensor, first)}


def _chosen(
    first: pd.DataFrame, columns: Sequence[str], known: Conventions
) -> tuple[Name | None, dict[Name, str]]:
    """The same from the user's `columns`, each given by its header or by its number from 1."""
    wanted = [[part.strip() for part in str(column).rpartition("=")[::2]] for column in columns]
    has_header = any(isinstance(name, str) for name in first)
    filled = [name for name in first if isinstance(name, str) or first[name].notna().any()]
    places: dict[str, Name] = {str(number): name for number, name in enumerate(filled, 1)}
    if not has_header and len(wanted) == len(places) and not any(name in places for _, name in wanted):
        wanted = [[name, number] for (_, name), number in zip(wanted, places, strict=True)]  # Its header.
    for name in (name for name in first if isinstance(name, str)):
        places |= {_name_and_unit(name)[0].lower(): name, name.lower(): name}
    time, channels = None, {}
    for position, (channel, name) in enumerate(wanted):
        if (found := places.get(name.lower())) is None:
            has = ", ".join(map(str, filled[:20])) if has_header else len(filled)
            raise ValueError(f"has no column {name!r}; it has {has}")
        is_leading_clock = (
            not channel and not position and len(wanted) > 1 and looks_like_a_clock(first[found])
        )
        if is_time_name(channel or found) or is_leading_clock:
            time = found if time is None else time
        else:
            numbers(first[found])
            channels[found] = channel  # A plain name keeps only its place, whatever the header calls it.
    return next(iter(_clocks(first, known)), None) if time is None else time, channels
