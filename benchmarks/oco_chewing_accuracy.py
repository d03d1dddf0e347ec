"""The bundled oco-chewing checkpoint and `count_chews`, on real sensors and on simulated days."""

from collections import Counter
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy
from sklearn.metrics import f1_score

import chew_hub
from benchmarks.common import data_folder, labels_of, row
from chew_hub.decoding.cycles import TRACE_RATE, ChewSettings
from chew_hub.decoding.paper_cycles import paper_cycles
from chew_hub.metrics.meal_detection import MealDetection
from chew_hub.simulation import Wearer, script_activity, script_day, simulate_ocosense
from chew_hub.simulation.face import FACE_ACTIVITIES
from chew_hub.tasks.oco_chewing.meal_model import in_meals, within

RATE = 128
# Their recordings were looked at while the counter was designed.
STUDIED_PEOPLE = ("1", "2", "4", "5", "7")


def five_chews(folder: Path, sensor: str, unseen_only: bool = False) -> list[list[np.ndarray]]:
    """Each file's stretches of five chews, less the one that was cut wrongly."""
    files = sorted(folder.glob(f"five-chews/{sensor}_*.mat"))
    files = [file for file in files if not (unseen_only and file.stem.split("sub")[1] in STUDIED_PEOPLE)]
    cells = (
        next(v for name, v in scipy.io.loadmat(file).items() if not name.startswith("__")) for file in files
    )
    stretches = ([cell.ravel().astype(float) for cell in file.flat] for file in cells)
    return [[x for x in file if len(x) < 60 * RATE] for file in stretches]


def count_errors(files: list[list[np.ndarray]], count: Callable[[np.ndarray], int]) -> dict[str, float]:
    def error(cases: list[tuple[np.ndarray, int]]) -> float:
        return float(np.mean([abs(count(x) / truth - 1) for x, truth in cases]))

    alone = [(x, 5) for file in files for x in file]
    return {
        "alone": error(alone),
        "negated": error([(-x, truth) for x, truth in alone]),
        "joined": error([(np.concatenate(file), 5 * len(file)) for file in files]),
        **{
            f"x{tenths / 10} in time": error(
                [(scipy.signal.resample_poly(x, tenths, 10, padtype="line"), 5) for x, _ in alone]
            )
            for tenths in (8, 13)
        },
    }


def counting(folder: Path) -> None:
    counters: dict[str, Callable[[np.ndarray], int]] = {
        "count_chews": lambda x: len(chew_hub.count_chews(x, RATE)),
        "paper": lambda x: len(
            paper_cycles(
                scipy.signal.resample_poly(x, TRACE_RATE, RATE, padtype="line")[None], ChewSettings()
            ).times
        ),
    }
    for sensor, (name, count), unseen_only in product(("bend", "pressure"), counters.items(), (False, True)):
        errors = count_errors(five_chews(folder, sensor, unseen_only), count)
        row(
            sensor,
            name,
            "unseen" if unseen_only else "all",
            *(f"{case} {e:.1%}" for case, e in errors.items()),
        )


def share(results: list[dict[str, Any]]) -> float:
    return float(np.mean(np.array(labels_of(results)) == "chewing"))


def real_sensors(pipe: Any, folder: Path) -> None:
    for sensor in ("bend", "pressure"):
        row(
            f"joined {sensor}: chewing",
            share(pipe([np.concatenate(f) for f in five_chews(folder, sensor)], sampling_rate=RATE)),
        )
    for path in sorted(folder.glob("glasses-proximity/*.csv")):
        labels = np.array(labels_of([pipe(path)])) == "chewing"
        # All three are rhythmic from 20 to 100 s, and at rest for their first 10.
        row(
            f"{path.name}: chewing while rhythmic, and at rest",
            float(labels[20:97].mean()),
            float(labels[:7].mean()),
        )
    result = pipe(folder / "ocosense" / "expressions.csv")
    row("OCOsense expressions: chewing, meals", share([result]), len(result["segments"]))


def airpods(pipe: Any, folder: Path) -> None:
    files = {
        path.stem: pd.read_csv(path).filter(regex="^(Acceleration|Rotation)").to_numpy()
        for path in sorted(folder.glob("airpods/*.csv"))
    }
    eating = [name for name in files if "Noeat" not in name]

    def score(model: Any, names: list[str]) -> str:
        found = [np.array(labels_of([model(files[name], sampling_rate=25)])) == "chewing" for name in names]
        truth = np.repeat([name in eating for name in names], [len(labels) for labels in found])
        ours, always = f1_score(truth, np.concatenate(found)), f1_score(truth, truth | True)
        return f"F1 {ours:.2f} (always eating: {always:.2f})"

    row("AirPods as they come", score(pipe, list(files)))
    for eaten, rested in product(eating, sorted(files.keys() - set(eating))):
        try:
            mine = pipe.calibrate({"chewing": files[eaten], "other": files[rested]}, sampling_rate=25)
            row(eaten, rested, score(mine, [name for name in files if name not in (eaten, rested)]))
        except ValueError as error:
            row(eaten, rested, f"refused: {error}"[:120])


def simulated(pipe: Any) -> None:
    truth, found, totals = [], [], Counter[str]()
    for seed in range(12):
        rng, wearer = np.random.default_rng(seed), Wearer(seed)
        script = script_day(rng, wearer, 4 * 3600, meals=2)
        day = simulate_ocosense(rng, wearer, script)
        result = pipe(day)
        truth.append(in_meals(day, pipe.feature_extractor))
        found.append(
            within(pipe.feature_extractor.grid(day), ((s["start"], s["end"]) for s in result["segments"]))
        )
        totals.update({"chews found": result["summary"]["chew_count"], "true chews": len(script.chews)})
    row("48 simulated hours", MealDetection().compute(predictions=found, references=truth), dict(totals))
    for activity in FACE_ACTIVITIES:
        scripts = (script_activity(rng, activity, 60) for _ in range(40))
        row(
            f"simulated {activity}: chewing",
            share([pipe(simulate_ocosense(rng, Wearer(n), s)) for n, s in enumerate(scripts)]),
        )


if __name__ == "__main__":
    bundled, checks = chew_hub.pipeline("oco-chewing"), data_folder() / "check-only"
    counting(checks)
    real_sensors(bundled, checks)
    airpods(bundled, checks)
    simulated(bundled)
