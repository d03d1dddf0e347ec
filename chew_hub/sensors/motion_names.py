"""The names that phone and watch loggers give to motion columns."""

import re
from dataclasses import replace

import numpy as np

from chew_hub.recording import Stream
from chew_hub.sensors.units import GRAVITY
from chew_hub.signal.resampling import stack

ACC_WORD = r"acc(?:el(?:erometer|eration)?)?"
# The first that fits a name says what it holds.
_QUANTITIES = {
    "unused": r"uncalibrated|mag|orient|quat|attitude|bone|left|right|glasses|bias",
    "gravity": r"gravit(?:y|ational)",
    "linear": rf"(?:linear|user) ?{ACC_WORD}",
    "total": rf"total ?{ACC_WORD}|^g ?f ?[xyz]$|accelerometer acceleration",
    "acc": rf"\b{ACC_WORD}\b|^a ?[xyz]$",
    "gyro": r"\bgyr(?:o(?:scope)?)?\b|rotation|angular|^[gw] ?[xyz]$",
}
Parts = dict[str, Stream]


def spaced(name: str) -> str:
    """A name as lower-case words: `userAcc_X` gives `user acc x`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def quantity_named(name: str) -> str | None:
    """What a column holds, by its name: acc, total, linear, gravity, gyro, unused or None."""
    return next(
        (quantity for quantity, pattern in _QUANTITIES.items() if re.search(pattern, spaced(name))), None
    )


def motion_parts(table: Stream, default: str | None = None) -> Parts:
    """Each quantity that has an x, a y and a z column. Columns that name none hold `default`."""
    rows: dict[str, dict[str, int]] = {}
    for row, name in enumerate(table.channels or ("xyz" if table.channel_count == 3 else ())):
        axis, quantity = re.search(r"(?:\b|^[agw] ?f?)([xyz])\b", spaced(name)), quantity_named(name)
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


def typical_size(stream: Stream) -> float:
    """The median length of a stream's vectors."""
    sizes = np.linalg.norm(stream.read(0, min(stream.length, 10_000)), axis=0)
    return float(np.median(sizes[np.isfinite(sizes)])) if np.isfinite(sizes).any() else GRAVITY


def _with_gravity(parts: Parts) -> Stream | None:
    total, moving = parts.get("total") or parts.get("acc"), parts.get("linear") or parts.get("acc")
    first = spaced(total.channels[0]) if total and total.channels else ""
    if total and re.fullmatch(r"g ?f ?x", first):
        return replace(total, units=("g",) * 3)
    if total and "accelerometer acceleration" in first:  # Apple's axes read gravity with the opposite sign.
        return replace(total.transformed(np.negative), units=("g",) * 3)
    gravity = parts.get("gravity")
    if "total" in parts or (total and (not gravity or typical_size(total) > 0.7 * typical_size(gravity))):
        return total
    if not moving:
        return None
    if not gravity:
        raise ValueError(
            "has acceleration only with gravity taken out; log the raw accelerometer, or gravity too"
        )
    both, is_apple = stack([moving, gravity]), typical_size(gravity) < GRAVITY / 2
    return replace(
        both,
        samples=both.data.reshape(2, 3, -1).sum(0) * (-GRAVITY if is_apple else 1),
        channels=(),
        units=("m/s^2",) * 3,
    )


def motion_streams(parts: Parts) -> list[Stream]:
    """Acceleration with gravity, then angular rate: those of the two that `parts` give."""
    found = {"acc": _with_gravity(parts), "gyro": parts.get("gyro")}
    return [
        replace(stream, channels=tuple(f"{name}_{axis}" for axis in "xyz"), units=stream.units or ("",) * 3)
        for name, stream in found.items()
        if stream
    ]


def with_motion_names(table: Stream) -> Stream:
    """A table whose acceleration, with gravity, and angular rate have this package's names."""
    parts = motion_parts(table) if table.channels else {}
    if not (motion := motion_streams(parts)):
        return table
    made = {name.partition("_")[0] for stream in motion for name in stream.channels}
    replaced = made | ({"gravity", "linear", "total"} if "acc" in made else set())
    rest = [row for row, name in enumerate(table.channels) if quantity_named(name) not in replaced]
    others = [table.select(rest, [table.channels[row] for row in rest])] if rest else []
    return stack(
        [replace(stream, units=stream.units or ("",) * stream.channel_count) for stream in motion + others]
    )
