"""Cross-validation by person or by food, and CHOMP's noise-robustness experiment."""

from collections.abc import Callable, Iterator
from typing import Any

import datasets
import numpy as np
from sklearn.model_selection import GroupShuffleSplit

from chew_hub.metrics.window_f1 import WindowF1
from chew_hub.models.configuration import MEAL, MISSING, OTHER, WindowClassifierConfig
from chew_hub.models.cuisine import UNKNOWN_FOOD
from chew_hub.models.feature_extraction import WindowFeatureExtractor
from chew_hub.models.modeling import WindowClassifier
from chew_hub.pipelines import pipeline_for
from chew_hub.readers.rows import from_row
from chew_hub.training.fitting import column
from chew_hub.training.windows import INTERRUPTIONS, Row, rows_by_subject, window_labels

# Trains on the first study, and gives the true and the predicted label of each window of the second.
Method = Callable[[datasets.Dataset, datasets.Dataset], tuple[list[str], list[str]]]
QUIET, WITHIN_PERSON = "quiet", "within-person"


def predict_windows(
    model: WindowClassifier, extractor: WindowFeatureExtractor, study: datasets.Dataset
) -> tuple[list[str], list[str]]:
    """True and predicted labels of the study's labelled windows, through the pipeline."""
    truth, predicted = [], []
    for rows in rows_by_subject(study):
        pipe = pipeline_for(model, extractor.for_wearer(map(extractor.prepare, rows)))
        for row in rows:
            recording = extractor.prepare(row)
            labels = window_labels(recording, extractor, row["label"])
            for label, window in zip(labels, pipe(recording)["windows"], strict=True):
                if label in model.config.label2id and window["label"] != MISSING:
                    truth.append(label)
                    predicted.append(window["label"])
    return truth, predicted


class StudyRecipe:
    """A way to train on a study. Calling it makes it a method for `cross_validate`."""

    def train(self, study: datasets.Dataset) -> tuple[WindowClassifier, WindowFeatureExtractor]:
        raise NotImplementedError

    def __call__(self, train: datasets.Dataset, test: datasets.Dataset) -> tuple[list[str], list[str]]:
        return predict_windows(*self.train(train), test)


def describe_study(study: datasets.Dataset, device: str) -> str:
    sources, people = sorted(set(column(study, "source"))), len(set(column(study, "subject")))
    return f"{' and '.join(sources)} {device} recordings of {people} wearers"


def study_labels(study: datasets.Dataset) -> dict[int, str]:
    """`id2label` for the kinds that the study names, with `other` last."""
    named = {interval["label"] for row in study.with_format(None)["intervals"] for interval in row}
    kinds = (named | set(study.unique("label"))) - {None, "", OTHER, MEAL, UNKNOWN_FOOD, *INTERRUPTIONS}
    if len(kinds) < 2:
        raise ValueError(f"the study must name at least two foods; it names {len(kinds)}")
    return dict(enumerate([*sorted(kinds), OTHER]))


def has_real_kinds(
    study: datasets.Dataset, windows: datasets.Dataset, config: WindowClassifierConfig
) -> bool:
    of_a_kind = column(windows, "id")[np.isin(column(windows, "labels"), range(len(config.kinds)))]
    return bool(np.isin(of_a_kind, column(study, "id")[column(study, "source") == "real"]).any())


def validation_split(windows: datasets.Dataset, share: float, seed: int) -> list[datasets.Dataset]:
    """Overlapping windows are near copies, so validation takes whole people, or else whole recordings."""
    subjects = column(windows, "subject")
    groups = subjects if len(set(subjects)) > 2 else column(windows, "id")
    splitter = GroupShuffleSplit(1, test_size=share, random_state=seed)
    return [windows.select(indices) for indices in next(splitter.split(groups, groups=groups))]


def leave_one_out(
    study: datasets.Dataset, by: str, folds: int | None = None
) -> Iterator[tuple[str, datasets.Dataset, datasets.Dataset]]:
    """(name, train, test) for each value of the column `by`, or for `folds` groups of them.

    Recordings without a value, such as those without food, are dealt out among the folds.
    """
    values = column(study, by).astype(object)
    blank = np.array([not value for value in values])
    names = sorted(set(values[~blank]))
    folds = len(names) if folds is None else folds
    if not 2 <= folds <= len(names):
        raise ValueError(f"cannot make {max(folds, 2)} folds by {by}: the study has {len(names)}")
    values[blank] = np.random.default_rng(0).permutation(np.resize(names, blank.sum()))
    for fold in range(folds):
        tested = np.isin(values, names[fold::folds])
        yield (
            "+".join(names[fold::folds]),
            study.select(np.flatnonzero(~tested)),
            study.select(np.flatnonzero(tested)),
        )


def within_person(study: datasets.Dataset) -> tuple[str, datasets.Dataset, datasets.Dataset]:
    """CuisineSense's split: the middle ninth of each recording is the test, so nobody in it is new."""

    def hiding(*ninths: tuple[int, int]) -> datasets.Dataset:
        def hide(row: Row) -> dict[str, Any]:
            ninth_s = from_row(row).duration_s / 9
            hidden = [
                {"start": a * ninth_s, "end": b * ninth_s, "label": INTERRUPTIONS[0]} for a, b in ninths
            ]
            return {"intervals": [*row["intervals"], *hidden]}

        return study.map(hide, features=study.features, writer_batch_size=4)

    return WITHIN_PERSON, hiding((4, 5)), hiding((0, 4), (5, 9))


def cross_validate(
    study: datasets.Dataset, method: Method, by: str = "subject", folds: int | None = None
) -> dict[str, Any]:
    """Each fold's scores, the median and quartiles of their macro-F1, and the scores of all folds pooled."""
    scores, all_truth, all_predicted = {}, [], []
    for name, train, test in (
        [within_person(study)] if by == WITHIN_PERSON else leave_one_out(study, by, folds)
    ):
        truth, predicted = method(train, test)
        scores[name] = WindowF1().compute(references=truth, predictions=predicted)
        all_truth += truth
        all_predicted += predicted
    quartiles = np.quantile([score["macro_f1"] for score in scores.values()], [0.25, 0.5, 0.75]).tolist()
    pooled = WindowF1().compute(references=all_truth, predictions=all_predicted)
    return dict(zip(("q1", "median", "q3"), quartiles, strict=True)) | {"folds": scores, "pooled": pooled}


def noise_robustness(study: datasets.Dataset, method: Method) -> dict[str, dict[str, Any]]:
    """CHOMP section 5.4: leave one subject out in quiet, then with each noise added, then with all."""
    conditions = np.array([condition or QUIET for condition in column(study, "condition")])
    noises = sorted(set(conditions.tolist()) - {QUIET})
    if not noises:
        raise ValueError("the study has no recording whose condition is other than quiet")
    added = {QUIET: [], **{noise: [noise] for noise in noises}} | ({"all": noises} if len(noises) > 1 else {})
    return {
        name: cross_validate(study.select(np.flatnonzero(np.isin(conditions, [QUIET, *extra]))), method)
        for name, extra in added.items()
    }
