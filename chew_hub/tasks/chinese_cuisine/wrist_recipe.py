"""Training BiteNet on a study of one's own wrist recordings."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import datasets
import numpy as np
from transformers import AutoModel, set_seed

from chew_hub.models.bite_net import BiteNetConfig, BiteNetFeatureExtractor, BiteNetForCuisine
from chew_hub.models.modeling import ANY_KIND
from chew_hub.recording import Recording
from chew_hub.result import BITE, MISSING, OTHER, Result, middle
from chew_hub.signal.gaps import runs
from chew_hub.simulation.gestures import RATE
from chew_hub.task import CHECKPOINTS, pipeline_for
from chew_hub.tasks.chinese_cuisine.crops import (
    BATCH_SIZE,
    UNLABELLED,
    Crops,
    Lesson,
    Pool,
    fit_members,
    motion_of,
    with_bites,
)
from chew_hub.tasks.chinese_cuisine.scoring import BiteScoredRecipe
from chew_hub.tasks.chinese_cuisine.simulated_lessons import simulated_lessons
from chew_hub.training.fine_tuning import FineTuning
from chew_hub.training.studies import describe_study, named_foods, refuse_scarce_kinds, study_labels
from chew_hub.training.windows import labelled_recordings

# An epoch has a crop for each hop of the study's labelled time, within these counts.
_FEWEST_CROPS, _MOST_CROPS = 4 * BATCH_SIZE, 500 * BATCH_SIZE
_CROPS_PER_SIMULATED_PERSON = 40
# Dishes are more alike than ways of carrying them, so they are named from a lower probability.
_DISH_THRESHOLD = 0.45


def _lessons(
    recording: Recording, labels: np.ndarray, heard: Result, config: BiteNetConfig
) -> Iterator[Lesson]:
    """One recording's runs of a label. Unless it labels its bites, they are those `heard` outside `other`."""
    extractor = BiteNetFeatureExtractor()
    edges, names = extractor.grid(recording).edges, config.menu_dishes
    ids = np.array([config.label2id.get(names.get(n, n), ANY_KIND) if n else UNLABELLED for n in labels])
    kept = np.array([window["label"] != MISSING for window in heard["windows"]])
    if marks := [(start + end) / 2 for start, end, label in recording.intervals if label == BITE]:
        windows = (np.searchsorted(edges, marks) - 1).clip(0, len(ids) - 1)
        has_bite = np.convolve(np.bincount(windows, minlength=len(ids)), np.ones(3))[1:-1] > 0
        ids[has_bite & (ids == UNLABELLED)] = ANY_KIND
    else:
        kept &= ids != UNLABELLED
        marks = [t for t in map(middle, heard["events"]) if labels[np.searchsorted(edges, t) - 1] != OTHER]
    samples = with_bites(motion_of(recording, extractor), marks)
    for first, last in runs(np.where(kept, ids, config.num_labels)):
        if kept[first]:
            yield Lesson(samples, int(edges[first] * RATE), int(edges[last] * RATE), ids[first], last - first)


@dataclass(frozen=True)
class WristRecipe(BiteScoredRecipe):
    """Learns the study's foods if it names two or more, and its `bite` labels, beside simulated gestures.

    Args:
        start: `bundled`, a BiteNet's folder, or `random`. A study of WISDM always starts at random, as the
            bundled weights have met its people.
        name, credit: For the checkpoint's name, and its account of what it was trained on.
    """

    members: int = 3
    epochs: int = 11
    start: str = "bundled"
    name: str = ""
    credit: str = ""
    seed: int = 0

    def train(self, study: datasets.Dataset) -> tuple[BiteNetForCuisine, BiteNetFeatureExtractor]:
        is_named = self.start not in ("bundled", "random")
        base = AutoModel.from_pretrained(self.start if is_named else CHECKPOINTS / "chinese-cuisine")
        if not isinstance(base, BiteNetForCuisine) or base.config.calibration:
            raise ValueError("bites are learnt from an uncalibrated bite_net checkpoint")
        extractor, goes_on = BiteNetFeatureExtractor(), self.start != "random"
        goes_on &= "WISDM" not in study.info.description
        refuse_scarce_kinds(study, extractor)
        set_seed(self.seed)
        model = self._blank(study, base, goes_on)
        config, teacher, lessons = model.config, pipeline_for(base, extractor), list[Lesson]()
        for row, _, recording, labels in labelled_recordings(study.with_format("numpy").__iter__, extractor):
            own = list(_lessons(recording, labels, teacher.analyse_prepared(recording), config))
            config.kinds_from_real_data |= bool(row["source"] == "real") and any(
                0 <= lesson.label < len(config.kinds) for lesson in own
            )
            lessons += own
        is_eating = [lesson.label not in (config.label2id[OTHER], UNLABELLED) for lesson in lessons]
        if not any(is_eating):
            raise ValueError("the study needs eating: the name of a food over 5 s or more, or `bite` labels")
        count = int(np.clip(sum(lesson.weight for lesson in lessons), _FEWEST_CROPS, _MOST_CROPS))
        people = count * self.epochs // _CROPS_PER_SIMULATED_PERSON
        pools = [
            Pool(0.5, [lesson for lesson, eats in zip(lessons, is_eating, strict=True) if eats]),
            Pool(0.3, [lesson for lesson, eats in zip(lessons, is_eating, strict=True) if not eats]),
            Pool(0.2, simulated_lessons(np.random.default_rng(self.seed), min(people, 4000), config)),
        ]
        crops = Crops(pools, count - count % BATCH_SIZE, config, extractor.input_size)
        fit_members(model, crops, self.epochs, 2e-3 if goes_on else 8e-3, self.seed)
        return model, extractor

    def _blank(self, study: datasets.Dataset, base: BiteNetForCuisine, goes_on: bool) -> BiteNetForCuisine:
        """The model to train. It keeps the labels of `base` unless the study has two foods of its own."""
        foods, trained_on = named_foods(study), describe_study(study, "watch")
        trained_on += f" ({self.credit})" * bool(self.credit)
        trained_on += f", going on from {base.config.trained_on}" if goes_on else ", and simulated gestures"
        settings: dict[str, Any] = {
            "members": self.members,
            "checkpoint_name": self.name,
            "trained_on": trained_on,
            "credit": "; ".join(filter(None, (self.credit, base.config.credit * goes_on))),
            "num_anchors": BiteNetConfig.num_anchors,
            "licence": BiteNetConfig.licence,
            "training": None,
        }
        if len(foods) > 1 and not foods <= set(base.config.kinds):
            base = base.with_labels(study_labels(study).values())
            settings |= {"kind_threshold": _DISH_THRESHOLD, "kinds_from_real_data": False}
        if not goes_on:
            settings |= {"dishes": None, "kinds_from_real_data": False}
        model = BiteNetForCuisine(BiteNetConfig(**base.config.to_dict() | settings))
        for index, member in enumerate(model.members if goes_on else ()):
            member.load_state_dict(base.members[index % len(base.members)].state_dict())
        return model


@dataclass(frozen=True)
class BiteNetFineTuning(BiteScoredRecipe, FineTuning):
    """`FineTuning`, unless the study labels bites: the `wrist` recipe learns those, at its own pace."""

    def train(self, study: datasets.Dataset) -> tuple[Any, Any]:
        if all(interval["label"] != BITE for row in study.with_format(None)["intervals"] for interval in row):
            return FineTuning.train(self, study)
        if self.window_s:
            raise ValueError("bites are learnt in the checkpoint's own windows, so window_s cannot be set")
        members = BiteNetConfig.from_pretrained(self.start).members
        return WristRecipe(members, self.epochs, self.start, seed=self.seed).train(study)
