"""The bundled checkpoint on real sources and simulated wearers that it was not trained or tuned on.

python -m benchmarks.chewing_side_accuracy [WEARERS [DIR]]
"""

import sys
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

import chew_hub
from benchmarks.common import data_folder, labels_of, row
from chew_hub.metrics.window_f1 import WindowF1
from chew_hub.result import Result
from chew_hub.signal.windows import WindowGrid
from chew_hub.simulation import (
    CONDITIONS,
    FOODS,
    SoundBank,
    Wearer,
    script_meal,
    script_take,
    simulate_earbuds,
)

WEARERS, MEAL_S = 40, 240
SIDES = ("left", "right")


def real_recordings(pipe: Any) -> None:
    """benchmarks/sound_detection.py has the real sounds."""
    labels = np.array(labels_of(pipe(sorted((data_folder() / "check-only" / "openearable-app").iterdir()))))
    row("real recordings", "windows", "chewing", "missing")
    shares = (np.isin(labels, ["chewing", *SIDES]).mean(), np.mean(labels == "missing"))
    row("app exports", len(labels), *map(float, shares))


def macro_f1(result: Result, recording: chew_hub.Recording) -> float:
    intervals = [i._replace(label="other") if i.label == "swallow" else i for i in recording.intervals]
    truth = WindowGrid(recording.duration_s, 2, 1).labels(intervals)
    found = np.array(labels_of([result]))
    return WindowF1().compute(
        references=truth[truth != ""].tolist(), predictions=found[truth != ""].tolist()
    )["macro_f1"]


def one_wearer(pipe: Any, sounds: SoundBank, wearer: Wearer, figures: dict[str, list[float]]) -> None:
    rng = np.random.default_rng(wearer.seed)
    foods = rng.choice(list(FOODS), 2, replace=False)

    def takes(side: str) -> list[chew_hub.Recording]:
        return [
            simulate_earbuds(rng, wearer, script_take(rng, wearer, side, food, 25), sounds) for food in foods
        ]

    def calibrated(name: str, left: str, right: str) -> Any:
        try:
            mine = pipe.calibrate({"left": takes(left), "right": takes(right)})
        except ValueError:
            mine = None
        figures[name].append(mine is None)
        return mine

    calibrated("same-side takes refused", "left", "left")
    if not (mine := calibrated("true takes refused", *SIDES)):
        return
    for condition in CONDITIONS:
        habit = rng.uniform(0.15, 0.85)
        script = script_meal(rng, wearer, MEAL_S, habit)
        meal = simulate_earbuds(rng, wearer, script, sounds, condition)
        result = mine(meal)
        summary = result["summary"]
        figures[f"macro-F1, {condition}"].append(macro_f1(result, meal))
        figures["chew count error"].append(abs(summary["chew_count"] / len(script.chews) - 1))
        if summary["sides_withheld"]:
            continue
        low, high = summary["left_share_interval"]
        figures["interval covers the habit"].append(low <= habit <= high)
        figures["left_share error"].append(abs(summary["left_share"] - script.left_share))
        if condition != "quiet":
            continue
        if not wearer.reversed_cue:
            figures["macro-F1, quiet, not calibrated"].append(macro_f1(pipe(meal), meal))
        for name, stream in meal.streams.items():
            figures[f"macro-F1, quiet, {name} alone"].append(
                macro_f1(mine(replace(meal, streams={name: stream})), meal)
            )
        louder = meal.streams["mic"].transformed(lambda block: block * np.array([[2], [2], [1], [1]]))
        moved = mine(replace(meal, streams={**meal.streams, "mic": louder}))["summary"]["left_share"]
        figures["left_share moved by 6 dB"].append(abs(moved - summary["left_share"]))
    side = SIDES[wearer.seed // 2 % 2]
    summary = mine(simulate_earbuds(rng, wearer, script_meal(rng, wearer, 120, side == "left"), sounds))[
        "summary"
    ]
    figures["one-sided meal given that side"].append(summary[f"{side}_s"] / summary["chewing_s"])


if __name__ == "__main__":
    bundled = chew_hub.pipeline("chewing-side", model=sys.argv[2] if sys.argv[2:] else None)
    real_recordings(bundled)
    unheard, measured = SoundBank.load(data_folder() / "open", "test"), defaultdict[str, list[float]](list)
    for seed in range(100, 100 + int(sys.argv[1] if sys.argv[1:] else WEARERS)):
        one_wearer(bundled, unheard, Wearer(seed, reversed_cue=seed % 2 == 1), measured)
    row("simulated wearers", "n", "mean", "lowest", "median", "highest")
    for figure, values in measured.items():
        row(
            figure,
            len(values),
            float(np.mean(values)),
            *np.quantile(np.array(values, float), [0, 0.5, 1]).tolist(),
        )
