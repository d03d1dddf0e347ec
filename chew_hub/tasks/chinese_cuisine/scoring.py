"""Scoring a watch model's windows, and its bites where a study labels them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, ClassVar

import datasets
import numpy as np

from chew_hub.marks import runs_in
from chew_hub.measures import labelled
from chew_hub.metrics.counts import joined_scores, scores_alone
from chew_hub.metrics.events import EventCounts, count_error, metronome
from chew_hub.result import BITE, MISSING, Stretch, middle, stretch
from chew_hub.task import pipeline_for
from chew_hub.training.study_recipe import Outcome, StudyRecipe
from chew_hub.training.windows import labelled_recordings, rows_by_subject


def _outside(gaps: Sequence[Stretch], bites: Sequence[Stretch]) -> list[Stretch]:
    return [bite for bite in bites if not any(gap["start"] <= middle(bite) < gap["end"] for gap in gaps)]


class BiteScoredRecipe(StudyRecipe):
    """An item is a recording: its labelled windows, and its bites if it has `bite` labels.

    A labelled bite is hit by one found bite that overlaps it. Those in missing time are left out.
    """

    guess_name: ClassVar[str] = "commonest label, and a metronome"

    def predict(self, model: Any, extractor: Any, study: datasets.Dataset) -> Outcome:
        truth, predicted = [], []
        for rows in rows_by_subject(study):
            for _, fitted, recording, labels in labelled_recordings(rows.__iter__, extractor):
                result = pipeline_for(model, fitted).analyse_prepared(recording, per_window=True)
                (windows, in_runs), (_, alone) = (
                    model.config.comparable(labels, np.array([window[key] for window in result["windows"]]))
                    for key in ("label", "own_label")
                )
                gaps = labelled(runs_in(result), MISSING)
                bites = _outside(gaps, [stretch(*mark) for mark in recording.intervals if mark.label == BITE])
                if windows or bites:
                    truth.append(
                        {"windows": windows, "bites": bites, "gaps": gaps, "duration_s": recording.duration_s}
                    )
                    predicted.append({"windows": in_runs, "alone": alone, "bites": result["events"]})
        return truth, predicted

    def score(self, truth: list[Any], predicted: list[Any]) -> dict[str, Any]:
        windows = [[label for item in items for label in item["windows"]] for items in (truth, predicted)]
        pairs = [
            (own["bites"], found["bites"])
            for own, found in zip(truth, predicted, strict=True)
            if own["bites"]
        ]
        scores = super().score(*windows) if windows[0] or not pairs else {}
        if alone := [label for item in predicted for label in item.get("alone", ())]:
            scores |= scores_alone(Counter(zip(windows[0], alone, strict=True)))
        if not pairs:
            return scores
        counts = [EventCounts.of(found, own) for own, found in pairs]
        bites = EventCounts.joined(counts).scores()
        return joined_scores(scores, bites) | {"bite_count_error": count_error(counts, BITE)}

    def guess(self, seen: list[Any], truth: list[Any]) -> list[Any]:
        commonest = Counter(label for item in seen for label in item["windows"]).most_common(1) or [
            (MISSING, 0)
        ]
        gaps = [gap for item in seen for gap in np.diff(sorted(map(middle, item["bites"]))) if gap]

        def ticks(duration_s: float) -> list[Stretch]:
            times = [tick["start"] for tick in metronome(duration_s, np.median(gaps), BITE)] if gaps else []
            return [stretch(time - 0.5, time + 0.5, BITE) for time in times]

        return [
            {
                "windows": [commonest[0][0]] * len(item["windows"]),
                "bites": _outside(item["gaps"], ticks(item["duration_s"])),
            }
            for item in truth
        ]
