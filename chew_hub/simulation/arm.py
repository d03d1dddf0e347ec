"""A forearm's motion as a band on it feels it, and the same real motion as another arm or band would give it.

The axes are those of a watch on a right wrist: x towards the elbow, y away from the thumb, z out of the face.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import scipy
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from chew_hub.sensors.units import GRAVITY
from chew_hub.simulation.noise import log_uniform, wander


def _rates(angles: np.ndarray, rate: float) -> np.ndarray:
    return np.gradient(angles, axis=-1) * rate


def _along_forearm(motion: np.ndarray, metres: float, rate: float) -> np.ndarray:
    """`motion` as felt `metres` nearer to the elbow."""
    gyro, lever = motion[3:], np.array([[metres], [0], [0]])
    swing = np.cross(_rates(gyro, rate), lever, axis=0)
    return np.concatenate([motion[:3] + swing + np.cross(gyro, np.cross(gyro, lever, axis=0), axis=0), gyro])


def felt(pose: np.ndarray, rate: float, from_elbow_m: float) -> np.ndarray:
    """(6, time) in m/s² and rad/s.

    `pose` is (6, time): the forearm's swing inwards, lift and roll in radians, where roll is 0 palm down and
    negative towards palm up; then the elbow's place in metres, the last upwards.
    """
    turn = Rotation.from_euler("ZYX", pose[:3].T)
    acc = turn.apply(_rates(_rates(pose[3:], rate), rate).T + np.array([0, 0, GRAVITY]), inverse=True).T
    (_, lift, roll), (swinging, lifting, rolling) = pose[:3], _rates(pose[:3], rate)
    gyro = [
        rolling - swinging * np.sin(lift),
        lifting * np.cos(roll) + swinging * np.cos(lift) * np.sin(roll),
        swinging * np.cos(lift) * np.cos(roll) - lifting * np.sin(roll),
    ]
    return _along_forearm(np.concatenate([acc, gyro]), -from_elbow_m, rate)


def _turned(motion: np.ndarray, turns: np.ndarray, rate: float) -> np.ndarray:
    """`motion` as felt by a band that also turns on the arm by `turns`, (3, time) rotation vectors."""
    turn = Rotation.from_rotvec(turns.T)
    acc, gyro = (turn.apply(part.T, inverse=True).T for part in (motion[:3], motion[3:]))
    return np.concatenate([acc, gyro + _rates(turns, rate)])


def _swings(angular_rate: np.ndarray, rate: float) -> np.ndarray:
    """The angle that `angular_rate` adds up to, about its mean over the seconds around."""
    angle = np.cumsum(angular_rate) / rate
    return angle - scipy.ndimage.gaussian_filter1d(angle, 4 * rate)


def on_another_arm(
    rng: Generator, motion: np.ndarray, rate: float, lifts: tuple[float, float] = (0.8, 1.2)
) -> np.ndarray:
    """`motion`, (6, time), with another reach, roll and tremor, and perhaps from a band nearer the elbow.

    `lifts` is the range of the factor on the forearm's lift. A longer reach starts lower, and ends as high.
    """
    up = scipy.ndimage.gaussian_filter1d(motion[:3], 0.15 * rate)
    up /= np.linalg.norm(up, axis=0)
    lift = np.arcsin(-up[0].clip(-1, 1))
    level = np.stack([0 * lift, up[2], -up[1]]) / np.hypot(up[1], up[2]).clip(0.3)
    swinging = (motion[4:] * up[1:]).sum(0) / (1 - up[0] ** 2).clip(0.3)
    # The forearm's bones turn less and less towards the elbow.
    nearer = rng.uniform() * (rng.uniform() < 0.6)
    more = rng.uniform(*lifts) - 1
    turns = level * (more * (lift - np.quantile(lift, 0.9 if more > 0 else 0.5)) + rng.normal(0, 0.1))
    turns += up * rng.uniform(-0.25, 0.35) * _swings(swinging, rate)
    rolls = _swings(motion[3] - swinging * up[0], rate)
    turns[0] += ((1 - 0.75 * nearer) * rng.uniform(0.8, 1.25) - 1) * rolls + rng.normal(0, 0.15)
    moved = _turned(_along_forearm(motion, rng.uniform(0, 0.15) * nearer, rate), turns, rate)
    # Muscle under a band trembles while it works.
    effort = scipy.ndimage.gaussian_filter1d(np.linalg.norm(moved[3:], axis=0), 0.5 * rate).clip(max=1)
    tremor = np.diff(wander(rng, motion.shape[1] + 1, rate, rng.uniform(3, 8), 6))
    sizes = rng.uniform() ** 2 * np.repeat([1.2, 0.3], 3) * rng.uniform(0.3, 1, 6)
    return (moved + tremor * effort * sizes[:, None]).astype(np.float32)


def _retimed(rng: Generator, motion: np.ndarray, rate: float, source: np.ndarray) -> np.ndarray:
    """The arm at each of the times `source`, so moving as fast as those advance."""
    pace, posture = _rates(source, rate), scipy.ndimage.gaussian_filter1d(motion[:3], 0.15 * rate)
    parts = [posture, motion[:3] - posture, motion[3:]]
    posture, quick, gyro = scipy.interpolate.CubicSpline(np.arange(motion.shape[1]) / rate, parts, axis=2)(
        source
    )
    retimed = np.concatenate([posture + quick * np.abs(pace), gyro * pace])
    return retimed + rng.normal(0, np.repeat([0.03, 0.01], 3)[:, None], retimed.shape)


def with_pauses(
    rng: Generator, motion: np.ndarray, rate: float, bites: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A meal with brisker carries and rests between them, and the time in `motion` of each new sample.

    `bites` are times in seconds.
    """
    times = np.arange(motion.shape[1]) / rate
    slowness, share, usual_s = np.ones(len(times)), rng.uniform(), log_uniform(rng, 1, 6)
    carry, rest_after_s = rng.uniform(0, 0.5), rng.uniform(1.2, 2)
    for bite, following in pairwise([*bites, times[-1]]):
        slowness -= carry * np.exp(-0.5 * (times - bite) ** 2)
        if rng.uniform() < share:
            at = bite + min(rest_after_s, (following - bite) / 2)
            slowness += usual_s * log_uniform(rng, 0.5, 2) * scipy.stats.norm.pdf(times, at, 0.06)
    clock = np.cumsum(slowness.clip(0.5)) / rate
    source = np.interp(np.arange(clock[0], clock[-1], 1 / rate), clock, times)
    # A resting arm settles into a pose of its own.
    is_resting = (_rates(source, rate) < 0.3).astype(float)
    resting = scipy.ndimage.gaussian_filter1d(is_resting, rng.uniform(0.15, 0.35) * rate)
    settling = rng.normal(0, rng.uniform(0, 0.35), (3, 1)) * resting
    return _turned(_retimed(rng, motion, rate, source), settling, rate), source


def replayed(
    rng: Generator, motion: np.ndarray, rate: float, stops: Sequence[tuple[float, float]]
) -> np.ndarray:
    """`motion` played forth and back, which an arm could do as well.

    Each of `stops` is a time in `motion`, and the seconds taken to get there from the stop before.
    """
    places, lengths = np.transpose(stops)
    clock = lengths.cumsum()
    source = scipy.interpolate.PchipInterpolator(clock, places)(np.arange(clock[0], clock[-1], 1 / rate))
    return _retimed(rng, motion, rate, source.clip(0, (motion.shape[1] - 1) / rate))
