"""The names that phone and watch loggers give to motion columns."""

import re
from dataclasses import replace

import numpy as np

from chew_hub.recording import LazySamples, Stream
from chew_hub.sensors.physics import GRAVITY, excerpts, gravity_level
from chew_hub.sensors.units import parse_units, scaled
from chew_hub.signal.resampling import stack

ACC_WORD = r"acc(?:el(?:erometer|eration)?)?"
# The first that fits a name says what it holds.
_QUANTITIES = {
    "unused": r"uncal|\bmag|orient|quat|attitude|euler|bone|glasses|bias|vector|angular acc",
    "total": rf"total ?{ACC_WORD}|^g ?f ?[xyz]$|accelerometer acceleration|(?:including|with) gravity",
    "linear": rf"(?:lin(?:ear)?|user|free) ?{ACC_WORD}|without g",
    "gravity": r"gravit(?:y|ational)",
    "acc": rf"\b{ACC_WORD}\d?[xyz]?\b|^a ?[xyz]$|加速度",
    "gyro": r"\bgyr(?:o(?:scope)?)?\d?[xyz]?\b|rotation|angular|^[gw] ?[xyz]$|角速度",
}
_AXIS = re.compile(r"(?:\b|^[agw] ?f?|acc|accel|gyro?|度)([xyz])\b")
# What tells two devices in one table apart.
_DEVICE = re.compile(r"left|right|\d+|wrist|ankle|hip|waist|chest|head|thigh|phone|watch")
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
    rows: dict[tuple[str, ...], dict[str, int]] = {}
    for row, name in enumerate(table.channels or ("xyz" if table.channel_count == 3 else ())):
        axis, quantity = _AXIS.search(spaced(name)), quantity_named(name)
        if default and (quantity is None or (quantity == "acc" and default != "gyro")):
            quantity = default
        if axis and quantity and quantity != "unused":
            rows.setdefault((quantity, *_DEVICE.findall(spaced(name))), {}).setdefault(axis[1], row)
    parts: Parts = {}
    for (quantity, *_), own in rows.items():
        if len(own) == 3:
            ordered = [own[axis] for axis in "xyz"]
            names = [table.channels[row] for row in ordered] if table.channels else []
            if quantity in parts:
                raise ValueError(
                    f"has two sensors, {parts[quantity].channels[0]} and {names[0]}; choose one with columns="
                )
            parts[quantity] = table.select(ordered, names)
    return parts


def _with_gravity(parts: Parts) -> Stream | None:
    total, moving = parts.get("total") or parts.get("acc"), parts.get("linear") or parts.get("acc")
    first = spaced(total.channels[0]) if total and total.channels else ""
    if total and re.fullmatch(r"g ?f ?x", first):
        return replace(total, units=("g",) * 3)
    if total and "accelerometer acceleration" in first:  # Apple's axes read gravity with the opposite sign.
        return replace(total.transformed(np.negative), units=("g",) * 3)
    if not moving or "total" in parts or (total and "gravity" not in parts):
        return total
    if "gravity" not in parts:
        raise ValueError(
            "has acceleration only with gravity taken out; log the raw accelerometer, or gravity too"
        )
    gravity = parts["gravity"]
    if total:
        # However hard the motion, acceleration that holds gravity leans its way on average.
        own, down = np.split(np.nan_to_num(excerpts(_beside_gravity(total, gravity))), 2)
        if (own * down).sum() > (down * down).sum() / 2:
            return total
    both = _beside_gravity(moving, gravity)
    summed = LazySamples((3, both.length), lambda a, b: both.read(a, b).reshape(2, 3, -1).sum(0))
    return replace(both, samples=summed, channels=(), units=("m/s^2",) * 3)


def _beside_gravity(acc: Stream, gravity: Stream) -> Stream:
    """Both as six channels in m/s². Gravity that is logged in g, unless it says so itself, is Apple's."""
    factor = parse_units(gravity.units[:1]).get("acc")
    if factor is None:
        factor = -GRAVITY if gravity_level(excerpts(gravity), gravity.sampling_rate) < GRAVITY / 2 else 1.0
    elif factor == GRAVITY and re.search("motion|user", " ".join(acc.channels + gravity.channels), re.I):
        factor = -GRAVITY
    own = np.copysign(parse_units(acc.units[:1]).get("acc", factor), factor)
    return scaled(stack([acc, gravity]), [own] * 3 + [factor] * 3)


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
    is_bare = not parts and sorted(spaced(name).removesuffix(" axis") for name in table.channels) == [*"xyz"]
    parts = motion_parts(table, "acc") if is_bare else parts
    if not (motion := motion_streams(parts)):
        return table
    made = {name.partition("_")[0] for stream in motion for name in stream.channels}
    replaced = made | ({"gravity", "linear", "total"} if "acc" in made else set())
    rest = [row for row, name in enumerate(table.channels) if quantity_named(name) not in replaced]
    others = [table.select(rest, [table.channels[row] for row in rest])] if rest and not is_bare else []
    return stack(
        [replace(stream, units=stream.units or ("",) * stream.channel_count) for stream in motion + others]
    )
