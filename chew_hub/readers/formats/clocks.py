"""A table's time column as seconds: numbers in any unit, dates, or times of day."""

from __future__ import annotations

import re
from array import array
from contextlib import suppress

import numpy as np

from chew_hub.readers import lazy_pandas as pd
from chew_hub.readers.formats.numbers import is_text, numbers
from chew_hub.sensors.motion_names import spaced
from chew_hub.signal.timestamps import spread_repeats, typical_period

_DAY_S = 86_400
_TIME_NAME = re.compile(
    r"\b(time(stamps?|[mun]?s)?|date(time)?|zeit|tiempo|seconds?|secs?|epoch?|elapsed|millis|micros|nanos|unixtime)\b|^ts?\b|[时時][间間刻]"
)
_MOMENT = (
    r"^(?:(?P<date>.*?[\dA-Za-z])[T_ ,]+)?(?P<hour>\d{1,2})[:.-](?P<minute>\d\d)"
    r"(?:[:.-](?P<second>\d\d)(?:(?P<mark>[.,:_])(?P<fraction>\d+))?)?(?P<rest>(?:[\sZ+-]|[AaPp][Mm]).*)?$"
)
# How a spreadsheet shows, and then saves, a time with a fraction of a second.
_MINUTES = r"^(\d+):(\d\d[.,]\d+)$"
_ZONE = re.compile(r"(?:Z|UTC|GMT)$|(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)$")
_TICKS_PER_SECOND = {
    "ns|nsec|nanos(?:econds?)?": 1e9,
    "us|usec|micros(?:econds?)?": 1e6,
    "ms|msec|millis(?:econds?)?": 1e3,
    "s|secs?": 1.0,
    "min|minutes": 1 / 60,
    "hours": 1 / 3600,
    "days": 1 / _DAY_S,
}
# Stamps of unknown unit are read so that the rate lies between this and 1,000 times this.
_SLOWEST_HZ = 9.0
_UNIX_TIME_S = (1e9, 4e9)
# The day number of 1970-01-01 in Excel and in MATLAB.
_SERIAL_EPOCHS = (25_569, 719_529)


def is_unix_time(seconds: float) -> bool:
    """Whether a clock that reads `seconds` has been set to a date."""
    return _UNIX_TIME_S[0] < seconds < _UNIX_TIME_S[1]


def is_time_name(name: str | int) -> bool:
    """Whether a column's name says that it holds times."""
    without_unit = re.split(r"[(\[]|/sec", str(name))[0]
    return bool(_TIME_NAME.search(spaced(without_unit)))


def is_dates(column: pd.Series) -> bool:
    """Whether a column holds dates or times of day, and not numbers."""
    if pd.api.types.is_numeric_dtype(column) or not len(filled := column.head(1000).dropna()):
        return False
    first = str(filled.iloc[0]).strip()
    return ":" in first or bool((found := re.match(_MOMENT, first)) and found["date"])


def looks_like_a_clock(column: pd.Series) -> bool:
    """Whether a column with no telling name holds dates, or numbers that keep rising."""
    if is_dates(column) or is_text(column):
        return is_dates(column)
    stamps = numbers(column).dropna()
    if len(stamps) > 20 and (stamps.diff().dropna() >= 0).all() and is_unix_time(stamps.iloc[0]):
        return True
    return len(stamps) > 20 and bool((stamps.diff(10).dropna() > 0).mean() > 0.99)


class Clock:
    """A time column, taken block by block.

    Args:
        first: The column's first block.
        ticks_per_second: Of numbers, where the device is known.
        wraps_at: The count at which the device's clock starts again from 0.
    """

    def __init__(self, first: pd.Series, ticks_per_second: float | None = None, wraps_at: int = 0) -> None:
        self.name, self.is_dates, self.wraps_at = str(first.name), is_dates(first), wraps_at
        self.ticks_per_second = ticks_per_second or (1.0 if first.dtype.kind == "m" else self._named_unit())
        self._first = str(first.dropna().iloc[0]).strip()
        # They grow in place. The second has the month first, where a date could be either way round.
        self._readings = [array("d"), array("d")]
        self.utc_offset_s = _utc_offset_s(self._first) if self.is_dates else 0.0

    def _named_unit(self) -> float | None:
        name = spaced(re.sub("[µμ]", "u", self.name))
        known = _TICKS_PER_SECOND.items()
        return next(
            (ticks for words, ticks in known if re.search(rf"(?:\b|time|stamp)(?:{words})\b", name)), None
        )

    def add(self, column: pd.Series) -> None:
        """Takes a block that is indexed by line number."""
        stamps = _readings(column) if self.is_dates else numbers(column).to_numpy(float)[None]
        if not (is_read := np.isfinite(stamps).all(0)).all():
            line = column.index[is_read.argmin()]
            raise ValueError(f"line {line}: {str(column[line])!r} is not a time")
        for held, own in zip(self._readings, stamps, strict=False):
            held.frombytes(own.tobytes())

    def seconds(self, sampling_rate: float | None = None) -> np.ndarray:
        """All stamps. `sampling_rate`, in Hz, only settles what they leave open."""
        stamps, month_first = map(np.frombuffer, self._readings)
        stamps = _likelier_dates(stamps, month_first) if len(month_first) == len(stamps) else stamps
        if self.is_dates:
            stamps = self._without_leaps(stamps)
        elif self.wraps_at:
            stamps = np.unwrap(stamps, period=self.wraps_at)
        if sampling_rate and np.count_nonzero(stamps[1:] != stamps[:-1]) < 2:
            start_s = stamps[0] if self.is_dates or is_unix_time(stamps[0]) else 0.0
            return start_s + np.arange(len(stamps)) / sampling_rate
        return stamps if self.is_dates else self._in_seconds(stamps, sampling_rate)

    def _without_leaps(self, seconds: np.ndarray) -> np.ndarray:
        if self.utc_offset_s is not None:
            return seconds
        lap_s = 3600 if re.match(_MINUTES, self._first) else _DAY_S if seconds[0] < _DAY_S else np.inf
        steps = np.diff(seconds)
        for row in np.flatnonzero((steps > 3000) | (steps < -3000)) + 1:
            step = steps[row - 1]
            if -lap_s <= step < -0.98 * lap_s:
                seconds[row:] += lap_s
            # Local time: a step of one hour, on the hour and at night, is a daylight-saving change.
            elif abs(abs(step) - 3600) <= 1 and seconds[row] % 3600 < 1 and seconds[row] % _DAY_S < 5 * 3600:
                seconds[row:] -= 3600 * np.sign(step)
        return seconds

    def _in_seconds(self, stamps: np.ndarray, sampling_rate: float | None) -> np.ndarray:
        has_fractions, ticks = bool((stamps[:10_000] % 1).any()), self.ticks_per_second
        if not ticks and stamps[0] in (0, 1) and (np.diff(stamps[:10_000]) == 1).all():
            if not sampling_rate:
                raise ValueError(f"column {self.name!r} counts rows or ms: pass sampling_rate= (in Hz)")
            return stamps / sampling_rate
        stamps = spread_repeats(stamps)
        middle = stamps[len(stamps) // 2]
        epoch = next((day for day in _SERIAL_EPOCHS if is_unix_time((middle - day) * _DAY_S)), 0)
        if not ticks:
            ticks = _likeliest_ticks(
                middle, typical_period(stamps), has_fractions, bool(epoch), sampling_rate
            )
        if ticks == 1 / _DAY_S:
            self.utc_offset_s = None if epoch or 0 < stamps[0] < 1 else 0.0
            stamps -= epoch
        return np.divide(stamps, ticks, out=stamps)


def _likeliest_ticks(
    middle: float, period: float, has_fractions: bool, is_serial_date: bool, sampling_rate: float | None
) -> float:
    """Ticks per second, from a typical stamp and the time per sample in the stamps' own unit."""
    # As seconds, a step of days would be faster than any sensor.
    if 1 / period > (0.9 * _DAY_S if is_serial_date else 4e5):
        return 1 / _DAY_S
    rates = {ticks: ticks / period for ticks in (1.0, 1e3, 1e6, 1e9)}
    if sampling_rate is None and rates[1.0] > 0.9 and has_fractions:
        return 1.0  # Finer units come as whole numbers.
    # A clock counting from boot in a finer unit can also land on a Unix time, but not with a sensor's rate.
    dated = next(
        (ticks for ticks, rate in rates.items() if is_unix_time(middle / ticks) and rate > 0.9), None
    )
    slowest_hz = sampling_rate / 30 if sampling_rate else _SLOWEST_HZ
    return dated or next((ticks for ticks, rate in rates.items() if rate >= slowest_hz), 1e9)


def clock_of(column: pd.Series) -> tuple[np.ndarray, float | None]:
    """A whole column of dates or times as seconds, and its zone's offset, or None if it states none."""
    clock = Clock(column)
    clock.add(column)
    return clock.seconds(), clock.utc_offset_s


def _utc_offset_s(stamp: str) -> float | None:
    if not (zone := _ZONE.search(stamp)) or not zone["sign"]:
        return zone and 0.0
    return float(f"{zone['sign']}{60 * (60 * int(zone['hours']) + int(zone['minutes']))}")


def _likelier_dates(day_first: np.ndarray, month_first: np.ndarray) -> np.ndarray:
    # Only midnight can tell 01/02 from 02/01, and then one reading leaps by a month.
    stamps = min(day_first, month_first, key=np.ptp)
    if day_first[0] != month_first[0]:
        stamps -= stamps[0] // _DAY_S * _DAY_S  # The date is uncertain, so keep the time of day alone.
    return stamps


def _readings(column: pd.Series) -> np.ndarray:
    """Seconds as (1, rows); or (2, rows), with the day first and the month first. NaN where unreadable."""
    import pyarrow as pa
    from pyarrow import compute

    if column.dtype.kind == "m":
        return column.dt.total_seconds().to_numpy()[None]
    cells, pool = (
        pa.array(column if column.dtype.kind == "M" else column.astype(str)),
        pa.system_memory_pool(),
    )
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):  # ISO 8601 takes the quick way.
            return (
                compute.cast(cells, pa.timestamp("ns", zone), memory_pool=pool)
                .to_numpy()
                .view(np.int64)[None]
                / 1e9
            )
    text = column.astype(str).str.strip()
    if re.match(_MINUTES, text.iloc[0]):
        return (text.str.replace(",", ".").str.extract(_MINUTES).astype(float).to_numpy() @ [60, 1])[None]
    found = pa.chunked_array([compute.extract_regex(pa.array(text), _MOMENT)])
    parts = pa.Table.from_struct_array(found).to_pandas()

    def number(name: str, prefix: str = "0") -> np.ndarray:
        return pa.array(prefix + parts[name]).cast(pa.float64()).to_numpy(zero_copy_only=False)

    # After a colon come milliseconds, which some loggers do not pad.
    is_ms = parts["mark"].isin([":", "_"]).all() and parts["fraction"].str.len().max() == 3
    seconds = number("second") + (number("fraction") / 1000 if is_ms else number("fraction", "0."))
    if not (parts["date"].fillna("") != "").any():
        half = parts["rest"].str.strip().str.upper().str[:2]
        hours = np.where(half.isin(["AM", "PM"]), number("hour") % 12 + 12 * (half == "PM"), number("hour"))
        # 12:30 alone could be hours or minutes.
        return np.where(parts["second"] == "", np.nan, 3600 * hours + 60 * number("minute") + seconds)[None]
    codes, minutes = pd.factorize(parts["date"] + " " + parts["hour"] + ":" + parts["minute"] + parts["rest"])
    orders = (False,) if re.match(r"\d{4}", text.iloc[0]) else (True, False)
    dates = (pd.to_datetime(minutes, format="mixed", dayfirst=o, utc=True, errors="coerce") for o in orders)
    return (
        np.stack([(own - pd.Timestamp(0, tz="UTC")).total_seconds().to_numpy()[codes] for own in dates])
        + seconds
    )
