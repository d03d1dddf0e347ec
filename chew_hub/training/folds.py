"""Cross-validation by person or by food, and CHOMP's noise-robustness experiment."""

from collections.abc import Callable, Iterator
from typing import Any

import datasets
import numpy as np

from chew_hub.metrics.window_f1 import WindowF1
from chew_hub.models.configuration import MISSING
from chew_hub.models.feature_extraction import WindowFeatureExtractor
from chew_hub.models.modeling import WindowClassifier
from chew_hub.pipelines import pipeline_for
from chew_hub.training.fitting import column
from chew_hub.training.windows import rows_by_subject, window_labels

# Trains on the first study, and gives the true and the predicted label of each window of the second.
Method = Callable[[datasets.Dataset, datasets.Dataset], tuple[list[str], list[str]]]
QUIET = "quiet"


def predict_windows(
    model: WindowClassifier, extractor: WindowFeatureExtractor, study: datasets.Dataset
) -> tuple[list[str], list[str]]:
    """True and predicted labels of the study's labelled windows, through the pipeline."""
    truth, predicted = [], []
    for rows in rows_by_subject(study):
        pipe = pipeline_for(model, extractor.for_wearer(map(extractor.prepare, rows)))
        for row in rows:
            recording = extractor.prepare(row)
            labels = window_labels(recording, extractor.grid(recording), row["label"])
            for label, window in zip(labels, pipe(recording)["windows"], strict=True):
                if label in model.config.label2id and window["label"] != MISSING:
                    truth.append(label)
                    predicted.append(window["label"])
    return truth, predicted


def leave_one_out(
    study: datasets.Dataset, by: str
) -> Iterator[tuple[str, datasets.Dataset, datasets.Dataset]]:
    """(name, train, test) for each value of the column `by`.

    Recordings without a value, such as those without food, are dealt out among the folds.
    """
    values = column(study, by).astype(object)
    blank = np.array([not value for value in values])
    names = sorted(set(values[~blank]))
    if len(names) < 2:
        raise ValueError(f"leaving one {by} out needs at least two; the study has {len(names)}")
    values[blank] = np.random.default_rng(0).permutation(np.resize(names, blank.sum()))
    for name in names:
        yield name, study.select(np.flatnonzero(values != name)), study.select(np.flatnonzero(values == name))


def cross_validate(study: datasets.Dataset, method: Method, by: str = "subject") -> dict[str, Any]:
    """Each fold's scores, and the median and quartiles of their macro-F1."""
    folds = {}
    for name, train, test in leave_one_out(study, by):
        truth, predicted = method(train, test)
        folds[str(name)] = WindowF1().compute(references=truth, predictions=predicted)
    quartiles = np.quantile([fold["macro_f1"] for fold in folds.values()], [0.25, 0.5, 0.75]).tolist()
    return dict(zip(("q1", "median", "q3"), quartiles, strict=True)) | {"folds": folds}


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
