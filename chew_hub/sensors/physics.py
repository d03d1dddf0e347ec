"""What gravity says about a motion sensor's units: its size, and how the gyroscope must turn it."""

import numpy as np

from chew_hub.recording import Stream

GRAVITY = 9.80665
_EXCERPT_S, _MOST_EXCERPTS = 10.0, 24
# Motion averages out over this long, and gravity does not.
_STEADY_S = 2.0
# In g. Real wrists lie between 0.52 and 1.33 over any 20 s, jogging and ball games included.
_GRAVITY_RANGE = (0.4, 2.0)
# Radians per second: more than a head or a wrist sustains for a second.
_FASTEST_TURN = 15.0
# Turns are compared over steps of this length, where they are at least this many radians.
_TURN_S, _LEAST_TURN = 0.25, 0.1
# A mistaken degree is a factor of 57. This lies between that and the 1 of a true unit.
_WORST_MISMATCH = 10.0
_GOOD_FIT = 0.7
_LARGEST_VALUE = 2**24


def excerpts(stream: Stream) -> np.ndarray:
    """(channels, excerpts, time): all of a short stream, or pieces from all over a long one."""
    rate = stream.sampling_rate
    size = max(1, min(round(_EXCERPT_S * rate), stream.length))
    if stream.length <= size * _MOST_EXCERPTS:
        count = stream.length // size
        return _sane(stream.read(0, count * size).reshape(stream.channel_count, count, size))
    starts, ends = (np.array(stream.stretches).T - stream.start_s) * rate
    reached = np.cumsum(ends - starts)
    places = np.linspace(0, max(0, reached[-1] - size), _MOST_EXCERPTS)
    firsts = places + (ends - reached)[np.searchsorted(reached, places)]
    return _sane(np.stack([stream.read(first, first + size) for first in firsts.astype(int).tolist()], 1))


def _sane(values: np.ndarray) -> np.ndarray:
    """Corrupt bytes read as numbers that no sensor gives in any unit."""
    return np.where(np.abs(values) < _LARGEST_VALUE, values, np.nan)


def _steps(values: np.ndarray, size: int) -> np.ndarray:
    """(..., time) -> (..., steps, size)."""
    count = values.shape[-1] // size
    return values[..., : count * size].reshape(*values.shape[:-1], count, size)


def gravity_level(acc: np.ndarray, rate: float) -> float:
    """The typical size of the steady part of (axes, excerpts, time) acceleration; NaN if all is 0 or gaps."""
    size = max(1, min(round(_STEADY_S * rate), acc.shape[-1]))
    weights = np.hanning(size + 2)[1:-1]
    steps = _steps(acc, size)
    # A sleeping sensor's zeros are gaps.
    is_there = np.isfinite(steps) & (np.nan_to_num(steps) != 0).any(0)
    held = is_there @ weights
    means = np.where(is_there, steps, 0) @ weights / np.maximum(held, 1e-9)
    sizes = np.linalg.norm(means, axis=0)[held.max(0) > weights.sum() / 2]
    return float(np.median(sizes)) if len(sizes) else np.nan


def acceleration_fault(acc: np.ndarray, rate: float, needs_gravity: bool) -> str:
    """Why (axes, excerpts, time) acceleration at `rate` Hz cannot be m/s², or ""."""
    level, (least, most) = gravity_level(acc, rate), _GRAVITY_RANGE
    found = f"acceleration is about {level:.3g} at rest, where gravity alone gives 9.81 m/s^2"
    if level > most * GRAVITY:
        unit = "mg" if 0.9 < level / 1000 < 1.1 else f"g/{2 ** round(np.log2(level))}"
        return f'{found}; name its unit with units=, for example units="{unit}"'
    # Without one of its axes, gravity can have any smaller size.
    is_whole = len(acc) == 3 and (np.nan_to_num(acc) != 0).any((1, 2)).all()
    if 0.8 < level < 1.35 and len(acc) == 3:
        return f'{found}; unless gravity was taken out, name its unit with units=, for example units="g"'
    if level < least * GRAVITY and needs_gravity and is_whole:
        return (
            f"{found}; it has gravity taken out, or needs units=. Log the raw accelerometer, or gravity too"
        )
    return ""


def _turns(gyro: np.ndarray, acc: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """(3, steps) each: how far gravity's direction moved by the accelerometer, and by the gyroscope."""
    size = max(1, round(_TURN_S * rate))
    down, turning = _steps(acc, size).mean(-1), _steps(gyro, size).mean(-1)
    is_usable = np.isfinite(down).all(0) & np.isfinite(turning).all(0) & down.any(0)
    if not is_usable.any():
        return np.zeros((3, 0)), np.zeros((3, 0))
    down = np.where(is_usable, down, np.nan) / np.median(np.linalg.norm(down[:, is_usable], axis=0))
    turning = turning - np.median(turning[:, is_usable], 1)[:, None, None]  # A gyroscope has an offset.
    moving = np.cross(down, turning, axis=0) * (size / rate)
    seen, expected = np.diff(down), (moving[..., 1:] + moving[..., :-1]) / 2
    is_usable = np.isfinite(seen).all(0)
    return seen[:, is_usable], expected[:, is_usable]


def _brisk(turns: np.ndarray) -> float:
    return float(np.quantile(np.linalg.norm(turns, axis=0), 0.98)) if turns.shape[1] > 10 else 0.0


def _gain(seen: np.ndarray, expected: np.ndarray) -> float:
    cross, own, other = (float((a * b).sum()) for a, b in ((seen, expected), (expected,) * 2, (seen,) * 2))
    is_fit = cross > _GOOD_FIT * (own * other) ** 0.5 and _brisk(seen) > _LEAST_TURN / 4
    return cross / own if is_fit else np.nan


def rotation_gain(gyro: np.ndarray, acc: np.ndarray, rate: float) -> float:
    """The factor that makes `gyro` turn gravity as `acc` saw it turn, or NaN where no factor does."""
    return _gain(*_turns(gyro, acc, rate))


def rotation_fault(gyro: np.ndarray, acc: np.ndarray, rate: float) -> str:
    """Why (axes, excerpts, time) angular rate at `rate` Hz cannot be rad/s, or "". `acc` has any unit."""
    speeds = np.linalg.norm(gyro, axis=0)
    speeds = speeds[speeds > 0]
    if len(speeds) and (typical := np.median(speeds)) > _FASTEST_TURN:
        return f'angular rate is about {typical:.3g}, too fast for rad/s; try units="deg/s"'
    if len(gyro) != 3 or len(acc) != 3:
        return ""
    seen, expected = _turns(gyro, acc, rate)
    if _brisk(expected) > max(_WORST_MISMATCH * _brisk(seen), 2 * _LEAST_TURN) and _brisk(seen):
        times = _brisk(expected) / _brisk(seen)
        return f'angular rate is {times:.0f} times what the turning of gravity allows; try units="deg/s"'
    if (gain := _gain(seen, expected)) > 2 * _WORST_MISMATCH:
        return f'angular rate is {gain:.0f} times too small for the turning of gravity; try units="rad/s"'
    return ""
