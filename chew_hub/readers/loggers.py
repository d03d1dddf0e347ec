"""Motion as phone and watch loggers write it: their column names, and one file for each sensor."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from chew_hub.readers.errors import naming
from chew_hub.readers.table import TABLE_SUFFIXES, read_table
from chew_hub.readers.units import GRAVITY, parse_units
from chew_hub.recording import Stream
from chew_hub.signal.resampling import stack

_ACC = r"acc(?:el(?:erometer|eration)?)?"
# The first that fits a name says what it holds.
_QUANTITIES = {
    "unused": r"uncalibrated|mag|orient|quat|attitude|bone|left|right|glasses|bias",
    "gravity": r"gravit(?:y|ational)",
    "linear": rf"(?:linear|user) ?{_ACC}",
    "total": rf"total ?{_ACC}|^g ?f ?[xyz]$|accelerometer acceleration",
    "acc": rf"\b{_ACC}\b|^a ?[xyz]$",
    "gyro": r"\bgyr(?:o(?:scope)?)?\b|rotation|angular|^[gw] ?[xyz]$",
}
_IN_FILE_NAME = re.compile(rf"\b(?:(?:total|linear) ?)?(?:{_ACC}|gyr(?:o(?:scope)?)?|gravity)(?: data)?\b")
Parts = dict[str, Stream]


def _spaced(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _quantity(name: str) -> str | None:
    return next(
        (quantity for quantity, pattern in _QUANTITIES.items() if re.search(pattern, _spaced(name))), None
    )


def _parts(table: Stream, default: str | None = None) -> Parts:
    """Each quantity that has an x, a y and a z column. Columns that name none hold `default`."""
    rows: dict[str, dict[str, int]] = {}
    for row, name in enumerate(table.channels or ("xyz" if table.channel_count == 3 else ())):
        axis, quantity = re.search(r"(?:\b|^[agw] ?f?)([xyz])\b", _spaced(name)), _quantity(name)
        quantity = (
            default
            if quantity in (None, "acc") and default and (default != "gyro" or not quantity)
            else quantity
        )
        if axis and quantity and quantity != "unused":
            rows.setdefault(quantity, {}).setdefault(axis[1], row)
    parts = {}
    for quantity, own in rows.items():
        if len(own) == 3:
            ordered = [own[axis] for axis in "xyz"]
            parts[quantity] = table.select(
                ordered, [table.channels[row] for row in ordered] if table.channels else ()
            )
    return parts


def _typical_size(stream: Stream) -> float:
    sizes = np.linalg.norm(stream.read(0, min(stream.length, 10_000)), axis=0)
    return float(np.median(sizes[np.isfinite(sizes)])) if np.isfinite(sizes).any() else GRAVITY


def _with_gravity(parts: Parts) -> Stream | None:
    total, moving = parts.get("total") or parts.get("acc"), parts.get("linear") or parts.get("acc")
    first = _spaced(total.channels[0]) if total and total.channels else ""
    if total and re.fullmatch(r"g ?f ?x", first):
        return replace(total, units=("g",) * 3)
    if total and "accelerometer acceleration" in first:  # Apple's axes read gravity with the opposite sign.
        return replace(total.transformed(np.negative), units=("g",) * 3)
    gravity = parts.get("gravity")
    if "total" in parts or (total and (not gravity or _typical_size(total) > 0.7 * _typical_size(gravity))):
        return total
    if not moving:
        return None
    if not gravity:
        raise ValueError(
            "has acceleration only with gravity taken out; log the raw accelerometer, or gravity too"
        )
    both, is_apple = stack([moving, gravity]), _typical_size(gravity) < GRAVITY / 2
    return replace(
        both,
        samples=both.data.reshape(2, 3, -1).sum(0) * (-GRAVITY if is_apple else 1),
        channels=(),
        units=("m/s^2",) * 3,
    )


def _motion(parts: Parts) -> list[Stream]:
    found = {"acc": _with_gravity(parts), "gyro": parts.get("gyro")}
    return [
        replace(stream, channels=tuple(f"{name}_{axis}" for axis in "xyz"), units=stream.units or ("",) * 3)
        for name, stream in found.items()
        if stream
    ]


def with_motion_names(table: Stream) -> Stream:
    """A table whose acceleration, with gravity, and angular rate have this package's names."""
    parts = _parts(table) if table.channels else {}
    if not (motion := _motion(parts)):
        return table
    made = {name.partition("_")[0] for stream in motion for name in stream.channels}
    replaced = made | ({"gravity", "linear", "total"} if "acc" in made else set())
    rest = [row for row, name in enumerate(table.channels) if _quantity(name) not in replaced]
    others = [table.select(rest, [table.channels[row] for row in rest])] if rest else []
    return stack(
        [replace(stream, units=stream.units or ("",) * stream.channel_count) for stream in motion + others]
    )


def sensor_file_groups(paths: Iterable[Path]) -> list[tuple[Path, ...]]:
    """Tables whose names differ only in the sensor, such as p1_acc.csv and p1_gyro.csv."""
    groups: dict[tuple[Path, str], list[Path]] = {}
    for path in paths:
        name = _spaced(path.stem)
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
    found = _IN_FILE_NAME.search(_spaced(path.stem))
    return _quantity(found[0]) if found and "uncalibrated" not in path.stem.lower() else None


def read_sensor_files(
    paths: Sequence[Path], sampling_rate: float | None, columns: str | Sequence[str] | None
) -> Stream:
    """Acceleration and angular rate from separate tables on one clock."""
    parts: Parts = {}
    for path in paths:
        with naming(path):
            own = _parts(read_table(path, sampling_rate, columns=columns), _file_quantity(path))
            if not own:
                raise ValueError(
                    "has no x, y and z columns of acceleration or angular rate; name them with columns="
                )
            if twice := own.keys() & parts.keys():
                raise ValueError(f"is a second file of {min(twice)}")
            parts |= own
    with naming(paths[0]):
        motion = _motion(parts)
        if len(motion) < 2:
            raise ValueError(f"and {paths[-1].name} must hold acceleration and angular rate between them")
        if max(stream.start_s for stream in motion) >= min(stream.end_s for stream in motion):
            raise ValueError(f"does not overlap {paths[-1].name} in time")
        stated, size = parse_units(motion[0].units[0]), _typical_size(motion[0])
        could_be_in_g = not stated and 0.8 < size < 1.35
        if size * stated.get("acc", 1) < 0.6 * GRAVITY and not could_be_in_g:
            raise ValueError(
                "has acceleration with gravity taken out; add the logger's gravity or total acceleration file"
            )
    return stack(motion)
