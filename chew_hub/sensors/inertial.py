"""Keeping an IMU apart from jaw sensors: by its columns' names, or else by its gravity."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from chew_hub.recording import Recording, Stream
from chew_hub.sensors.devices import MOTION_CHANNELS, OCO_CHANNELS
from chew_hub.sensors.layout import Layout, Sensor
from chew_hub.sensors.motion_names import motion_parts, quantity_named, spaced
from chew_hub.sensors.physics import GRAVITY, excerpts, gravity_level
from chew_hub.sensors.units import Units, parse_units
from chew_hub.signal.gaps import bridge
from chew_hub.signal.gravity import gravity_rows

_PLACE = re.compile(r"\b(?:left|right|glasses|uncalibrated|bias|mag(?:nitude)?(?=$))\b")
_JAW = re.compile(r"jaw|masseter|prox|bend|flex|strain|piezo|pressure|emg")
_MOTION = re.compile(r"\b(?:acce?l?|gyro?|grav)[xyz]?\d*\b|\b(?:imu|quat|attitude|euler|orient)")
# What else an IMU's logger writes.
_LOGGED = re.compile(
    r"\b(?:mag|compass|baro|alti|batt|time|second|elapsed|index|sample|packet|frame|count|step|label|activity"
    r"|subject|user|heart|ppg|light|lux|gps|speed|button|heading|roll|pitch|yaw|temperature)"
    r"|\b(?:temp|id|hr|[mq] ?[wxyz0-3])\b"
)
# Gravity is looked for in blocks of this length, and a third of those that move must show it.
_BLOCK_S, _MOST_BLOCKS, _DECIDING_SHARE = 30, 12, 1 / 3


def _refusal(evidence: str, advice: str = "") -> ValueError:
    return ValueError(
        f"this seems to be an IMU and not a jaw sensor ({evidence}), and to an IMU walking has the rhythm of "
        f"chewing. Use chinese-cuisine for a watch, or chewing-side for earbuds{advice}"
    )


def _unplaced(name: str) -> str:
    return _PLACE.sub("", spaced(name)).strip()


def _is_inertial(name: str) -> bool:
    words = _unplaced(name)
    is_motion = quantity_named(words) not in (None, "unused") or bool(_MOTION.search(words))
    return is_motion and not (_JAW.search(words) and re.search("rotation|angular", words))


def _jaw_and_imu(recording: Recording, units: Units) -> Recording:
    """Jaw sensors alone as `oco`; and any IMU as `imu`, with acceleration first and gravity in it."""
    streams = dict(recording.streams)
    table, names = streams["oco"], streams["oco"].channels
    rows = [row for row, name in enumerate(names) if JAW_AND_IMU_LAYOUT["oco"].channel_named(name, "oco")]
    if inertial := [name for name in names if _is_inertial(name)]:
        rows = rows or [
            row
            for row, name in enumerate(names)
            if name not in inertial and (_JAW.search(name.lower()) or not _LOGGED.search(spaced(name)))
        ]
        if not rows:
            raise _refusal(f"it has {', '.join(inertial[:3])} and no other sensor")
        streams.setdefault("imu", table)
    streams["oco"] = table.select(rows, [names[row] for row in rows]) if rows else table
    if (given := streams.pop("imu", None)) and (imu := _in_order(given, units)):
        streams["imu"] = imu
    recording = replace(recording, streams=streams)
    if given and "imu" not in streams:
        return recording.with_notes("the IMU was left out: it lacks the three axes of acceleration")
    return recording


def _in_order(imu: Stream, units: Units) -> Stream | None:
    rows = list(range(min(imu.channel_count // 3, 2) * 3))
    if any(map(_is_inertial, imu.channels)):
        names = tuple(map(_unplaced, imu.channels))
        parts = motion_parts(replace(imu, channels=names))
        acc = parts.get("total") or parts.get("acc") or parts.get("linear")
        rows = [
            names.index(name) for part in (acc, parts.get("gyro")) if acc and part for name in part.channels
        ]
        if "gravity" in parts:  # It is logged apart, and gives the unit.
            units = "g" if gravity_level(excerpts(parts["gravity"]), imu.sampling_rate) < 5 else "m/s^2"
    if not rows:
        return None
    imu = imu.select(rows, MOTION_CHANNELS[: len(rows)])
    opening = np.ma.masked_invalid(imu.read(0, min(imu.length, round(_BLOCK_S * imu.sampling_rate)))[:3])
    if not (opening.mean(1) ** 2).sum() < opening.var(1).sum() / 4:
        return imu
    # Gravity was taken out, and is needed as the yardstick.
    one_g = GRAVITY / parse_units("g" if imu.units[:1] == ("g",) else units).get("acc", 1)
    return imu.transformed(lambda block: block + one_g * np.eye(len(rows), 1, -2, np.float32))


JAW_AND_IMU_LAYOUT: Layout = {
    "oco": Sensor(OCO_CHANNELS, takes_any=True, arrange=_jaw_and_imu),
    "imu": Sensor(MOTION_CHANNELS, takes_any=True),
}


class GravityCheck:
    """Refuses jaw channels among which is an accelerometer. Channels named as jaw sensors are trusted."""

    def __init__(self) -> None:
        self._heard_s = self._moving = 0
        self._found: list[range] = []

    def whole(self, stream: Stream) -> None:
        """Judges a recording by blocks spread over all of it."""
        stretches, starts_s = stream.stretches, []
        for first_s, last_s in stretches:
            count = max(min(round((last_s - first_s) / _BLOCK_S), _MOST_BLOCKS // len(stretches)), 1)
            starts_s += np.linspace(first_s, last_s, count, endpoint=False).tolist()
        self._judge(stream, starts_s)

    def so_far(self, stream: Stream, reached_s: float) -> None:
        """Judges a live recording again, with each block that has ended since the last call."""
        starts_s = range(self._heard_s, int(reached_s) - _BLOCK_S + 1, _BLOCK_S)
        self._heard_s += _BLOCK_S * len(starts_s)
        self._judge(stream, starts_s)

    def _judge(self, stream: Stream, starts_s: Iterable[float]) -> None:
        if stream.channel_count < 3 or all(_JAW.search(name.lower()) for name in stream.channels):
            return
        for start_s in starts_s:
            block = stream.read_seconds(start_s, min(_BLOCK_S, stream.end_s - start_s))
            block = block[:, np.isfinite(block).any(0)]
            # A channel that has died would be bridged into an offset.
            block[(~np.isfinite(block)).sum(1) > block.shape[1] / 10] = 0
            bridge(block)
            rows = gravity_rows(block, stream.sampling_rate)
            self._moving += rows is not None
            self._found += [rows] if rows else []
        if len(found := self._found) >= max(1, _DECIDING_SHARE * self._moving):
            raise _refusal(
                f"channels {found[0][0] + 1} to {found[0][-1] + 1} hold gravity",
                '. Pass an IMU beside jaw sensors as {"oco": jaw, "imu": imu}. If all these are jaw sensors, '
                'say so with channels=["jaw_1", "jaw_2", ...]',
            )
