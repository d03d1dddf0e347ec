"""Which streams and channels a task expects, and fitting a recording to them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NoReturn

from chew_hub.recording import Recording, Stream
from chew_hub.sensors.arrays import pcm_to_float
from chew_hub.sensors.motion_names import quantity_named, with_motion_names
from chew_hub.sensors.units import Units, to_standard_units

# The stream of a bare array or a file that does not say which sensor it came from.
UNNAMED = "signal"
_SYNONYMS = {"l": "left", "r": "right", "accel": "acc", "accelerometer": "acc", "acceleration": "acc"}
_SYNONYMS |= {"gyr": "gyro", "gyroscope": "gyro", "microphone": "mic"}
_SOURCES = dict.fromkeys(("mic", "bone", "imu", "pressure", "ppg"), "earbuds or headphones")
_SOURCES |= dict.fromkeys(("watch", "glasses"), "a watch's motion sensors")
_SOURCES |= {"oco": "a jaw sensor such as OCOsense glasses", "audio": "sound"}
_SLOWEST_SOUND_HZ = 8000

Channels = Sequence[str] | Mapping[str, Sequence[str]] | None


@dataclass(frozen=True)
class Sensor:
    """A stream's channels, in order.

    `shorter` lists the other channel counts that need no names, and `aliases` other accepted names. With
    `takes_any`, other channels will do as well, in any unit. A layout's first sensor may `arrange` the
    streams itself, and is then given a table whole.
    """

    channels: tuple[str, ...]
    shorter: tuple[tuple[str, ...], ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    is_sound: bool = False
    takes_any: bool = False
    arrange: Callable[[Recording, Units], Recording] | None = None

    def channel_named(self, name: str, stream: str) -> str | None:
        """The channel that a column or a user calls `name`, where this sensor's stream is `stream`."""
        known = {**{channel: channel for channel in self.channels}, **self.aliases}
        spellings = {_words(spelling) - {stream}: channel for spelling, channel in known.items()}
        return spellings.get(_words(name) - {stream})


Layout = Mapping[str, Sensor]


@lru_cache(maxsize=1024)
def _words(name: str) -> frozenset[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower()
    spaced = re.sub(r"\b([ag])([xyz])\b", lambda m: f"{'acc' if m[1] == 'a' else 'gyro'} {m[2]}", spaced)
    return frozenset(_SYNONYMS.get(word, word) for word in re.findall(r"[^\W_]+", spaced))


class OtherDeviceError(ValueError):
    """A recording is from another kind of device than a layout's. `stream` is what it seems to hold."""

    def __init__(self, message: str, stream: str = "") -> None:
        super().__init__(message)
        self.stream = stream


def conform(
    recording: Recording, layout: Layout, channels: Channels = None, units: Units = None
) -> Recording:
    """The recording with the layout's stream names, channel names and units. Other streams are left out."""
    first, is_given = next(iter(layout)), recording.has_given_channels
    if isinstance(channels, str):
        channels = channel_list(channels)
    if channels is not None and not isinstance(channels, Mapping):
        channels = {next(iter(recording.streams)) if first not in recording.streams else first: channels}
    named = channels or {}
    if strangers := named.keys() - recording.streams.keys() - layout.keys():
        raise ValueError(f"channels= names the stream {min(strangers)!r}; expected {', '.join(layout)}")
    streams: dict[str, Stream] = {}
    for name, stream in recording.streams.items():
        if name == UNNAMED:
            given = named.get(UNNAMED) or named.get(first) or (stream.channels if is_given else None)
            streams |= _claimed(stream, layout, given)
        elif name in layout:
            streams[name] = _name_channels(stream, name, layout[name], named.get(name) or stream.channels)
    # Motion beside a jaw sensor only helps it.
    if recording.streams and (not streams or (layout[first].takes_any and first not in streams)):
        _refuse(next(iter(recording.streams)), layout)
    for name, stream in streams.items():
        if layout[name].is_sound:
            streams[name] = pcm_to_float(stream)
        elif not layout[name].takes_any:
            streams[name] = to_standard_units(stream, units, needs_gravity="acc_x" in layout[name].channels)
    recording, arrange = replace(recording, streams=streams, has_given_channels=False), layout[first].arrange
    return arrange(recording, units) if arrange else recording


def channel_list(text: str) -> list[str]:
    """Names that are split by commas, or else by spaces."""
    return [name.strip() for name in text.split("," if "," in text else None)]


def _refuse(stream: str, layout: Layout) -> NoReturn:
    if stream not in _SOURCES:
        raise ValueError(f"unknown stream {stream!r}; expected {', '.join(layout)}")
    expected = _SOURCES.get(first := next(iter(layout)), first)
    raise OtherDeviceError(f"this seems to be a recording of {_SOURCES[stream]}, not of {expected}", stream)


def _claimed(stream: Stream, layout: Layout, given: Sequence[str] | None) -> dict[str, Stream]:
    """The layout's streams in one that does not say which sensor it came from."""
    first, sensor = next(iter(layout.items()))
    if not given and stream.sampling_rate >= _SLOWEST_SOUND_HZ and not sensor.is_sound:
        _refuse("audio", layout)
    if sensor.arrange:
        return {first: _name_channels(stream, first, sensor, given)}
    is_slow = stream.sampling_rate < _SLOWEST_SOUND_HZ / 4
    if len(layout) == 1 and sensor.is_sound and is_slow and "acc" in map(quantity_named, stream.channels):
        _refuse("watch", layout)
    has_sides = any(
        {"left", "right"} & _words(column) and own.channel_named(column, name)
        for name, own in layout.items()
        for column in stream.channels
    )
    takes_motion = any(own.channel_named("acc_x", name) and not own.takes_any for name, own in layout.items())
    if takes_motion and not given and not has_sides:
        stream = with_motion_names(stream)
    found = _split(replace(stream, channels=tuple(given)) if given else stream, layout, bool(given))
    if found and (first in found or not sensor.takes_any):
        return found
    return {first: _name_channels(stream, first, sensor, given)}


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
