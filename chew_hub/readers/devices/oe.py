"""OpenEarable 2.0 recordings (.oe, versions 1 to 3): from packets to streams."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from chew_hub.readers.devices import oe_packets
from chew_hub.readers.devices.earbuds import Earbud, side_in_name
from chew_hub.readers.devices.oe_clock import on_one_clock
from chew_hub.readers.devices.oe_packets import SAMPLE_BYTES, Packets, index_oe, read_samples
from chew_hub.recording import LazySamples, Stream
from chew_hub.sensors.devices import EARBUD_CHANNELS
from chew_hub.sensors.physics import GRAVITY
from chew_hub.sensors.units import STANDARD_UNITS
from chew_hub.signal.timestamps import lay_blocks, regularise, typical_period

BONE_COUNTS_PER_G = 16384
# Firmware before 2.2.3 reported angular rates this many times too small.
OLD_GYRO_FACTOR = 8
UNITS = {
    "mic": ("full scale",) * 2,
    "bone": (STANDARD_UNITS["acc"],) * 3,
    "imu": (STANDARD_UNITS["acc"],) * 3 + (STANDARD_UNITS["gyro"],) * 3,
    "pressure": ("Pa",),
    "ppg": ("counts",) * 3,
}
# Without these, one flipped bit in a stamp would ask for days of samples.
MAX_GAPS_S, _SLOWEST_HZ, _FASTEST_SLOW_HZ = 6 * 3600, 0.1, 5000
_IMU_RANGE = 200  # In m/s² or rad/s: more than its 16 g or 2,000 deg/s is a corrupt float.
_NOMINAL_RATES = np.array([800, 1600, 2000, 3000, 4000, 6000, 8000, 12000, 16000, 24000, 48000])
_Gains = dict[int, float]


def read_oe(path: Path, inner_first: bool = False) -> Earbud:
    """`inner_first` reads a microphone frame as inner, outer instead of the makers' outer, inner."""
    path = path.resolve()
    index = index_oe(path)
    named_side = side_in_name(path.name)
    if index.side and named_side and index.side != named_side and path.name.lower().startswith(named_side):
        raise ValueError(f"is named as the {named_side} earbud, but its header says {index.side}")
    gyro = math.pi / 180 * (OLD_GYRO_FACTOR if index.version < 3 else 1)
    # Stream -> sensor, sample type, and each channel's column and factor.
    formats: dict[str, tuple[int, str, _Gains]] = {
        "mic": (oe_packets.MICROPHONE, "<i2", dict.fromkeys((0, 1) if inner_first else (1, 0), 2.0**-15)),
        "bone": (oe_packets.BONE, "<i2", dict.fromkeys(range(3), GRAVITY / BONE_COUNTS_PER_G)),
        "imu": (oe_packets.IMU, "<f4", {0: 1, 1: 1, 2: 1, 3: gyro, 4: gyro, 5: gyro}),
        "pressure": (oe_packets.BAROMETER, "<f4", {1: 1}),
        "ppg": (oe_packets.PPG, "<u4", dict.fromkeys(range(3), 1)),
    }
    streams, by_sensor = {}, on_one_clock(index.packets, MAX_GAPS_S)
    for name, (sensor, dtype, columns) in formats.items():
        packets = by_sensor.get(sensor)
        if packets is not None and len(packets.offsets) > 2:
            decoder = _Decoder(path, name, packets, sensor, dtype, columns)
            stream = decoder.as_sound() if name in ("mic", "bone") else decoder.interpolated()
            streams[name] = replace(stream, channels=EARBUD_CHANNELS[name], units=UNITS[name])
    if not streams:
        raise ValueError("is empty: it holds no samples")
    notes = [f"{path.name}: its clock was set while it recorded"] * (by_sensor is not index.packets)
    if index.skipped_bytes:
        notes.append(f"{path.name}: {index.skipped_bytes} corrupt bytes were skipped")
    if index.truncated_bytes:
        notes.append(f"{path.name} is truncated; its last {index.truncated_bytes} bytes were lost")
    if "mic" in streams and len(streams) > 1:
        notes += _repair_sound_clock(streams, path.name)
    if (
        max(stream.start_s for stream in streams.values()) - min(stream.end_s for stream in streams.values())
        > MAX_GAPS_S
    ):
        raise ValueError(f"has sensors whose time stamps lie over {MAX_GAPS_S // 3600} h apart")
    return Earbud(path.name, index.side or named_side, streams, tuple(notes))


def _repair_sound_clock(streams: dict[str, Stream], name: str) -> list[str]:
    """Sound stamped wholly outside the other sensors' time is moved to where they start."""
    mic, others = streams["mic"], [stream for sensor, stream in streams.items() if sensor != "mic"]
    start_s = min(stream.start_s for stream in others)
    if mic.end_s > start_s and mic.start_s < max(stream.end_s for stream in others):
        return []
    streams["mic"] = replace(mic, start_s=start_s)
    return [f"{name}: the sound's time stamps are corrupt; it was taken to start with the other sensors"]


class _Decoder:
    """One sensor's samples, by their index among all that the file holds."""

    def __init__(self, path: Path, name: str, own: Packets, sensor: int, dtype: str, gains: _Gains) -> None:
        self.path, self.name, self.dtype, self.columns = path, name, dtype, gains
        self.sample_bytes, self.offsets, self.stamps_s = (
            SAMPLE_BYTES[sensor],
            own.offsets,
            own.stamps_us / 1e6,
        )
        self.edges = np.concatenate([[0], np.cumsum(own.sizes // self.sample_bytes, dtype=np.int64)])

    def place(self, packet: int) -> str:
        return f"{self.name} packet {packet + 1} (byte {self.offsets[packet]})"

    def decode_into(self, block: np.ndarray, start: int) -> None:
        stop = start + block.shape[1]
        first, last = np.searchsorted(self.edges, start, "right") - 1, np.searchsorted(self.edges, stop)
        counts = np.diff(self.edges[first : last + 1])
        raw = read_samples(self.path, self.offsets[first:last], counts, self.sample_bytes).view(self.dtype)
        raw = raw[start - self.edges[first] : stop - self.edges[first]]
        with np.errstate(invalid="ignore"):  # Corrupt floats become gaps.
            for row, (column, factor) in zip(block, self.columns.items(), strict=True):
                np.multiply(raw[:, column], np.float32(factor), out=row)

    def _check_rate(self, rate: float, fastest_hz: float) -> None:
        if not _SLOWEST_HZ <= rate <= fastest_hz:
            raise ValueError(f"has {self.name} time stamps that give no usable rate ({rate:g} Hz)")

    def interpolated(self) -> Stream:
        values = np.empty((len(self.columns), self.edges[-1]), np.float32)
        self.decode_into(values, 0)
        if self.name == "imu":
            values[np.abs(values) > _IMU_RANGE] = np.nan
        packet = np.repeat(np.arange(len(self.offsets)), np.diff(self.edges))
        period = typical_period(self.stamps_s, self.edges[:-1])
        self._check_rate(1 / period, _FASTEST_SLOW_HZ)
        stamps_s = self.stamps_s[packet] + (np.arange(len(packet)) - self.edges[packet]) * period
        return regularise(stamps_s, values, lambda sample: self.place(packet[sample]), MAX_GAPS_S)

    def as_sound(self) -> Stream:
        rate = 1 / typical_period(self.stamps_s, self.edges[:-1])
        nominal = _NOMINAL_RATES[np.abs(_NOMINAL_RATES - rate).argmin()]
        rate = float(nominal if abs(nominal / rate - 1) < 0.001 else round(rate, 2))
        self._check_rate(rate, 4 * _NOMINAL_RATES[-1])
        grid = lay_blocks(self.stamps_s, self.edges, rate, self.place, MAX_GAPS_S)
        del self.stamps_s

        def read(start: int, stop: int) -> np.ndarray:
            block = np.full((len(self.columns), stop - start), np.nan, np.float32)
            first_run = np.searchsorted(grid.position, start, "right") - 1
            for run in range(first_run, np.searchsorted(grid.position, stop)):
                shift = grid.first[run] - grid.position[run]
                begin, end = max(start, grid.position[run]), min(stop, grid.first[run + 1] - shift)
                if begin < end:
                    self.decode_into(block[:, begin - start : end - start], begin + shift)
            return block

        samples = LazySamples((len(self.columns), grid.length), read)
        return Stream(samples, rate, start_s=grid.start_s, long_gaps=grid.long_gaps(rate))
