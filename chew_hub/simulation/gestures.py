"""Simulated habits of one arm: eating and drinking, and the trips to the head that are neither.

Angles are in degrees here. Those of eating follow WISDM's meals; the others are estimates.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy
from numpy.random import Generator

from chew_hub.simulation.arm import felt
from chew_hub.simulation.noise import log_uniform, wander

RATE = 20


class Move(NamedTuple):
    """Going to a pose and staying there. A pose is swing, lift and roll, then the elbow's rise in cm."""

    pose: np.ndarray
    travel_s: float
    stay_s: float = 0.0
    fidget: float = 0.3  # Degrees of irregular motion during the stay.
    shake: float = 0.0  # Degrees of rhythmic motion, at `shake_hz`.
    shake_hz: float = 3.0
    is_bite: bool = False


Range = tuple[float, float]
Habit = Callable[[Generator], Iterator[Move]]


def _pose(rng: Generator, swing: Range, lift: Range, roll: Range, rise: Range = (0, 0)) -> np.ndarray:
    return np.array([rng.uniform(*span) for span in (swing, lift, roll, rise)])


def _near(rng: Generator, pose: np.ndarray, degrees: float) -> np.ndarray:
    return pose + rng.normal(0, degrees, 4) * np.array([1.3, 0.7, 1.5, 0.3])


def _resting_pose(rng: Generator) -> np.ndarray:
    """On a table, in the lap, propped on the elbow, or hanging."""
    lift = [(-5, 15), (-30, -5), (15, 45), (-85, -55)][rng.choice(4, p=[0.4, 0.2, 0.15, 0.25])]
    return _pose(rng, (-15, 40), lift, (-100, -5))


def _rest(rng: Generator, pose: np.ndarray, usual_s: float) -> Move:
    stay_s = usual_s * log_uniform(rng, 0.4, 2.5)
    return Move(_near(rng, pose, 4), rng.uniform(0.7, 1.5), stay_s, log_uniform(rng, 0.1, 1.5))


def _talk(rng: Generator) -> Iterator[Move]:
    pose = _pose(rng, (-20, 30), (0, 45), (-130, -40))
    for _ in range(rng.integers(2, 8)):
        yield Move(_near(rng, pose, 12), rng.uniform(0.3, 0.8), rng.uniform(0, 0.6), 3)


def _with_utensil(rng: Generator) -> Iterator[Move]:
    plate = _pose(rng, (0, 30), (-12, 22), (-85, -15), (0, 8))
    mouth = plate + _pose(rng, (20, 60), (2, 42), (-65, 5), (0, 12))
    pause, waits, usual_s = _near(rng, plate, rng.uniform(8, 25)), rng.uniform(0, 1.5), log_uniform(rng, 1, 8)
    strokes, pace, stay = log_uniform(rng, 1, 8), log_uniform(rng, 0.55, 1.4), log_uniform(rng, 0.08, 0.9)
    while True:
        for _ in range(1 + rng.poisson(strokes)):
            shake = rng.uniform(1, 4) * (rng.uniform() < 0.2)
            travel_s, stay_s = rng.uniform(0.3, 0.9), rng.uniform(0, 0.7)
            yield Move(_near(rng, plate, 6), travel_s, stay_s, 2, shake, rng.uniform(1.5, 3.5))
        if rng.uniform() < 0.6:  # The loaded utensil is levelled, and may wait.
            levelled = plate + (mouth - plate) * np.array([0.1, 0.2, 0.6, 0.2])
            yield Move(_near(rng, levelled, 3), rng.uniform(0.4, 0.9), log_uniform(rng, 0.05, 2), 0.7)
        yield Move(
            _near(rng, mouth, 3), pace * rng.uniform(0.7, 1.3), stay * rng.uniform(0.6, 1.5), 1, is_bite=True
        )
        back_s = pace * rng.uniform(0.7, 1.1)
        if rng.uniform() < waits:
            yield _rest(rng, pause, usual_s)._replace(travel_s=back_s)
        yield Move(_near(rng, plate, 4), back_s)
        if rng.uniform() < 0.08:
            yield from _talk(rng)


def _by_hand(rng: Generator) -> Iterator[Move]:
    plate, mouth = (
        _pose(rng, (-10, 25), (-12, 15), (-50, 0)),
        _pose(rng, (30, 65), (42, 65), (-115, -55), (0, 6)),
    )
    pause, waits, usual_s = _pose(rng, (0, 40), (-10, 35), (-90, -10)), rng.uniform(), log_uniform(rng, 1, 7)
    while True:
        for _ in range(rng.integers(1, 5)):
            yield Move(_near(rng, plate, 6), rng.uniform(0.4, 0.9), rng.uniform(0.2, 1), 3)
        yield Move(_near(rng, mouth, 4), rng.uniform(0.6, 1.1), log_uniform(rng, 0.4, 2), 2.5, is_bite=True)
        yield Move(_near(rng, plate, 5), rng.uniform(0.6, 1.1), rng.uniform(0, 1), 2)
        if rng.uniform() < waits:
            yield _rest(rng, pause, usual_s)


def _drinking(rng: Generator) -> Iterator[Move]:
    cup = _pose(rng, (-10, 25), (-8, 12), (-90, -55))
    lips, rest = cup + _pose(rng, (25, 55), (30, 48), (5, 25), (0, 6)), _resting_pose(rng)
    tilt, lets_go, usual_s = (
        _pose(rng, (0, 10), (0, 18), (20, 85), (0, 10)),
        rng.uniform(),
        log_uniform(rng, 1, 8),
    )
    pace, fidget = rng.uniform(0.6, 1.15), log_uniform(rng, 0.5, 3)
    while True:
        yield Move(_near(rng, cup, 3), pace * rng.uniform(0.7, 1.3), rng.uniform(0.2, 0.8), fidget)
        yield Move(_near(rng, lips, 3), pace * rng.uniform(0.9, 1.6), is_bite=True)
        yield Move(
            _near(rng, lips + tilt, 3), pace * rng.uniform(0.7, 2.2), rng.uniform(0.1, 1.5), fidget / 2
        )
        if rng.uniform() < 0.5:  # The cup is righted before it is lowered.
            yield Move(_near(rng, lips, 5), pace * rng.uniform(0.6, 1))
        yield Move(_near(rng, cup, 3), pace * rng.uniform(1, 1.8), rng.uniform(0.3, 1), fidget)
        yield _rest(rng, rest if rng.uniform() < lets_go else cup, usual_s)


def _smoking(rng: Generator) -> Iterator[Move]:
    """Nothing is picked up, and the hand is still at the lips for as long as a breath."""
    rest, lips = _resting_pose(rng), _pose(rng, (25, 70), (48, 78), (-135, 0), (0, 10))
    usual_s, puff_s, pace = log_uniform(rng, 0.7, 12), log_uniform(rng, 1.5, 5.5), rng.uniform(0.7, 1.4)
    unsteadiness, loosely = log_uniform(rng, 0.3, 2), rng.uniform(0, 10)
    while True:
        yield Move(_near(rng, lips, 4), pace * rng.uniform(0.8, 1.2))
        yield Move(_near(rng, lips, 2), rng.uniform(0.3, 0.8), puff_s * rng.uniform(0.5, 1.1), unsteadiness)
        if rng.uniform() < 0.5:
            yield Move(_near(rng, lips, 5), rng.uniform(0.3, 0.6))
        yield _rest(rng, _near(rng, rest, loosely), usual_s)
        if rng.uniform() < 0.25:  # The ash is flicked off.
            yield Move(
                _near(rng, rest, 12), rng.uniform(0.4, 0.9), rng.uniform(0.4, 1), 1, 2, rng.uniform(3, 6)
            )
            yield _rest(rng, rest, usual_s / 2)


def _scratching(rng: Generator) -> Iterator[Move]:
    rest, usual_s = _resting_pose(rng), log_uniform(rng, 1.5, 12)
    head, hz = _pose(rng, (30, 130), (30, 80), (-130, 10), (3, 30)), rng.uniform(2, 5.5)
    while True:
        shake = log_uniform(rng, 0.5, 5)
        yield Move(_near(rng, head, 6), rng.uniform(0.6, 1.3), rng.uniform(1, 5), 1, shake, hz)
        yield _rest(rng, rest, usual_s)


def _grooming(rng: Generator) -> Iterator[Move]:
    """Strokes through the hair, or over the face and glasses."""
    rest, usual_s = _resting_pose(rng), log_uniform(rng, 2, 15)
    while True:
        head = _pose(rng, (30, 110), (45, 80), (-130, -20), (8, 30))
        stroke = _pose(rng, (10, 50), (-30, 5), (-30, 30), (0, 8))
        for _ in range(rng.integers(1, 6)):
            yield Move(_near(rng, head, 5), rng.uniform(0.5, 0.9), rng.uniform(0, 0.3), 2)
            yield Move(_near(rng, head + stroke, 5), rng.uniform(0.4, 0.9), 0, 2)
        yield _rest(rng, rest, usual_s)


def _holding_the_head(rng: Generator) -> Iterator[Move]:
    """A telephone at the ear, or the chin on the hand."""
    rest = _resting_pose(rng)
    while True:
        head = _pose(rng, (30, 100), (50, 80), (-140, -40), (0, 8))
        for _ in range(rng.integers(1, 4)):
            yield Move(
                _near(rng, head, 3), rng.uniform(0.8, 1.5), rng.uniform(6, 15), log_uniform(rng, 0.1, 1)
            )
        yield _rest(rng, rest, 6)


def _talking(rng: Generator) -> Iterator[Move]:
    rest, usual_s = _resting_pose(rng), log_uniform(rng, 1, 8)
    while True:
        yield from _talk(rng)
        yield _rest(rng, rest, usual_s)


def _housework(rng: Generator) -> Iterator[Move]:
    """Reaching, carrying and scrubbing, with the hand mostly below the elbow."""
    place, scrubs, pace = (
        _pose(rng, (-10, 40), (-55, 0), (-100, 0)),
        rng.uniform(),
        log_uniform(rng, 0.6, 1.6),
    )
    while True:
        pose = _near(rng, place, 14) + _pose(rng, (-25, 25), (0, 0), (0, 0), (-10, 15))
        shake = rng.uniform(2, 12) * (rng.uniform() < scrubs)
        stay_s = log_uniform(rng, 0.1, 2) + (rng.uniform(1, 5) if shake else 0)
        yield Move(
            pose, pace * rng.uniform(0.5, 1.2), stay_s, 3, shake, log_uniform(rng, 0.5, 5) / (shake + 2) * 4
        )


HABITS: dict[str, Habit] = {
    "utensil_food": _with_utensil,
    "hand_food": _by_hand,
    "drink": _drinking,
    "smoking": _smoking,
    "scratching": _scratching,
    "grooming": _grooming,
    "holding the head": _holding_the_head,
    "talking": _talking,
    "housework": _housework,
}


class Gestures(NamedTuple):
    """A simulated wrist at RATE."""

    motion: np.ndarray  # (6, time) in m/s² and rad/s
    bites: np.ndarray  # Seconds at which the hand has just reached the mouth.
    ends: list[int]  # The sample at which each habit gave way to the next.


def _path(rng: Generator, start: np.ndarray, move: Move, roughness: float) -> np.ndarray:
    """(7, time): the pose, then the fidget (`roughness` while it travels), the shake and its frequency."""
    travel, steps = round(move.travel_s * RATE), np.arange(round((move.travel_s + move.stay_s) * RATE))
    # Each joint takes a minimum-jerk path, some sooner than others.
    along = ((steps + 1) / travel).clip(max=1) ** rng.uniform(0.75, 1.3, (4, 1))
    pose = start[:, None] + (move.pose - start)[:, None] * along**3 * (10 - 15 * along + 6 * along**2)
    stays = steps >= travel
    fidget = np.maximum(stays * move.fidget, roughness * np.exp(((travel - steps) / RATE).clip(max=0) / 0.4))
    return np.vstack([pose, fidget, stays * move.shake, 0 * steps + move.shake_hz])


def _performed(rng: Generator, planned: np.ndarray) -> np.ndarray:
    """What a watch feels of an arm that follows `_path`s."""
    count = planned.shape[1]
    fidget, shake, hz = scipy.ndimage.gaussian_filter1d(planned[4:], 2)
    phase = 2 * np.pi * np.cumsum(hz * np.exp(0.12 * wander(rng, count, RATE, 1)[0])) / RATE
    # In degrees and centimetres: three angles, then the elbow's place.
    sway = fidget * log_uniform(rng, 0.5, 1.5) * wander(rng, count, RATE, rng.uniform(0.5, 1.3), 6, 2.5)
    sway += shake * np.sin(phase + rng.uniform(0, 6, (6, 1))) * rng.normal(0, 0.8, (6, 1))
    sway += np.sqrt(fidget) * log_uniform(rng, 0.02, 0.2) * wander(rng, count, RATE, 5, 6)
    pose = sway * np.array([1, 0.7, 1.6, 0.15, 0.15, 0.1])[:, None]
    pose[[0, 1, 2, 5]] += planned[:4]
    pose[3:5] += rng.normal(0, 0.12, (2, 2)) @ planned[:2]
    motion = felt(pose * np.repeat([np.pi / 180, 0.01], 3)[:, None], RATE, rng.uniform(0.18, 0.26))
    return (motion + rng.normal(0, np.repeat([0.03, 0.005], 3)[:, None], motion.shape)).astype(np.float32)


def simulate_gestures(rng: Generator, plan: Sequence[tuple[str, float]]) -> Gestures:
    """A new person who follows `plan`, a list of (one of HABITS, seconds). Each finishes its last move."""
    paths, bites, ends, reached, due = [], [], [], 0, 0
    pose, roughness = next(HABITS[plan[0][0]](rng)).pose, log_uniform(rng, 0.7, 3.5)
    for habit, seconds in plan:
        moves, due = HABITS[habit](rng), due + round(seconds * RATE)
        while reached < due:
            paths.append(_path(rng, pose, move := next(moves), roughness))
            if move.is_bite:
                bites.append(reached / RATE + move.travel_s + min(move.stay_s / 2, 0.2))
            pose, reached = move.pose, reached + paths[-1].shape[1]
        ends.append(reached)
    motion = _performed(rng, np.concatenate(paths, 1)[:, :due])
    return Gestures(motion, np.array([time for time in bites if time < due / RATE]), [*ends[:-1], due])
