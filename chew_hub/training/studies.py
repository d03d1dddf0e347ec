"""Facts about a study: who is in it, what its labels are, and which part validates."""

import math
from collections import Counter
from collections.abc import Sequence

import datasets
import numpy as np
from sklearn.model_selection import GroupShuffleSplit

from chew_hub.marks import is_chew
from chew_hub.models.configuration import WindowClassifierConfig
from chew_hub.models.cuisine import UNKNOWN_FOOD
from chew_hub.models.feature_extraction import WindowFeatureExtractor
from chew_hub.models.window_labels import INTERRUPTIONS, window_labels
from chew_hub.recording import Interval
from chew_hub.result import MEAL, OTHER
from chew_hub.sensors.rows import from_row
from chew_hub.signal.gaps import runs
from chew_hub.training.fitting import column

BY_PEOPLE, WITHIN_PERSON = "people", "within-person"
_FEWEST_WINDOWS = 5


def sources_of(study: datasets.Dataset) -> str:
    """Whether its recordings are real, simulated or both, in words."""
    return " and ".join(sorted(set(column(study, "source"))))


def describe_study(study: datasets.Dataset, device: str) -> str:
    """What a checkpoint's `trained_on` says of it."""
    people = len(set(column(study, "subject")))
    return f"{sources_of(study)} {device} recordings of {people} wearer{'s' * (people != 1)}"


def named_foods(study: datasets.Dataset) -> set[str]:
    """The kinds that the study names, as labels or in label files."""
    marks = (Interval(**interval) for row in study.with_format(None)["intervals"] for interval in row)
    named = {mark.label for mark in marks if not is_chew(mark)}
    return (named | set(study.unique("label"))) - {None, "", OTHER, MEAL, UNKNOWN_FOOD, *INTERRUPTIONS}


def study_labels(study: datasets.Dataset) -> dict[int, str]:
    """`id2label` for the kinds that the study names, with `other` last."""
    if len(kinds := named_foods(study)) < 2:
        raise ValueError(
            f"the study must name at least two foods, as labels or in label files; it names {len(kinds)}"
        )
    return dict(enumerate([*sorted(kinds), OTHER]))


def refuse_scarce_kinds(study: datasets.Dataset, extractor: WindowFeatureExtractor) -> None:
    """Raises ValueError, naming them, where kinds that the study labels cover too few windows to learn."""
    counts, kinds = Counter[str](), sorted(named_foods(study))
    for row in study.with_format("numpy"):
        counts.update(window_labels(from_row(row), extractor, row["label"]).tolist())
        if all(counts[kind] >= _FEWEST_WINDOWS for kind in kinds):
            return
    scarce = ", ".join(f"{kind!r} has {counts[kind]}" for kind in kinds if counts[kind] < _FEWEST_WINDOWS)
    raise ValueError(
        f"a class needs {_FEWEST_WINDOWS} windows of {extractor.window_s:g} s to learn from, but {scarce}; "
        "label more or longer stretches of it"
    )


def has_real_kinds(
    study: datasets.Dataset, windows: datasets.Dataset, config: WindowClassifierConfig
) -> bool:
    """Whether any window of a kind comes from a real recording."""
    of_a_kind = column(windows, "id")[np.isin(column(windows, "labels"), range(len(config.kinds)))]
    return bool(np.isin(of_a_kind, column(study, "id")[column(study, "source") == "real"]).any())


def split_by_group(
    groups: Sequence[str] | np.ndarray, share: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Training and validation indices. Validation has `share` of the groups, whole."""
    if len(set(groups)) < 2:
        raise ValueError("training needs at least two recordings, so that one can validate")
    return next(GroupShuffleSplit(1, test_size=share, random_state=seed).split(groups, groups=groups))


def keeps_people(validation: str) -> bool:
    """From a recipe's setting: `people` validates on whole people, and `within-person` trains on them all."""
    if validation not in (BY_PEOPLE, WITHIN_PERSON):
        raise ValueError(f"validation must be {BY_PEOPLE} or {WITHIN_PERSON}, not {validation!r}")
    return validation == WITHIN_PERSON


def split_within_people(
    subjects: np.ndarray, recordings: np.ndarray, share: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """As `split_by_group` of the recordings, but that one of each person's always trains."""
    pairs = np.random.default_rng(seed).permutation(np.unique(np.c_[subjects, recordings], axis=0))
    spare = np.delete(pairs, np.unique(pairs[:, 0], return_index=True)[1], 0)
    if not len(spare):
        raise ValueError("somebody needs a second recording, so that one can validate")
    chosen = {*map(tuple, spare[: math.ceil(share * len(pairs))])}
    is_held = np.array([tuple(pair) in chosen for pair in np.c_[subjects, recordings]])
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def validation_split(
    windows: datasets.Dataset,
    share: float,
    seed: int,
    validation: str = BY_PEOPLE,
    extractor: WindowFeatureExtractor | None = None,
) -> list[datasets.Dataset]:
    """Overlapping windows are near copies, so validation takes whole people, or else whole recordings.

    `within-person` takes the end of each run of a label instead, less the windows that overlap it.
    """
    subjects, recordings = column(windows, "subject"), column(windows, "id")
    if not keeps_people(validation):
        parts = split_by_group(subjects if len(set(subjects)) > 1 else recordings, share, seed)
        return [windows.select(indices) for indices in parts]
    assert extractor
    overlap, roles = math.ceil(extractor.window_s / extractor.hop_s) - 1, np.zeros(len(windows), int)
    kinds = np.c_[subjects, recordings, column(windows, "labels")]
    for first, last in runs(np.unique(kinds, axis=0, return_inverse=True)[1]):
        if (held := int(share * (last - first - overlap))) > 0:
            roles[last - held - overlap : last - held], roles[last - held : last] = -1, 1
    parts = np.flatnonzero(roles == 0), np.flatnonzero(roles == 1)
    if not roles.any():
        parts = split_within_people(subjects, recordings, share, seed)
    return [windows.select(indices) for indices in parts]
