"""A chinese-cuisine checkpoint on other people's wrist devices: bites, eating, and gestures that are neither.

Takes a checkpoint's folder, or else scores the bundled one. No weights learn from these recordings. Every
second person served to diagnose misses, so the others are also scored alone.
"""

import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import resample_poly

import chew_hub
from benchmarks.common import data_folder, labels_of, row
from chew_hub.metrics.events import match_events
from chew_hub.result import middle

# A Myo span ends as the hand reaches the mouth.
LATE_S = {"myo": 1.5, "fic": 0.0, "lab": 0.0}
# In the lab's recordings, a window this far from any intake is taken to be no meal.
FAR_S = 60


def hits(times: np.ndarray, spans: np.ndarray) -> int:
    """How many spans hold one of `times`, each counted once."""
    marks = [{"start": time, "end": time, "label": "bite"} for time in times]
    # The metric widens a span by 0.05 s, which is undone here.
    wanted = [{"start": start + 0.05, "end": end - 0.05, "label": "bite"} for start, end in spans]
    return len(match_events(marks, wanted))


def meal_counts(pipe: Any, path: Path, source: str, variant: str) -> dict[str, float]:
    stored = np.load(path)
    x, rate, spans = stored["x"].astype(np.float32), float(stored["sampling_rate"]), stored["bites"]
    if variant == "12.5 Hz":
        x, rate = resample_poly(x, 1, round(rate / 12.5), axis=1, padtype="line"), 12.5
    result = pipe(x[:3] if variant == "acceleration alone" else x, sampling_rate=rate)
    labels, centres = (
        np.array(labels_of([result])),
        np.array([middle(window) for window in result["windows"]]),
    )
    times, away = (
        np.array(list(map(middle, result["events"]))),
        np.abs(centres[:, None] - spans.mean(1)).min(1),
    )
    in_meal = away < 5 if source == "lab" else (centres > spans.min()) & (centres < spans.max())
    is_eating, allowed = ~np.isin(labels, ["other", "missing"]), spans + np.array([0, LATE_S[source]])
    # The metronome is told how many bites there are, and when the first and the last is.
    ticks = np.linspace(spans[0].mean(), spans[-1].mean(), len(spans))
    return {
        "bites": len(spans),
        "found": len(times),
        "hits": hits(times, allowed),
        "metronome": hits(ticks, allowed),
        "count error": abs(len(times) / len(spans) - 1),
        "meal": in_meal.sum(),
        "eating": (in_meal & is_eating).sum(),
        "misnamed": (in_meal & is_eating & ~np.isin(labels, ["utensil_food", "unknown_food"])).sum(),
        "unknown": (in_meal & (labels == "unknown_food")).sum(),
        "far": (away > FAR_S).sum(),
        "false": (is_eating & (away > FAR_S)).sum(),
    }


def meal_scores(name: str, meals: pd.DataFrame) -> None:
    total = meals.sum()
    row(
        name,
        len(meals),
        float(2 * total.hits / (total.bites + total.found)),
        float(total.metronome / total.bites),
        float(meals["count error"].mean()),
        float(total.eating / total.meal),
        float(total.misnamed / total.eating),
        float(total.unknown / total.eating),
        float(total.false / total.far) if name.startswith("lab") else "",
    )


def gestures(pipe: Any) -> None:
    row("gesture", "spans", "its windows called intake", "spans with a bite")
    windows, bitten = defaultdict[str, list[bool]](list), defaultdict[str, list[bool]](list)
    for path in sorted((data_folder() / "check-only" / "gestures").glob("wrist-*.npz")):
        stored = np.load(path)
        result = pipe(stored["x"].astype(np.float32), sampling_rate=float(stored["sampling_rate"]))
        for label, (start, end) in zip(stored["labels"].tolist(), stored["spans"], strict=True):
            windows[label] += [w["label"] != "other" for w in result["windows"] if start <= middle(w) <= end]
            bitten[label].append(any(start <= middle(bite) <= end for bite in result["events"]))
    for label, own in windows.items():
        row(label, len(bitten[label]), float(np.mean(own)), float(np.mean(bitten[label])))


def main(model: str | None) -> None:
    pipe = chew_hub.pipeline("chinese-cuisine", model=model)
    row(
        "data", "meals", "bite F1", "metronome", "count error", "eating found", "misnamed", "unknown", "false"
    )
    for source in LATE_S:
        paths = sorted((data_folder() / "check-only" / "bites" / source).glob("*.npz"))
        people = np.unique([path.stem.partition("-")[0] for path in paths], return_inverse=True)[1]
        for variant in ("as recorded", *["acceleration alone"] * (source != "lab"), "12.5 Hz"):
            meals = pd.DataFrame([meal_counts(pipe, path, source, variant) for path in paths])
            meal_scores(f"{source}, {variant}", meals)
            if variant == "as recorded":
                meal_scores(f"{source}, people never looked at", meals[people % 2 == 1])
    gestures(pipe)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else None)
