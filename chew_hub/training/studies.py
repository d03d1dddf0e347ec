"""Facts about a study: who is in it, what its labels are, and which part validates."""

from collections import Counter
from collections.abc import Sequence

import datasets
import numpy as np
from sklearn.model_selection import GroupShuffleSplit

from chew_hub.models.configuration import WindowClassifierConfig
from chew_hub.models.cuisine import UNKNOWN_FOOD
from chew_hub.models.feature_extraction import WindowFeatureExtractor
from chew_hub.result import MEAL, OTHER
from chew_hub.sensors.rows import from_row
from chew_hub.training.fitting import column
from chew_hub.training.windows import INTERRUPTIONS, window_labels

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
    named = {interval["label"] for row in study.with_format(None)["intervals"] for interval in row}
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


def validation_split(windows: datasets.Dataset, share: float, seed: int) -> list[datasets.Dataset]:
    """Overlapping windows are near copies, so validation takes whole people, or else whole recordings."""
    subjects = column(windows, "subject")
    groups = subjects if len(set(subjects)) > 1 else column(windows, "id")
    return [windows.select(indices) for indices in split_by_group(groups, share, seed)]
