"""A recording's signal, made small enough for a page."""

import base64
import math
import zlib
from typing import Any, NamedTuple

import numpy as np

from chew_hub.recording import Recording, Stream
from chew_hub.report.figures import clipped

_BINS, _SAMPLES_PER_BIN = 900, 16_000
# Each block has its own scale, so that a loud moment does not flatten a day. Level 0 is a gap.
_BLOCK, _LEVELS = 256, 63
_FINEST_HZ, _COARSEST_HZ, SOUND_HZ = 100, 8, 1000
_SAMPLES_PER_READ = 2**20


class Outline(NamedTuple):
    """A recording's liveliest channel, with its lowest and highest value around each of `times`."""

    name: str
    channel: Stream
    times: np.ndarray
    lows: np.ndarray
    highs: np.ndarray


def outline_of(recording: Recording | None) -> Outline | None:
    """Of its first stream, if it has one. Of a very long bin, only the start is read."""
    if not (recording and recording.streams):
        return None
    name, stream = next(iter(recording.streams.items()))
    size = -(-stream.length // _BINS)
    starts = np.arange(0, stream.length, size)
    if size > _SAMPLES_PER_BIN:
        blocks = (stream.read(start, start + _SAMPLES_PER_BIN)[:, None] for start in starts.tolist())
    else:
        blocks = (
            stream.read(own[0], own[-1] + size).reshape(stream.channel_count, -1, size)
            for own in np.array_split(starts, min(10, len(starts)))
        )
    lows, highs = np.concatenate(
        [[np.fmin.reduce(block, 2), np.fmax.reduce(block, 2)] for block in blocks], 2
    )
    row = int(np.nan_to_num(np.abs(np.diff(highs))).sum(1).argmax())
    name = stream.channels[row] if stream.channels and not stream.channels[row].isdigit() else name
    times = stream.start_s + (starts + size / 2) / stream.sampling_rate
    return Outline(clipped(name), stream.select([row], [name]), times, lows[row], highs[row])


def packed(data: bytes) -> str:
    """Deflated, as text for a page."""
    return base64.b64encode(zlib.compress(data)).decode()


def trace(stream: Stream, most_points: float) -> dict[str, Any]:
    """One channel, as finely as `most_points` allows: the mean of each few samples, or for sound their peak.

    `blocks` has the start in seconds, the lowest and the highest value of each block that is not all gap.
    """
    rate, recorded_s = stream.sampling_rate, sum(end - start for start, end in stream.stretches)
    size = max(1, math.ceil(rate * recorded_s / most_points), round(rate / _FINEST_HZ))
    size, is_sound = min(size, max(1, int(rate / _COARSEST_HZ))), rate >= SOUND_HZ
    step, blocks, levels = _BLOCK * size, [], bytearray()
    reach = max(1, _SAMPLES_PER_READ // step) * step
    for stretch_s in stream.stretches:
        first, last = (round((time_s - stream.start_s) * rate) for time_s in stretch_s)
        for start in range(first, last, reach):
            bins = stream.read(start, start + min(reach, math.ceil((last - start) / step) * step))[0]
            bins = bins.reshape(-1, _BLOCK, size)
            values = np.ptp(bins, 2) / 2 if is_sound else bins @ np.full(size, 1 / size, np.float32)
            kept = np.isfinite(values).any(1)
            values = np.where(np.isfinite(values), values, np.nan)[kept]
            lows, highs = np.nanmin(values, 1, keepdims=True), np.nanmax(values, 1, keepdims=True)
            shares = (values - lows) / np.where(highs > lows, highs - lows, 1)
            levels += np.nan_to_num(1.5 + (_LEVELS - 1) * shares).astype(np.uint8).tobytes()
            starts_s = stream.start_s + (start + step * np.flatnonzero(kept) + (size - 1) / 2) / rate
            blocks += np.c_[starts_s, lows, highs].tolist()
    return {
        "step_s": size / rate,
        "is_sound": is_sound,
        "block": _BLOCK,
        "top": _LEVELS,
        "blocks": packed(np.array(blocks, "<f8").tobytes()),
        "levels": packed(bytes(levels)),
    }
