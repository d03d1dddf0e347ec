"""Scoring a watch model's windows, and its bites where a study labels them."""

from collections import Counter
from typing import Any, ClassVar

import datasets
import numpy as np

from chew_hub.metrics.event_f1 import EventF1, metronome
from chew_hub.models.cuisine import CARRIES
from chew_hub.result import BITE, MISSING, OTHER, Stretch, middle, stretch
from chew_hub.task import pipeline_for
from chew_hub.training.study_recipe import Outcome, StudyRecipe
from chew_hub.training.windows import labelled_recordings, rows_by_subject


class BiteScoredRecipe(StudyRecipe):
    """An item is a recording: its labelled windows, and its bites if it has `bite` labels.

    A labelled bite is hit by one found bite that overlaps it.
    """

    guess_name: ClassVar[str] = "commonest label, and a metronome"

    def predict(self, model: Any, extractor: Any, study: datasets.Dataset) -> Outcome:
        config, truth, predicted = model.config, [], []
        # A model that names no dish is scored on how each of its dishes is carried.
        names = config.menu_dishes | {label: label for label in config.labels}
        for rows in rows_by_subject(study):
            for _, fitted, recording, labels in labelled_recordings(rows.__iter__, extractor):
                result = pipeline_for(model, fitted).analyse_prepared(recording)
                found = np.array([window["label"] for window in result["windows"]])
                scored = (labels != "") & (found != MISSING)
                windows = [names.get(label, config.unclear_label) for label in labels[scored]]
                if config.kinds == list(CARRIES):  # A strange dish may be carried any way.
                    is_strange = ~np.isin(labels, list(names))
                    found = np.where(is_strange & (found != OTHER), config.unclear_label, found)
                bites = [stretch(*interval) for interval in recording.intervals if interval.label == BITE]
                if windows or bites:
                    truth.append({"windows": windows, "bites": bites, "duration_s": recording.duration_s})
                    predicted.append({"windows": found[scored].tolist(), "bites": result["events"]})
        return truth, predicted

    def score(self, truth: list[Any], predicted: list[Any]) -> dict[str, Any]:
        windows = [[label for item in items for label in item["windows"]] for items in (truth, predicted)]
        pairs = [
            (own["bites"], found["bites"])
            for own, found in zip(truth, predicted, strict=True)
            if own["bites"]
        ]
        if not pairs:
            return super().score(*windows)
        bites = EventF1().compute(
            references=[own for own, _ in pairs], predictions=[found for _, found in pairs]
        )
        scores = super().score(*windows) if windows[0] else bites
        errors = [abs(len(found) / len(own) - 1) for own, found in pairs]
        by_label = {name: scores[name] | bites[name] for name in ("precision", "recall", "f1")}
        return scores | by_label | {"bite_count_error": float(np.mean(errors))}

    def guess(self, seen: list[Any], truth: list[Any]) -> list[Any]:
        commonest = Counter(label for item in seen for label in item["windows"]).most_common(1) or [
            (MISSING, 0)
        ]
        gaps = [gap for item in seen for gap in np.diff(sorted(map(middle, item["bites"]))) if gap]

        def ticks(duration_s: float) -> list[Stretch]:
            times = [tick["start"] for tick in metronome(duration_s, np.median(gaps), BITE)] if gaps else []
            return [stretch(time - 0.5, time + 0.5, BITE) for time in times]

        return [
            {"windows": [commonest[0][0]] * len(item["windows"]), "bites": ticks(item["duration_s"])}
            for item in truth
        ]
