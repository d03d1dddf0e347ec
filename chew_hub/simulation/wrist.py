"""A watch and glasses on someone eating a dish, for tests and the demo. BiteNet sees a little of it too."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy
from numpy.random import Generator

from chew_hub.recording import Interval, Recording, Stream
from chew_hub.sensors.devices import MOTION_CHANNELS
from chew_hub.sensors.units import GRAVITY
from chew_hub.simulation.noise import add_at, faded, wander
from chew_hub.simulation.wearers import Wearer

RATE, GLASSES_RATE = 50, 10


class Gesture(NamedTuple):
    """One trip to the mouth: its length, the forearm's lift and roll (rad), and the work on the plate."""

    seconds: float
    lift: float
    roll: float
    gather_hz: float
    gather_size: float


DISHES = {
    "MixedNoodles": Gesture(9, 0.7, -0.5, 1.6, 0.25),
    "Dumplings": Gesture(11, 0.8, -0.7, 0.8, 0.08),
    "NoodleSoup": Gesture(8, 0.5, -0.4, 1.1, 0.2),
    "StirFry": Gesture(6, 0.8, -0.6, 2.2, 0.12),
    "Baozi": Gesture(12, 1.1, -0.9, 0.5, 0.02),
    "Pancake": Gesture(9, 1.0, -1.2, 0.6, 0.05),
    "MilkTea": Gesture(14, 0.9, 0.5, 0.4, 0.01),
    "Congee": Gesture(7, 0.6, 0.2, 0.9, 0.15),
    "FriedRice": Gesture(8, 0.7, 0.3, 1.8, 0.18),
    "Soup": Gesture(5, 0.5, 0.1, 0.7, 0.06),
    "Wontons": Gesture(10, 0.65, 0.0, 1.3, 0.1),
}


def _eating_angles(rng: Generator, habit: Gesture, count: int) -> np.ndarray:
    """(3, count): the forearm's roll and lift, and the head's nod."""
    angles, start = np.zeros((3, count)), 0
    while start < count:
        gesture = Gesture(*(habit * np.exp(rng.normal(0, 0.08, len(habit)))))
        position = np.linspace(0, 1, round(gesture.seconds * RATE))
        raised = scipy.ndimage.gaussian_filter1d(
            ((position > 0.5) & (position < 0.78)).astype(float), 0.35 * RATE
        )
        gathering = np.sin(2 * np.pi * gesture.gather_hz * gesture.seconds * position) * np.sin(
            np.pi * (position / 0.45).clip(max=1)
        )
        gathering *= gesture.gather_size
        add_at(
            angles,
            np.stack(
                [gesture.roll * raised + gathering, gesture.lift * raised + gathering / 3, 0.25 * raised]
            ),
            start,
        )
        start += len(position)
    return angles


def _felt(rng: Generator, roll: np.ndarray, lift: np.ndarray, radius_m: float) -> np.ndarray:
    """(6, time) for a sensor whose x axis points along a limb."""
    roll_rate, lift_rate = np.gradient(roll) * RATE, np.gradient(lift) * RATE
    upward = GRAVITY * np.cos(lift) + radius_m * np.gradient(lift_rate) * RATE
    acc = [-GRAVITY * np.sin(lift) + radius_m * lift_rate**2, upward * np.sin(roll), upward * np.cos(roll)]
    felt = np.stack([*acc, roll_rate, lift_rate * np.cos(roll), -lift_rate * np.sin(roll)])
    return (felt + rng.normal(0, np.repeat([0.06, 0.02], 3)[:, None], felt.shape)).astype(np.float32)


def simulate_watch_and_glasses(
    rng: Generator, wearer: Wearer, plan: Sequence[tuple[str, float]]
) -> Recording:
    """`plan` lists (label, seconds). A label is one of DISHES, or "other" for resting and gesturing."""
    style = np.exp(wearer.traits("gesture").normal(0, 0.07, len(Gesture._fields)))
    pieces, intervals, start_s = [], [], 0.0
    for label, seconds in plan:
        count = round(seconds * RATE)
        if label in DISHES:
            angles = _eating_angles(rng, Gesture(*(DISHES[label] * style)), count)
        else:
            angles = rng.choice([0.01, 0.4]) * wander(rng, count, RATE, 1.2, 3, 4) + np.array(
                [[0], [-0.8], [0]]
            )
        pieces.append(faded(angles + 0.02 * wander(rng, count, RATE, 0.6, 3, 3), RATE // 2))
        intervals.append(Interval(start_s, start_s := start_s + seconds, label))
    roll, lift, nod = scipy.ndimage.gaussian_filter1d(np.concatenate(pieces, 1), 2)
    streams = {
        "watch": Stream(_felt(rng, roll - 0.5, lift, 0.25), RATE, MOTION_CHANNELS),
        "glasses": Stream(
            _felt(rng, nod / 5, nod, 0.1)[:, :: RATE // GLASSES_RATE], GLASSES_RATE, MOTION_CHANNELS
        ),
    }
    return Recording(streams, tuple(intervals))
