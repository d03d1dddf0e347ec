"""Tables of samples, with a time column or a given rate."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from chew_hub.readers import lazy_pandas as pd
from chew_hub.readers.formats.delimited import read_delimited
from chew_hub.readers.formats.numbers import numbers
from chew_hub.readers.reader import Columns
from chew_hub.recording import Stream
from chew_hub.sensors.arrays import array_stream
from chew_hub.signal.timestamps import regularise, typical_period

TABLE_SUFFIXES = {".csv", ".tsv", ".txt"}
_TIME_NAME = re.compile(
    r"(.*[\W_])?(time|timestamps?|datetime|seconds?|epoch?|elapsed)([\W_].*|[mun]?s)?|ts?([\W_].*)?"
)
_ZONE = re.compile(r"Z$|:\d\d(\.\d+)?\s?(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)$")
_TICKS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_UNIT_IN_NAME = re.compile(r"(.*?)\s*[(\[](.*)[)\]]")
# Stamps of unknown unit are read so that the rate lies between this and 1,000 times this.
_SLOWEST_HZ = 9.0
_UNIX_TIME_S = (1e9, 4e9)


def is_unix_time(seconds: float) -> bool:
    """Whether a clock that reads `seconds` has been set to a date."""
    return _UNIX_TIME_S[0] < seconds < _UNIX_TIME_S[1]


def read_table(
    path: Path, sampling_rate: float | None = None, time_unit: str | None = None, columns: Columns = None
) -> Stream:
    """The numeric columns as one stream, starting at the first stamp. Stamps win over `sampling_rate`."""
    table = read_delimited(path)
    if columns:
        table = _chosen(table, columns.split(",") if isinstance(columns, str) else columns)
    clocks = [name for name in table if _is_time_name(name)]
    if not clocks and _looks_like_a_clock(table.iloc[:, 0]) and not isinstance(table.columns[0], str):
        clocks = [table.columns[0]]
    if clocks:
        table = table[table[clocks[0]].notna()]
    used = [name for name in table if name not in clocks and not _is_words(table[name])]
    if not used:
        raise ValueError("has no column of samples")
    values = np.stack([numbers(table[name]).to_numpy(float) for name in used])
    if clocks:
        stamps_s = _seconds(table[clocks[0]], sampling_rate, time_unit)
        stream = regularise(stamps_s, values, lambda row: f"line {table.index[row]}")
        if _is_dates(table[clocks[0]]):
            stream = replace(stream, utc_offset_s=utc_offset_s(table[clocks[0]]))
    else:
        stream = replace(array_stream(values[0], sampling_rate), samples=values)
    if not all(isinstance(name, str) for name in used):
        return stream
    parts = [match.groups() if (match := _UNIT_IN_NAME.fullmatch(name)) else (name, "") for name in used]
    is_by_place = columns and all(name.startswith("#") for name, _ in parts)
    return replace(
        stream,
        channels=() if is_by_place else tuple(name for name, _ in parts),
        units=tuple(unit for _, unit in parts),
    )


def _is_time_name(name: str | int) -> bool:
    return bool(_TIME_NAME.fullmatch(re.sub(r"(?<=[a-z])(?=Time)", " ", str(name)).lower()))


def _chosen(table: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """The wanted columns and the clock. A column is given by its header, or by its number from 1."""
    wanted = [[part.strip() for part in str(column).rpartition("=")[::2]] for column in columns]
    known: dict[str, str | int] = {str(number): name for number, name in enumerate(table, 1)}
    if (
        not isinstance(table.columns[0], str)
        and len(wanted) == len(known)
        and not any(n in known for _, n in wanted)
    ):
        return table.set_axis([name for _, name in wanted], axis=1)  # They are the header that it lacks.
    for name in (name for name in table if isinstance(name, str)):
        known |= {name.partition("(")[0].partition("[")[0].strip().lower(): name, name.lower(): name}
    chosen: dict[str | int, pd.Series] = {}
    for position, (channel, name) in enumerate(wanted):
        if name.lower() not in known:
            has = ", ".join(map(str, list(table)[:20])) if isinstance(table.columns[0], str) else len(known)
            raise ValueError(f"has no column {name!r}; it has {has}")
        found = known[name.lower()]
        unit = _UNIT_IN_NAME.fullmatch(str(found))
        if not channel and (
            _is_time_name(found) or (position == 0 and len(wanted) > 1 and _looks_like_a_clock(table[found]))
        ):
            channel = str(found) if _is_time_name(found) else "time"
        # A plain name keeps only its place and its unit, whatever the header calls it.
        chosen[f"{channel or f'#{position}'} ({unit[2] if unit else ''})"] = table[found]
    clocks = [name for name in table if _is_time_name(name)]
    if not clocks and not isinstance(table.columns[0], str) and _looks_like_a_clock(table.iloc[:, 0]):
        clocks = [table.columns[0]]
    if clocks and not any(map(_is_time_name, chosen)):
        chosen[f"time {clocks[0]}"] = table[clocks[0]]
    return pd.DataFrame(chosen)


def _is_words(column: pd.Series) -> bool:
    if pd.api.types.is_numeric_dtype(column):
        return False
    return (
        column.dropna()
        .head(100)
        .astype(str)
        .str.contains("^\\s*[-+.(\N{MINUS SIGN}0-9\N{FULLWIDTH DIGIT ZERO}-\N{FULLWIDTH DIGIT NINE}]")
        .mean()
        < 0.5
    )


def _is_dates(column: pd.Series) -> bool:
    return not pd.api.types.is_numeric_dtype(column) and ":" in str(column.iloc[0])


def _looks_like_a_clock(column: pd.Series) -> bool:
    if _is_dates(column) or _is_words(column):
        return _is_dates(column)
    return len(column) > 20 and bool((numbers(column).diff(10).dropna() > 0).mean() > 0.99)


def _seconds(column: pd.Series, sampling_rate: float | None, time_unit: str | None) -> np.ndarray:
    if _is_dates(column):
        return clock_seconds(column)
    stamps = numbers(column).to_numpy(float)
    if not np.isfinite(stamps).all():
        raise ValueError(f"line {column.index[np.isfinite(stamps).argmin()]}: the time is not finite")
    words = re.findall(r"[a-z]+", str(column.name).lower().replace("µ", "u"))
    unit = time_unit or next((word for word in words if word in _TICKS_PER_SECOND), None)
    if unit:
        return stamps / _TICKS_PER_SECOND[unit]
    period = typical_period(stamps, np.arange(len(stamps)))
    rates = {ticks: ticks / period for ticks in _TICKS_PER_SECOND.values()}
    # A clock counting from boot in a finer unit can also land on a Unix time, but not with a sensor's rate.
    ticks = next((t for t, rate in rates.items() if is_unix_time(np.median(stamps) / t) and rate > 0.9), None)
    if sampling_rate is None and rates[1.0] > 0.9 and (stamps % 1).any():
        return stamps  # Finer units come as whole numbers.
    slowest_hz = sampling_rate / 30 if sampling_rate else _SLOWEST_HZ
    return stamps / (ticks or next((t for t, rate in rates.items() if rate >= slowest_hz), 1e9))


def clock_seconds(column: pd.Series) -> np.ndarray:
    """Dates or times of day, as seconds."""
    text = column.astype(str).str.strip().str.replace(",", ".")
    if re.match(r"\d{1,2}:", text.iloc[0]):
        stamps = pd.to_timedelta(text, errors="coerce").dt.total_seconds()
        stamps += 86400 * (stamps.diff() < -23.5 * 3600).cumsum()
    else:
        stamps = _dated_seconds(text)
    if stamps.isna().any():
        line = stamps.isna().idxmax()
        raise ValueError(f"line {line}: {column[line]!r} is not a time")
    seconds = stamps.to_numpy(float)
    if _ZONE.search(text.iloc[0]):
        return seconds
    # Local time: a step of one hour, on the hour and at night, is a daylight-saving change.
    steps = np.diff(seconds, prepend=seconds[0])
    changed = (np.abs(np.abs(steps) - 3600) < 1) & (seconds % 3600 < 1) & (seconds % 86400 < 5 * 3600)
    return seconds - 3600 * np.cumsum(np.sign(steps) * changed)


def utc_offset_s(column: pd.Series) -> float | None:
    """Of the first date in a column, or None if it states no zone."""
    zone = _ZONE.search(str(column.iloc[0]).strip().replace(",", "."))
    if not zone or not zone["sign"]:
        return zone and 0.0
    return float(f"{zone['sign']}{60 * (60 * int(zone['hours']) + int(zone['minutes']))}")


def _dated_seconds(text: pd.Series) -> pd.Series:
    epoch = pd.Timestamp(0, tz="UTC")
    if re.match(r"\d{4}-", text.iloc[0]):
        return (pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce") - epoch).dt.total_seconds()
    day_first, month_first = (
        (
            pd.to_datetime(text, format="mixed", dayfirst=order, utc=True, errors="coerce") - epoch
        ).dt.total_seconds()
        for order in (True, False)
    )
    # Only midnight can tell 01/02 from 02/01, and then one reading leaps by a month.
    stamps = min(day_first, month_first, key=lambda seconds: seconds.max() - seconds.min())
    if day_first.iloc[0] != month_first.iloc[0]:
        stamps -= stamps.iloc[0] // 86400 * 86400  # The date is uncertain, so keep the time of day alone.
    return stamps
