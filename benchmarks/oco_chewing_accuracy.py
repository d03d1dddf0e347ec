"""The bundled oco-chewing checkpoint and `count_chews`, on real sensors and on simulated days."""

from collections import Counter
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import scipy

import chew_hub
from benchmarks.common import data_folder, labels_of, row
from benchmarks.five_chews import HALVES, RATE, five_chews, roughened, with_dips
from chew_hub.decoding.cycles import TRACE_RATE, ChewSettings
from chew_hub.decoding.paper_cycles import paper_cycles
from chew_hub.metrics.meal_detection import MealDetection
from chew_hub.simulation import Wearer, script_activity, script_day, simulate_ocosense
from chew_hub.simulation.face import FACE_ACTIVITIES
from chew_hub.tasks.oco_chewing.meal_model import in_meals, within


def paper_count(x: np.ndarray, rate: int) -> int:
    trace = scipy.signal.resample_poly(x, TRACE_RATE, rate, padtype="line")
    return len(paper_cycles(trace[None], ChewSettings()).times)


def counting(pipe: Any, folder: Path) -> None:
    """Mean absolute error, and in brackets the mean error."""

    def error(count: Callable[[np.ndarray, int], int], cases: list[tuple[np.ndarray, int]], rate: int) -> str:
        errors = np.array([count(x, rate) / truth - 1 for x, truth in cases])
        return f"{np.abs(errors).mean():.1%} ({errors.mean():+.1%})"

    counters = {"count_chews": lambda x, rate: len(chew_hub.count_chews(x, rate)), "paper": paper_count}
    for half, studied in HALVES.items():
        rng, clean = np.random.default_rng(0), with_dips(five_chews(folder, "bend", studied))
        rough = [(roughened(rng, x), truth) for x, truth in clean * 3]
        pressure = [(x, 5) for file in five_chews(folder, "pressure", studied) for x in file]
        for name, count in counters.items():
            cases = (("bend", clean, RATE), ("roughened", rough, 50), ("pressure", pressure, RATE))
            row(half, len(clean), name, *(f"{case} {error(count, own, rate)}" for case, own, rate in cases))
        rests = (np.pad(x, (10 * RATE + int(rng.integers(RATE)), 10 * RATE), "edge") for x, _ in clean)
        bouts = [(x + rng.normal(0, 0.02, len(x)), truth) for x, (_, truth) in zip(rests, clean, strict=True)]
        found = error(lambda x, rate: pipe(x, sampling_rate=rate)["summary"]["chew_count"], bouts, RATE)
        row(half, "the pipeline, on each stretch between rests", found)


def share(results: list[dict[str, Any]]) -> float:
    return float(np.mean(np.array(labels_of(results)) == "chewing"))


def real_sensors(pipe: Any, folder: Path) -> None:
    for sensor, (half, studied) in product(("bend", "pressure"), HALVES.items()):
        joined = [np.concatenate(file) for file in five_chews(folder, sensor, studied)]
        row(f"joined {sensor}, {half}: chewing", share(pipe(joined, sampling_rate=RATE)))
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
    counting(bundled, checks)
    real_sensors(bundled, checks)
    simulated(bundled)
