"""Exports of OCOsense glasses: optical sensors that report how far the skin moved in each sample."""

import re
from dataclasses import replace

from chew_hub.recording import Recording, Stream
from chew_hub.sensors.devices import MOTION_CHANNELS, OCO_CHANNELS
from chew_hub.sensors.motion_names import motion_parts
from chew_hub.signal.resampling import stack


def from_ocosense(table: Stream, head: str) -> Recording | None:
    """The cheek and temple channels, and motion in counts, if a table that began with `head` is an export."""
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
    stated = re.search(r"Nav/Properties\.rawDivisor\W+([1-9]\d*(?:\.\d+)?)", head, re.IGNORECASE)
    stream = stream.transformed(lambda block: block / float(stated[1])) if stated else stream
    streams = {"oco": replace(stream, units=("mm" if stated else "counts",) * len(channels))}
    if "acc" in (parts := motion_parts(table)):
        motion = stack([parts[name] for name in ("acc", "gyro") if name in parts])
        streams["imu"] = replace(motion, channels=MOTION_CHANNELS[: motion.channel_count], units=())
    return Recording(streams)
