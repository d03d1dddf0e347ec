"""Which streams and channels a task expects, and fitting a recording to them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from chew_hub.recording import Recording, Stream
from chew_hub.sensors.arrays import pcm_to_float
from chew_hub.sensors.motion_names import with_motion_names
from chew_hub.sensors.units import Units, to_standard_units

# The stream of a bare array or a file that does not say which sensor it came from.
UNNAMED = "signal"
_SYNONYMS = {"l": "left", "r": "right", "accel": "acc", "accelerometer": "acc", "acceleration": "acc"}
_SYNONYMS |= {"gyr": "gyro", "gyroscope": "gyro", "microphone": "mic"}

Channels = Sequence[str] | Mapping[str, Sequence[str]] | None


@dataclass(frozen=True)
class Sensor:
    """A stream's channels, in order.

    `shorter` lists the other channel counts that need no names, and `aliases` other accepted names. With
    `takes_any`, other channels will do as well, in any unit.
    """

    channels: tuple[str, ...]
    shorter: tuple[tuple[str, ...], ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    is_sound: bool = False
    takes_any: bool = False

    def channel_named(self, name: str, stream: str) -> str | None:
        known = {**{channel: channel for channel in self.channels}, **self.aliases}
        spellings = {_words(spelling) - {stream}: channel for spelling, channel in known.items()}
        return spellings.get(_words(name) - {stream})


Layout = Mapping[str, Sensor]


def _words(name: str) -> frozenset[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower()
    spaced = re.sub(r"\b([ag])([xyz])\b", lambda m: f"{'acc' if m[1] == 'a' else 'gyro'} {m[2]}", spaced)
    return frozenset(_SYNONYMS.get(word, word) for word in re.findall(r"[^\W_]+", spaced))


def conform(
    recording: Recording, layout: Layout, channels: Channels = None, units: Units = None
) -> Recording:
    """The recording with the layout's stream names, channel names and units."""
    first = next(iter(layout))
    if isinstance(channels, str):
        channels = channels.split(",")
    if channels is not None and not isinstance(channels, Mapping):
        channels = {next(iter(recording.streams)) if len(recording.streams) == 1 else first: channels}
    named = channels or {}
    if strangers := named.keys() - recording.streams.keys() - layout.keys():
        raise ValueError(f"channels= names the stream {min(strangers)!r}; expected {', '.join(layout)}")
    streams: dict[str, Stream] = {}
    for name, stream in recording.streams.items():
        if name == UNNAMED:
            given = named.get(UNNAMED) or named.get(first)
            if not given and any(
                channel.endswith("gyro_x") for sensor in layout.values() for channel in sensor.channels
            ):
                stream = with_motion_names(stream)
            found = _split(replace(stream, channels=tuple(given)) if given else stream, layout, bool(given))
            streams |= found or {first: _name_channels(stream, first, layout[first], given)}
        elif name in layout:
            streams[name] = _name_channels(stream, name, layout[name], named.get(name) or stream.channels)
        else:
            raise ValueError(f"unknown stream {name!r}; expected {', '.join(layout)}")
    for name, stream in streams.items():
        if layout[name].is_sound:
            streams[name] = pcm_to_float(stream)
        elif not layout[name].takes_any:
            streams[name] = to_standard_units(stream, units)
    return replace(recording, streams=streams)


def _split(stream: Stream, layout: Layout, must_use_all: bool) -> dict[str, Stream]:
    """The streams that a table's column names point to."""
    streams, unclaimed = {}, dict(enumerate(stream.channels))
    for name, sensor in layout.items():
        if rows := [row for row, column in unclaimed.items() if sensor.channel_named(column, name)]:
            columns = [unclaimed.pop(row) for row in rows]
            streams[name] = _name_channels(stream.select(rows, columns), name, sensor, columns)
    return {} if must_use_all and unclaimed else streams


def _name_channels(stream: Stream, name: str, sensor: Sensor, names: Sequence[str] | None) -> Stream:
    if sensor.takes_any:
        is_full = stream.channel_count == len(sensor.channels)
        numbered = sensor.channels if is_full else map(str, range(stream.channel_count))
        return replace(stream, channels=tuple(names or stream.channels or numbered))
    expected = f"{len(sensor.channels)} channels ({', '.join(sensor.channels)})"
    if not names:
        options = [sensor.channels, *sensor.shorter]
        fitting = next((option for option in options if len(option) == stream.channel_count), None)
        if fitting is None:
            others = "".join(f" or {len(option)}" for option in sensor.shorter)
            raise ValueError(
                f"{name} has {stream.channel_count} channels; expected {expected}{others}. "
                "For any other set, say which they are with channels="
            )
        return replace(stream, channels=fitting)
    matched = [sensor.channel_named(channel, name) for channel in names]
    if None in matched:
        raise ValueError(f"{name} has no channel {names[matched.index(None)]!r}; expected {expected}")
    if len(set(matched)) < len(matched):
        raise ValueError(f"{name} has a channel named twice: {', '.join(names)}")
    return replace(stream, channels=tuple(filter(None, matched)))
