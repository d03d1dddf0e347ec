"""Conversion to the package's units: m/s² with gravity, and rad/s."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from chew_hub.recording import Stream

GRAVITY = 9.80665
STANDARD_UNITS = {"acc": "m/s^2", "gyro": "rad/s"}
_FACTORS = {
    "acc": {"m/s2": 1.0, "g": GRAVITY, "mg": GRAVITY / 1000},
    "gyro": {"rad/s": 1.0, "deg/s": math.pi / 180, "dps": math.pi / 180},
}
# Radians per second: more than a head or a wrist sustains for a second.
_FASTEST_TURN = 15.0

Units = str | Iterable["Units"] | Mapping[str, "Units"] | None


def quantity_of(channel: str) -> str | None:
    """Whether a channel holds "acc" or "gyro", by its name."""
    return next((quantity for quantity in _FACTORS if quantity in channel.split("_")), None)


def parse_units(units: Units) -> dict[str, float]:
    """Quantity -> factor. A unit names its own quantity, so a string, a list or any mapping will do."""
    if not units:
        return {}
    if isinstance(units, Mapping):
        return parse_units(list(units.values()))
    if not isinstance(units, str) or "," in units:
        parts = units.split(",") if isinstance(units, str) else units
        return {quantity: factor for part in parts for quantity, factor in parse_units(part).items()}
    spelt = units.lower().replace("²", "2").replace("^", "").replace("°", "deg").replace(" ", "")
    spelt = re.sub("ms-2|m/s/s", "m/s2", re.sub("(?<=rad|deg)(rees|ians)?(/sec|/s|s-1)", "/s", spelt))
    for quantity, factors in _FACTORS.items():
        if spelt in factors:
            return {quantity: factors[spelt]}
    raise ValueError(f"unknown unit {units!r}; units= takes m/s^2, g, mg, rad/s and deg/s")


def to_standard_units(stream: Stream, units: Units) -> Stream:
    """Converts motion channels. Units that the stream states for itself win over `units`."""
    given = parse_units(units)
    quantities = [quantity_of(channel) for channel in stream.channels]
    if not any(quantities):
        return stream
    stated = stream.units or ("",) * stream.channel_count
    known = {**given, **parse_units([unit for unit, kind in zip(stated, quantities, strict=True) if kind])}
    factors = np.array([[known.get(quantity or "", 1.0)] for quantity in quantities], np.float32)
    if (factors != 1).any():
        stream = stream.transformed(lambda block: block * factors)
    for quantity in _FACTORS.keys() - known.keys():
        _check_magnitude(stream, quantity, [row for row, kind in enumerate(quantities) if kind == quantity])
    standard = (STANDARD_UNITS.get(kind or "", unit) for kind, unit in zip(quantities, stated, strict=True))
    return replace(stream, units=tuple(standard))


def _check_magnitude(stream: Stream, quantity: str, rows: list[int]) -> None:
    if not rows or len(rows) % 3:
        return
    excerpt = stream.read(0, min(stream.length, round(600 * stream.sampling_rate)))[rows]
    magnitudes = np.linalg.norm(excerpt.reshape(len(rows) // 3, 3, -1), axis=1)
    magnitudes = magnitudes[np.isfinite(magnitudes) & (magnitudes > 0)]
    if not len(magnitudes):
        return
    typical = np.median(magnitudes)
    if quantity == "acc" and (0.8 < typical < 1.35 or typical > 10 * GRAVITY):
        raise ValueError(
            f"acceleration is about {typical:.3g} where gravity alone gives 9.81 m/s^2; "
            'name its unit with units=, for example units="g"'
        )
    if quantity == "gyro" and typical > _FASTEST_TURN:
        raise ValueError(f'angular rate is about {typical:.3g}, too fast for rad/s; try units="deg/s"')
