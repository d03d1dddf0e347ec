"""Analyse a simulated wearer's recording, and show the result beside the truth."""

import argparse
from typing import Any

import numpy as np
from numpy.random import Generator

from chew_hub.cli.common import load_pipeline
from chew_hub.pipelines.base import WindowPipeline
from chew_hub.readers.earbuds import SIDES
from chew_hub.simulation import (
    Script,
    Wearer,
    script_day,
    script_meal,
    script_take,
    simulate_earbuds,
    simulate_ocosense,
    simulate_watch_and_glasses,
)

Rows = list[tuple[str, Any, Any]]


def _chewing_rows(summary: dict[str, Any], script: Script) -> Rows:
    chewing_s = sum(end - start for start, end, _ in script.during(*SIDES))
    return [
        ("chewing time (s)", round(summary["chewing_s"]), round(chewing_s)),
        ("chews", summary["chew_count"], len(script.chews)),
    ]


def _chewing_side(pipe: WindowPipeline, rng: Generator, wearer: Wearer) -> Rows:
    print("Calibrating on a simulated wearer: two 25 s takes a side, earbuds reseated between them.")
    takes = {
        side: [
            simulate_earbuds(rng, wearer, script_take(rng, wearer, side, food, 25))
            for food in ("almonds", "bread")
        ]
        for side in SIDES
    }
    mine, habit = pipe.calibrate(takes), 0.75
    print(f"Macro-F1 across takes: {mine.model.config.calibration['score']:.2f}")
    print("Analysing their simulated 10-minute meal in a dining hall.")
    script = script_meal(rng, wearer, 600, habit)
    summary = mine(simulate_earbuds(rng, wearer, script, condition="dining hall"))["summary"]
    return [
        ("preference", summary["preference"], "left" if habit > 0.5 else "right"),
        ("left share of this meal", f"{summary['left_share']:.2f}", f"{script.left_share:.2f}"),
        ("habit (90% interval)", "{:.2f} to {:.2f}".format(*summary["left_share_interval"]), habit),
        *_chewing_rows(summary, script),
    ]


def _oco_chewing(pipe: WindowPipeline, rng: Generator, wearer: Wearer) -> Rows:
    print("Analysing two simulated hours of smart glasses.")
    script = script_day(rng, wearer, 7200, meals=2)
    result = pipe(simulate_ocosense(rng, wearer, script))
    return [
        ("meals", len(result["segments"]), len(script.meals)),
        (
            "eating time (s)",
            round(result["summary"]["eating_s"]),
            round(sum(m.end - m.start for m in script.meals)),
        ),
        *_chewing_rows(result["summary"], script),
    ]


def _chinese_cuisine(pipe: WindowPipeline, rng: Generator, wearer: Wearer) -> Rows:
    plan = [
        ("other", 200),
        ("Dumplings", 300),
        ("Congee", 180),
        ("other", 240),
        ("MilkTea", 120),
        ("other", 100),
    ]
    print("Calibrating on three minutes of each of a simulated wearer's dishes, then analysing their lunch.")
    mine = pipe.calibrate(
        {label: simulate_watch_and_glasses(rng, wearer, [(label, 180)]) for label in dict(plan)}
    )
    foods = mine(simulate_watch_and_glasses(rng, wearer, plan))["summary"]["foods"]
    return [(f"{dish} (s)", round(foods.get(dish, 0)), seconds) for dish, seconds in plan if dish != "other"]


_DEMOS = {"chewing-side": _chewing_side, "oco-chewing": _oco_chewing, "chinese-cuisine": _chinese_cuisine}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", nargs="?", choices=_DEMOS, default="chewing-side")
    parser.add_argument("--seed", type=int, default=0, help="picks the wearer and the recording")


def run(options: argparse.Namespace) -> None:
    pipe = load_pipeline(options.task)
    rows = _DEMOS[options.task](pipe, np.random.default_rng(options.seed), Wearer(options.seed))
    print()
    for name, measured, truth in [("", "measured", "truth"), *rows]:
        print(f"  {name:<26}{measured:<15}{truth}")
    print(f"\nThe checkpoint was trained on {pipe.model.config.trained_on}.")
