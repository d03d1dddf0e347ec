"""Exports of OCOsense glasses: optical sensors that report how far the skin moved in each sample."""

import re
from dataclasses import replace
from pathlib import Path

from chew_hub.recording import Recording, Stream
from chew_hub.sensors.devices import (
    OCO_CHANNELS,
)

_METADATA_BYTES = 2**16


def from_ocosense(table: Stream, path: Path) -> Recording | None:
    """The cheek and temple channels, if the table is an OCOsense export."""
    rows: dict[str, int] = {}
    if not table.channels:
        return None
    # The table reader takes the bracket of `Nav/Raw.X[LeftCheek]` for a unit.
    for row, name in enumerate(map(" ".join, zip(table.channels, table.units, strict=True))):
        place = re.search(r"(left|right)\W*(cheek|temple)", name.lower())
        axis = re.search(r"\b[xy]\b", name.lower())
        if name.lower().startswith("nav") and place and axis:
            rows.setdefault(f"{place[1]}_{place[2]}_{axis[0]}", row)
    if not rows:
        return None
    channels = [channel for channel in OCO_CHANNELS if channel in rows]
    stream = table.select([rows[channel] for channel in channels], channels)
    with path.open(encoding="utf-8", errors="replace") as file:
        stated = re.search(
            r"Nav/Properties\.rawDivisor\W+([1-9]\d*(?:\.\d+)?)", file.read(_METADATA_BYTES), re.I
        )
    samples = stream.data / float(stated[1]) if stated else stream.data
    return Recording(
        {"oco": replace(stream, samples=samples, units=("mm" if stated else "counts",) * len(channels))}
    )
