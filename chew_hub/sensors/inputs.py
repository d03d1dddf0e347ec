"""Whatever a user passes as one recording, as a `Recording` in a task's layout."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from chew_hub.recording import Recording
from chew_hub.sensors.arrays import array_stream, pcm_to_float
from chew_hub.sensors.devices import MOTION_CHANNELS
from chew_hub.sensors.layout import UNNAMED, Channels, Layout, channel_list, conform
from chew_hub.sensors.motion_names import with_motion_names
from chew_hub.sensors.rows import from_row, is_row
from chew_hub.sensors.units import Units, quantity_of, to_standard_units
from chew_hub.signal.mixing import mono

Rates = float | Mapping[str, float] | None


class PathReading:
    """How a path becomes a recording. `readers` fills it in, so that models need not import them."""

    read: ClassVar[Callable[..., Recording]]


def rate_of(rates: Rates, name: str) -> float | None:
    """The rate in Hz that was given for the stream `name`."""
    return rates.get(name) if isinstance(rates, Mapping) else rates


def as_recording(
    inputs: Any, layout: Layout, sampling_rate: Rates = None, channels: Channels = None, units: Units = None
) -> Recording:
    """`inputs` is an array, a dict of arrays by stream, a path, a data set row or a `Recording`."""
    first = next(iter(layout))

    if isinstance(inputs, str | os.PathLike):
        inputs = PathReading.read(inputs, sampling_rate=rate_of(sampling_rate, first), layout=layout)
    elif is_row(inputs):
        inputs = from_row(inputs)
    elif isinstance(inputs, Mapping) and "sampling_rate" in inputs and inputs.keys() & {"array", "raw"}:
        # The way transformers' own audio pipelines take sound.
        inputs, sampling_rate = inputs.get("array", inputs.get("raw")), inputs["sampling_rate"]

    if isinstance(inputs, Recording):
        recording = _mixed_down(inputs) if not channels and is_plain_stereo(inputs, layout) else inputs
    elif isinstance(inputs, Mapping):
        recording = _from_arrays(inputs, layout, {name: rate_of(sampling_rate, name) for name in inputs})
    else:
        recording = Recording({UNNAMED: array_stream(inputs, rate_of(sampling_rate, first))})
    return conform(recording, layout, channels, units)


def described(recording: Recording, channels: Channels, units: Units) -> Recording:
    """A recording with the channel names and units that the user gave, before any task is known."""
    streams, first = dict(recording.streams), next(iter(recording.streams))
    by_stream = channels if isinstance(channels, Mapping) else {first: channels} if channels else {}
    for name, own in by_stream.items():
        if name not in streams and (first != UNNAMED or len(by_stream) > 1):
            raise ValueError(f"channels= names the stream {name!r}; expected {', '.join(streams)}")
        name, own = name if name in streams else first, channel_list(own) if isinstance(own, str) else own
        streams[name] = replace(streams[name], channels=tuple(own))
    for name, stream in streams.items() if units else ():
        stream = with_motion_names(stream) if name == UNNAMED and not channels else stream
        has_motion = any(map(quantity_of, stream.channels))
        if name == UNNAMED and not channels and not has_motion and stream.channel_count in (3, 6):
            stream = replace(stream, channels=MOTION_CHANNELS[: stream.channel_count])
        streams[name] = stream if "oco" in streams else to_standard_units(stream, units)
    return replace(recording, streams=streams, has_given_channels=bool(channels))


def _from_arrays(arrays: Mapping[str, Any], layout: Layout, rates: dict[str, float | None]) -> Recording:
    if not arrays or arrays.keys() - layout.keys():
        raise ValueError(
            f"expected streams among {', '.join(layout)}; got {', '.join(map(str, arrays)) or 'none'}"
        )
    if unrated := [name for name, rate in rates.items() if rate is None]:
        raise ValueError(f"pass sampling_rate= for {unrated[0]}, as in sampling_rate={{{unrated[0]!r}: Hz}}")
    streams = {name: array_stream(array, rates[name]) for name, array in arrays.items()}
    lasting = {name: stream.end_s for name, stream in streams.items() if stream.length}
    if len(set(rates.values())) == 1 and lasting and max(lasting.values()) > 2 * min(lasting.values()):
        lengths = ", ".join(f"{name} {seconds:.3g} s" for name, seconds in lasting.items())
        raise ValueError(
            f"at one rate the streams last {lengths}; give sampling_rate= a rate for each stream"
        )
    return Recording(streams)


def is_plain_stereo(recording: Recording, layout: Layout) -> bool:
    """An ordinary stereo file does not say where its microphones were, so it counts as one."""
    stream, sensor = recording.streams.get(UNNAMED), next(iter(layout.values()))
    return bool(
        stream
        and stream.channel_count == 2
        and not stream.channels
        and sensor.is_sound
        and not sensor.takes_any
    )


def _mixed_down(recording: Recording) -> Recording:
    mixed = replace(recording, streams={UNNAMED: mono(pcm_to_float(recording.streams[UNNAMED]))})
    return mixed.with_notes("the file's two channels were mixed into one; say which they are with channels=")
