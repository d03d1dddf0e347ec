"""Writes .oe files from the format's description, sharing no code with the reader."""

import struct

import numpy as np

# Sensor id -> name, firmware type code, and (group, component) pairs.
_SCHEMES = {
    0: ("imu", 6, [(group, axis) for group in ("acc", "gyro", "mag") for axis in "xyz"]),
    1: ("barometer", 6, [("barometer", "temperature"), ("barometer", "pressure")]),
    2: ("microphone", 2, [("mic", "inner"), ("mic", "outer")]),
    4: ("ppg", 5, [("ppg", colour) for colour in ("red", "ir", "green", "ambient")]),
    7: ("bone_acc", 2, [("bone_acc", axis) for axis in "xyz"]),
}


def _text(word):
    return bytes([len(word)]) + word.encode()


def header(version, start_us, side=255):
    if version < 3:
        return struct.pack("<HQ", version, start_us)
    info = bytes([len(_SCHEMES), *_SCHEMES])
    for sensor, (name, code, components) in _SCHEMES.items():
        scheme = bytes([sensor]) + _text(name) + bytes([len(components)])
        scheme += b"".join(
            bytes([code]) + _text(group) + _text(part) + _text("") for group, part in components
        )
        scheme += bytes([0x10, 1, 0, 0]) + struct.pack(
            "<f", 25.0
        )  # A default rate that is never the true one.
        info += struct.pack("<H", len(scheme)) + scheme
    return struct.pack("<HQIIQB", 3, start_us, 27 + len(info), len(info), 0xC0FFEE, side) + info


def packets(
    version, start_us, mic=None, mic_rate=8000, bone=None, imu=None, pressure=None, ppg=None, jitter_us=0
):
    """(time, sensor, payload) in time order. Arrays are (channels, time) in the device's own units."""
    rng, found = np.random.default_rng(start_us), []

    def add(sensor, samples, dtype, rate, per_packet, has_period=False):
        rows = np.ascontiguousarray(np.asarray(samples).T, dtype)
        trailer = struct.pack("<H", round(1e6 / rate)) if has_period and version > 1 else b""
        firsts = np.arange(0, len(rows), per_packet)
        stamps = (
            start_us + np.rint(firsts * 1e6 / rate).astype(int) + rng.integers(0, jitter_us + 1, len(firsts))
        )
        for first, stamp in zip(firsts.tolist(), stamps.tolist(), strict=True):
            found.append((first / rate, stamp, sensor, rows[first : first + per_packet].tobytes() + trailer))

    if mic is not None:
        add(2, mic[::-1], "<i2", mic_rate, mic_rate // 1000)
    if bone is not None:
        add(7, bone, "<i2", 1600, 6, has_period=True)
    if imu is not None:
        add(0, np.pad(imu, ((0, 3), (0, 0))), "<f4", 100, 1)
    if pressure is not None:
        add(1, np.pad(pressure, ((1, 0), (0, 0))), "<f4", 100, 1)
    if ppg is not None:
        add(4, np.pad(ppg, ((0, 1), (0, 0))), "<u4", 50, 2, has_period=True)
    return [packet[1:] for packet in sorted(found, key=lambda packet: packet[0])]


def write_packets(path, version, found, side=255):
    body = b"".join(
        struct.pack("<BBQ", sensor, len(payload), stamp) + payload for stamp, sensor, payload in found
    )
    path.write_bytes(header(version, found[0][0], side) + body)
    return path


def write_oe(path, version=2, start_us=5_000_000, side=255, **sensors):
    return write_packets(path, version, packets(version, start_us, **sensors), side)


def pcm(sound):
    return np.rint(np.clip(sound, -1, 1) * 32767).astype(np.int16)


def random_sensors(seed, seconds, mic_rate=8000):
    rng = np.random.default_rng(seed)
    return {
        "mic": rng.integers(-9000, 9000, (2, seconds * mic_rate), np.int16),
        "mic_rate": mic_rate,
        "bone": rng.integers(-17000, 17000, (3, seconds * 1600)),
        "imu": rng.normal([[0], [0], [9.8], [0], [0], [0]], 1, (6, seconds * 100)).astype(np.float32),
        "pressure": rng.normal(101_000, 20, (1, seconds * 100)).astype(np.float32),
        "ppg": rng.integers(10_000, 60_000, (3, seconds * 50)),
    }
