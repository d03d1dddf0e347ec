"""What cross-validation asks of a recipe, and how the window tasks answer."""

from collections import Counter
from collections.abc import Callable
from typing import Any, ClassVar

import datasets
import joblib

from chew_hub.digests import code_digest
from chew_hub.metrics.window_f1 import WindowF1
from chew_hub.task import TASKS, pipeline_for
from chew_hub.training.windows import labelled_recordings, rows_by_subject

# What is true and what was predicted, item by item, as plain values.
Outcome = tuple[list[Any], list[Any]]
# Trains on the first study and tests on the second.
Method = Callable[[datasets.Dataset, datasets.Dataset], Outcome]


def recipe_digest(recipe: Any) -> str:
    """Of its settings, and of the code that trains and tests by it."""
    pipelines = (task.pipeline_class.__module__ for task in TASKS.values())
    return joblib.hash((recipe, code_digest("chew_hub.training.folds", recipe.__module__, *pipelines)))


class StudyRecipe:
    """A way to train on a study. Calling it makes it a method for `cross_validate`."""

    guess_name: ClassVar[str] = "commonest label"

    def train(self, study: datasets.Dataset) -> tuple[Any, Any]:
        """The model and its feature extractor."""
        raise NotImplementedError

    def __call__(self, train: datasets.Dataset, test: datasets.Dataset) -> Outcome:
        return self.predict(*self.train(train), test)

    def baselines(self) -> dict[str, Method]:
        """By name, the cheap methods that its paper sets beside it and that can run here."""
        return {}

    def predict(self, model: Any, extractor: Any, study: datasets.Dataset) -> Outcome:
        """Through the pipeline, for each labelled window. A food not trained on is `unknown_food`."""
        truth, predicted = [], []
        for rows in rows_by_subject(study):
            for _, fitted, recording, labels in labelled_recordings(rows.__iter__, extractor):
                pair = model.config.comparable(labels, pipeline_for(model, fitted).label_windows(recording))
                truth += pair[0]
                predicted += pair[1]
        return truth, predicted

    def score(self, truth: list[Any], predicted: list[Any]) -> dict[str, Any]:
        return WindowF1().compute(references=truth, predictions=predicted)

    def guess(self, seen: list[Any], truth: list[Any]) -> list[Any]:
        """The baseline's prediction for each item of `truth`, knowing only the truth of the other folds."""
        return [Counter(seen).most_common(1)[0][0]] * len(truth)
