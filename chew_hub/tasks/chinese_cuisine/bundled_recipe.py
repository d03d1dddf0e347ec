"""The recipe of the bundled chinese-cuisine checkpoint."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import datasets
import numpy as np
import scipy
from numpy.random import Generator
from transformers import set_seed

from chew_hub.models.bite_net import BiteNetConfig, BiteNetFeatureExtractor, BiteNetForCuisine
from chew_hub.models.cuisine import DRINK, HAND_FOOD, UTENSIL_FOOD
from chew_hub.models.modeling import ANY_KIND
from chew_hub.result import OTHER
from chew_hub.simulation import Wearer, simulate_watch_and_glasses
from chew_hub.simulation.arm import on_another_arm, replayed, with_pauses
from chew_hub.simulation.gestures import RATE
from chew_hub.simulation.noise import log_uniform
from chew_hub.simulation.wearers import training_wearers
from chew_hub.simulation.wrist import DISHES
from chew_hub.tasks.chinese_cuisine.crops import (
    BATCH_SIZE,
    Crops,
    Lesson,
    Pool,
    fit_members,
    motion_of,
    with_bites,
)
from chew_hub.tasks.chinese_cuisine.scoring import BiteScoredRecipe
from chew_hub.tasks.chinese_cuisine.simulated_lessons import simulated_lessons
from chew_hub.tasks.chinese_cuisine.wisdm_bites import as_right_wrist, label_bites
from chew_hub.training.studies import describe_study

WISDM_DISHES = {
    "chips": HAND_FOOD,
    "drink": DRINK,
    "pasta": UTENSIL_FOOD,
    "sandwich": HAND_FOOD,
    "soup": UTENSIL_FOOD,
}
# WISDM recordings whose motion is plainly another activity's than their label's.
MISLABELLED = ("1642/J", "1642/L", "1647/D", "1647/H", "1647/I", "1647/J", "1647/K", "1647/L")
_NEAR_MISSES = {"sitting": 1.5, "standing": 1.5, "folding clothes": 2.5}
_MEAL_VARIANTS, _MIMES, _STEPS_PER_EPOCH = 12, 10, 500


def _meal_lessons(rng: Generator, motion: np.ndarray, dish: str, config: BiteNetConfig) -> Iterator[Lesson]:
    """A meal as it was, and as other people would have eaten it."""
    motion, carry = as_right_wrist(motion), WISDM_DISHES[dish]
    marks, doubts = label_bites(motion, carry == DRINK)
    # A utensil lengthens the arm, and people lean to it, so the forearm may barely rise. A hand must.
    least_lift, paused_share, weight = (0.2, 0.7, 1.7) if carry == UTENSIL_FOOD else (0.85, 0.2, 0.9)
    variants = [(with_bites(motion, marks, doubts), 0.45 * _MEAL_VARIANTS)]
    for _ in range(_MEAL_VARIANTS):
        varied, source = motion, np.arange(motion.shape[1]) / RATE
        if rng.uniform() < paused_share:
            varied, source = with_pauses(rng, motion, RATE, marks)
        moved = (np.interp(times, source, np.arange(len(source)) / RATE) for times in (marks, doubts))
        variants.append((with_bites(on_another_arm(rng, varied, RATE, (least_lift, 1.15)), *moved), weight))
    label, place = config.label2id[carry], list(WISDM_DISHES).index(dish)
    return (Lesson(own, 0, len(own), label, share, place, True) for own, share in variants)


def _mimed_lessons(rng: Generator, motion: np.ndarray, dish: str, label: int) -> Iterator[Lesson]:
    """Pieces of a real meal that are no eating, so that being real is no sign of it.

    A carry played up, held and played back is a puff or a touch; the work between two bites is handwork.
    """
    motion = as_right_wrist(motion)
    marks, lift = label_bites(motion, dish == DRINK)[0], -scipy.ndimage.gaussian_filter1d(motion[0], 4)
    for earlier, mark in rng.permutation(np.c_[marks[:-1], marks[1:]])[:_MIMES]:
        stops, low = [], max(0, round((mark - 2) * RATE))
        if WISDM_DISHES[dish] != UTENSIL_FOOD:
            rest, rest_s = (low + lift[low : low + RATE].argmin()) / RATE, log_uniform(rng, 0.7, 6)
            for _ in range(6):
                there_s, back_s = (mark - rest) * rng.uniform(0.7, 1.2, 2)
                stops += [(rest + rng.normal(0, 0.1), rest_s * log_uniform(rng, 0.5, 2)), (mark, there_s)]
                stops += [(mark + rng.normal(0, 0.2), rng.uniform(2, 5.5)), (rest, back_s)]
            mime = on_another_arm(rng, replayed(rng, motion, RATE, stops), RATE, (1.1, 2.2))
            yield Lesson(with_bites(mime, []), 0, mime.shape[1], label, 1, in_arm_axes=True)
        if mark - earlier > 8:
            places = rng.uniform(earlier + 2.5, mark - 2.5, 30)
            stops = [(to, 0.4 + abs(to - start) * rng.uniform(0.7, 1.3)) for start, to in pairwise(places)]
            mime = on_another_arm(rng, replayed(rng, motion, RATE, stops), RATE)
            yield Lesson(with_bites(mime, []), 0, mime.shape[1], label, 0.6, in_arm_axes=True)


def _other_lessons(
    rng: Generator, motion: np.ndarray, activity: str, label: int, arms: int
) -> Iterator[Lesson]:
    """An activity as it was, and on other `arms`. Running is never taken for eating, so it weighs little."""
    weight = _NEAR_MISSES.get(activity, 1) / (1 + motion[3:].std(1).mean() ** 2)
    variants = [motion]
    for arm in range(arms if weight > 0.4 else min(arms, 1)):
        rests = np.sort(rng.uniform(0, motion.shape[1] / RATE - 3, 16))
        variants.append(
            on_another_arm(
                rng, with_pauses(rng, motion, RATE, rests)[0] if arm % 2 else motion, RATE, (0.5, 1.2)
            )
        )
    for varied in variants:
        yield Lesson(with_bites(varied, []), 0, varied.shape[1], label, weight / len(variants))


def _dish_lessons(rng: Generator, seed: int, extractor: BiteNetFeatureExtractor) -> Iterator[Lesson]:
    """Simulated Chinese dishes, as eating of no particular kind."""
    for wearer in map(Wearer, training_wearers(20, seed)):
        for dish in DISHES:
            motion = motion_of(simulate_watch_and_glasses(rng, wearer, [(dish, 60)]), extractor)
            yield Lesson(with_bites(motion, *label_bites(motion, True)), 0, motion.shape[1], ANY_KIND)


def _of(wearer: str, lessons: Iterator[Lesson]) -> list[Lesson]:
    return [lesson._replace(wearer=wearer) for lesson in lessons]


def left_out_people(study: datasets.Dataset, member: int) -> list[str]:
    """The fifth of the people that a member never meets, and so can be scored on.

    The first fifth served to choose the settings, so it comes last.
    """
    return sorted(study.unique("subject"))[(member + 1) % 5 :: 5]


@dataclass(frozen=True)
class BundledCuisine(BiteScoredRecipe):
    """Learns from WISDM, joined by any studies without eating, and from simulated gestures.

    Args:
        epochs: Of 32,000 crops, for each of the `members`.
        simulated_people: Each gives about a minute of eating, smoking, scratching and the like.
    """

    members: int = 4
    epochs: int = 12
    simulated_people: int = 4000
    seed: int = 0

    def train(self, study: datasets.Dataset) -> tuple[BiteNetForCuisine, BiteNetFeatureExtractor]:
        if set(study.unique("label")) != {*WISDM_DISHES, OTHER}:
            raise ValueError("the bundled recipe needs WISDM's labels; for a study of your own, use `wrist`")
        config = BiteNetConfig(
            members=self.members,
            dishes=WISDM_DISHES,
            checkpoint_name="chinese-cuisine",
            kinds_from_real_data=True,
            trained_on=f"{describe_study(study, 'wrist')} (WISDM 2019, with model-labelled bites, "
            "and Daily and Sports Activities), and simulated gestures",
        )
        extractor, rng, other = (
            BiteNetFeatureExtractor(),
            np.random.default_rng(self.seed),
            config.label2id[OTHER],
        )
        meals, mimes, everyday, sports = (list[Lesson]() for _ in range(4))
        eaters = {
            name for name, label in zip(study["subject"], study["label"], strict=True) if label != OTHER
        }
        for row in study.with_format("numpy"):
            motion = motion_of(extractor.prepare(row), extractor)
            if row["id"] in MISLABELLED:
                continue
            if row["label"] != OTHER:
                meals += _of(row["subject"], _meal_lessons(rng, motion, row["label"], config))
                mimes += _of(row["subject"], _mimed_lessons(rng, motion, row["label"], other))
            elif row["subject"] in eaters:
                everyday += _of(row["subject"], _other_lessons(rng, motion, row["condition"], other, arms=4))
            else:
                sports += _of(row["subject"], _other_lessons(rng, motion, row["condition"], other, arms=0))
        pools = [
            Pool(0.4, meals),
            Pool(0.11, mimes),
            Pool(0.19, everyday),
            Pool(0.03, sports),
            Pool(0.26, simulated_lessons(rng, self.simulated_people, config)),
            Pool(0.01, list(_dish_lessons(rng, self.seed, extractor))),
        ]
        set_seed(self.seed)
        model = BiteNetForCuisine(config)
        crops = Crops(pools, _STEPS_PER_EPOCH * BATCH_SIZE, config, extractor.input_size)
        left_out = [left_out_people(study, member) for member in range(self.members)]
        fit_members(model, crops, self.epochs, 8e-3, self.seed, left_out)
        return model, extractor
