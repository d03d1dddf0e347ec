"""The framing of OpenEarable's .oe files: a header, then packets of (sensor, size, time, payload)."""

import re
import statistics
import struct
from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

IMU, BAROMETER, MICROPHONE, PPG, SKIN_TEMPERATURE, BONE = 0, 1, 2, 4, 6, 7
SAMPLE_BYTES = {IMU: 36, BAROMETER: 8, MICROPHONE: 4, PPG: 16, SKIN_TEMPERATURE: 4, BONE: 6}
PACKET_HEADER_BYTES = 10
_V3_HEADER = struct.Struct("<HQIIQB")
_BLOCK_BYTES = 2**24
_GLANCE = 15  # Packets.
_LOOKAHEAD_BYTES = 3 * (PACKET_HEADER_BYTES + 255)


@dataclass(frozen=True)
class Packets:
    """Where one sensor's packets lie in the file. Payloads stay on disk."""

    offsets: np.ndarray
    sizes: np.ndarray
    stamps_us: np.ndarray


@dataclass(frozen=True)
class OeIndex:
    """A file's header, each sensor's packets, and how many bytes could not be read."""

    version: int
    side: str | None
    packets: dict[int, Packets]
    skipped_bytes: int
    truncated_bytes: int


def _payload_sizes(sensor: int) -> list[int]:
    # A batch may end in a two-byte period, which no sample size could be mistaken for.
    trailers = (0,) if sensor == MICROPHONE else (0, 2)
    sample = SAMPLE_BYTES[sensor]
    return [size for size in range(sample, 256) if size % sample in trailers]


def _steps(sensors: set[int]) -> list[list[int]]:
    """[sensor][payload size] -> the packet's length, or 0 where no such packet exists."""
    table = [[0] * 256 for _ in range(256)]
    for sensor in sensors:
        for size in _payload_sizes(sensor) if sensor in SAMPLE_BYTES else range(1, 256):
            table[sensor][size] = PACKET_HEADER_BYTES + size
    return table


# A known sensor, a size, and a time stamp whose top byte is zero.
_PACKET_START = re.compile(b"(?=[%s][^\0].{7}\0)" % re.escape(bytes(SAMPLE_BYTES)), re.DOTALL)


def _read_header(file: BinaryIO) -> tuple[int, str | None, set[int]]:
    """The version, the side and the sensors to expect. Leaves the file at the first packet."""
    head = file.read(_V3_HEADER.size + 256)
    version = int.from_bytes(head[:2], "little")
    if version not in (1, 2, 3):
        raise ValueError(f"is not an .oe file of version 1 to 3 (its header says {version})")
    if version < 3:
        file.seek(10)
        return version, None, set(SAMPLE_BYTES)
    if len(head) < _V3_HEADER.size:
        raise ValueError("ends inside its header")
    _, _, header_size, info_size, _, side = _V3_HEADER.unpack_from(head)
    file.seek(max(header_size, _V3_HEADER.size + info_size))
    info = head[_V3_HEADER.size :][:info_size]
    listed = set(info[1 : 1 + info[0]]) if info else set()
    return version, {0: "left", 1: "right"}.get(side), listed | set(SAMPLE_BYTES)


def side_and_times(path: Path) -> tuple[str | None, float, float]:
    """The header's side, and about when the packets begin and end, from the two ends of the file alone."""
    with path.open("rb") as file:
        _, side, sensors = _read_header(file)
        steps, times_s = _steps(sensors), []
        for start, part in (
            (file.tell(), slice(_GLANCE)),
            (max(file.tell(), path.stat().st_size - 2**16), slice(-_GLANCE, None)),
        ):
            file.seek(start)
            block = file.read(2**16)
            offsets = _walk(block, len(block) - PACKET_HEADER_BYTES, steps)[0][part].tolist()
            stamps = [int.from_bytes(block[at + 2 : at + PACKET_HEADER_BYTES], "little") for at in offsets]
            times_s.append(statistics.median(stamps or [0]) / 1e6)
    return side, times_s[0], times_s[1]


def _resynchronise(block: bytes, start: int, stop: int, steps: list[list[int]]) -> int:
    """The next offset from which three well-formed packets follow, or `stop`."""
    for match in _PACKET_START.finditer(block, start):
        at = candidate = match.start()
        if candidate >= stop:
            break
        for _ in range(3):
            if at == len(block):
                return candidate
            if at + 9 >= len(block) or block[at + 9] or not (step := steps[block[at]][block[at + 1]]):
                break
            at += step
        else:
            return candidate
    return stop


def _walk(block: bytes, stop: int, steps: list[list[int]]) -> tuple[np.ndarray, int, int]:
    """The offsets of packets that start before `stop`, where the walk ended, and the bytes it skipped."""
    offsets = array("q")
    append = offsets.append
    at = skipped = 0
    while at < stop:
        if step := steps[block[at]][block[at + 1]]:
            append(at)
            at += step
        else:
            found = _resynchronise(block, at + 1, stop, steps)
            skipped += found - at
            at = found
    if at > len(block):
        at = offsets.pop()
    return np.array(offsets, np.int64), at, skipped


def index_oe(path: Path) -> OeIndex:
    """Finds every packet in one pass over the file, skipping corrupt stretches."""
    parts: dict[int, list[tuple[np.ndarray, ...]]] = {}
    skipped_bytes = 0
    with path.open("rb") as file:
        version, side, sensors = _read_header(file)
        steps = _steps(sensors)
        position, is_last = file.tell(), False
        while not is_last:
            file.seek(position)
            block = file.read(_BLOCK_BYTES)
            is_last = len(block) < _BLOCK_BYTES
            stop = len(block) - (PACKET_HEADER_BYTES if is_last else _LOOKAHEAD_BYTES)
            offsets, end, skipped = _walk(block, stop, steps)
            raw = np.frombuffer(block, np.uint8)
            ids = raw[offsets]
            for sensor in SAMPLE_BYTES:
                if len(own := offsets[ids == sensor]):
                    stamps = sliding_window_view(raw, 8)[own + 2].view("<i8").ravel()
                    parts.setdefault(sensor, []).append((own + position, raw[own + 1], stamps))
            position += end
            skipped_bytes += skipped
    packets = {
        sensor: Packets(*map(np.concatenate, zip(*part, strict=True))) for sensor, part in parts.items()
    }
    return OeIndex(version, side, packets, skipped_bytes, len(block) - end)


def read_samples(path: Path, offsets: np.ndarray, counts: np.ndarray, sample_bytes: int) -> np.ndarray:
    """The samples of packets at `offsets`, which hold `counts` each, as (samples, bytes)."""
    pieces = []
    cuts = np.flatnonzero(np.diff(offsets // _BLOCK_BYTES)) + 1
    for near, held in zip(np.split(offsets, cuts), np.split(counts, cuts), strict=True):
        width = int(held.max()) * sample_bytes
        raw = np.zeros(near[-1] - near[0] + width, np.uint8)
        with path.open("rb") as file:
            file.seek(near[0] + PACKET_HEADER_BYTES)
            file.readinto(raw.data)
        samples = sliding_window_view(raw, width)[near - near[0]].reshape(len(near), -1, sample_bytes)
        is_full = held.min() == held.max()
        pieces.append(samples if is_full else samples[np.arange(held.max()) < held[:, None]])
    return np.concatenate([piece.reshape(-1, sample_bytes) for piece in pieces])
