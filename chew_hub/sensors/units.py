"""Conversion to the package's units: m/s² with gravity, and rad/s."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from chew_hub.recording import Stream
from chew_hub.sensors.physics import GRAVITY, acceleration_fault, excerpts, rotation_fault

STANDARD_UNITS = {"acc": "m/s^2", "gyro": "rad/s"}
_DEGREE = math.pi / 180
_FACTORS = {
    "acc": {"m/s2": 1.0, "mm/s2": 1e-3, "cm/s2": 1e-2, "ft/s2": 0.3048, "g": GRAVITY, "mg": GRAVITY / 1000},
    "gyro": {"rad/s": 1.0, "mrad/s": 1e-3, "deg/s": _DEGREE, "mdeg/s": _DEGREE / 1000},
}
_IN_NAME = {
    "acc": r"(?<![a-z])acc(el(erometer|eration)?)?(?![a-z])",
    "gyro": r"(?<![a-z])gyr(o|oscope)?(?![a-z])",
}
# Other spellings -> those above. U+FFFD is what becomes of ² or ° in a file that is not UTF-8.
_SPELLINGS = {
    r"[\s^()*·]|illi": "",
    r"(?<=s)[²\ufffd]|(?<=s)ec\w*?[²2]|(?<=m/s)/s": "2",
    r"[°º\ufffd]|deg(rees?)?": "deg",
    r"dps": "deg/s",
    r"^m_?s(-2|⁻²|2)|^mps2": "m/s2",
    r"(?:(?<=rad)|(?<=deg))(ians?)?([/_]?s(ec(ond)?)?(-1|⁻¹)?)": "/s",
}

Units = str | Iterable["Units"] | Mapping[str, "Units"] | None


def quantity_of(channel: str) -> str | None:
    """Whether a channel holds "acc" or "gyro", by its name."""
    return next((quantity for quantity in _FACTORS if re.search(_IN_NAME[quantity], channel.lower())), None)


def parse_units(units: Units) -> dict[str, float]:
    """Quantity -> factor. A unit names its own quantity, so a string, a list or any mapping will do.

    `-g` is g with Apple's sign, and `g/64` is counts, 64 to the g.
    """
    if not units:
        return {}
    if isinstance(units, Mapping):
        return parse_units(list(units.values()))
    if not isinstance(units, str) or "," in units:
        parts = units.split(",") if isinstance(units, str) else units
        return {quantity: factor for part in parts for quantity, factor in parse_units(part).items()}
    sign, spelt, counts = re.split(r"^\s*(-?)(.*?)(?:/([1-9]\d*\.?\d*))?\s*$", units.lower(), flags=re.S)[1:4]
    for pattern, spelling in _SPELLINGS.items():
        spelt = re.sub(pattern, spelling, spelt)
    for quantity, factors in _FACTORS.items():
        if spelt in factors:
            return {quantity: factors[spelt] / float(sign + (counts or "1"))}
    raise ValueError(f"unknown unit {units!r}; units= takes m/s^2, g, mg, rad/s and deg/s")


def scaled(stream: Stream, factors: Iterable[float]) -> Stream:
    """A view with each channel multiplied by its factor."""
    column = np.array(list(factors), np.float32)[:, None]
    return stream.transformed(lambda block: block * column) if (column != 1).any() else stream


def to_standard_units(stream: Stream, units: Units, needs_gravity: bool = False) -> Stream:
    """Converts motion channels, and refuses values that cannot be in their unit.

    A unit that the stream states wins over `units`, unless the values rule it out. With `needs_gravity`,
    acceleration from which gravity was taken out is refused too.
    """
    given, quantities = parse_units(units), [quantity_of(channel) for channel in stream.channels]
    if not any(quantities):
        return stream
    stated, factors = stream.units or ("",) * stream.channel_count, np.ones(stream.channel_count)
    seen, rate = excerpts(stream), stream.sampling_rate
    for quantity in _FACTORS:
        for rows in triples(stream, quantity):
            labels = [stated[row] for row in rows]
            partner = [stream.channels[row].replace("gyro", "acc") for row in rows]
            acc = [stream.channels.index(name) for name in partner if name in stream.channels]
            for candidate in _candidates(labels, quantity, given.get(quantity)):
                factors[rows] = candidate
                values = seen[rows] * factors[rows, None, None].astype(np.float32)
                if quantity == "acc":
                    fault = acceleration_fault(values, rate, needs_gravity)
                else:
                    fault = rotation_fault(values, seen[acc], rate)
                if not fault:
                    break
            else:
                raise ValueError(f"the header's unit is {labels[0]}, but {fault}" if labels[0] else fault)
    standard = (STANDARD_UNITS.get(kind or "", unit) for kind, unit in zip(quantities, stated, strict=True))
    return replace(scaled(stream, factors), units=tuple(standard))


def triples(stream: Stream, quantity: str) -> list[list[int]]:
    """For each accelerometer ("acc") or gyroscope ("gyro") in a stream, its rows in x, y, z order."""
    sensors: dict[str, list[int]] = {}
    for name in sorted(name for name in stream.channels if quantity_of(name) == quantity):
        sensors.setdefault(name[:-1], []).append(stream.channels.index(name))
    return list(sensors.values())


def _candidates(labels: list[str], quantity: str, given: float | None) -> list[list[float] | float]:
    """The factors to try, in order."""
    try:
        stated = [parse_units(label or max(labels))[quantity] for label in labels] if any(labels) else []
    except (ValueError, KeyError):
        if given is None:
            raise ValueError(
                f"unknown unit {max(labels)!r} for {quantity}; say what it is with units=, which takes "
                "m/s^2, g, mg, rad/s, deg/s, or counts such as g/4096"
            ) from None
        stated = []
    if not stated or given == -stated[0]:
        return [given or 1.0]
    return [stated] if given is None else [stated, given]
