"""Calibrate on a simulated wearer, analyse their meal, and show the result beside the truth."""

import argparse

import numpy as np

from chew_hub.cli.common import load_pipeline
from chew_hub.pipelines import TASKS
from chew_hub.readers.earbuds import SIDES

_MEAL_S, _TAKE_S, _HABIT = 600, 25, 0.75


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", nargs="?", choices=TASKS, default="chewing-side")
    parser.add_argument("--seed", type=int, default=0, help="picks the wearer and the meal")


def run(options: argparse.Namespace) -> None:
    from chew_hub.simulation import Wearer, script_meal, script_take, simulate_earbuds

    rng, wearer = np.random.default_rng(options.seed), Wearer(options.seed)
    print(f"Calibrating on a simulated wearer: two {_TAKE_S} s takes a side, earbuds reseated between them.")
    takes = {
        side: [
            simulate_earbuds(rng, wearer, script_take(rng, wearer, side, food, _TAKE_S))
            for food in ("almonds", "bread")
        ]
        for side in SIDES
    }
    pipe = load_pipeline(options.task).calibrate(takes)
    script = script_meal(rng, wearer, _MEAL_S, _HABIT)
    result = pipe(simulate_earbuds(rng, wearer, script, condition="dining hall"))
    summary, (low, high) = result["summary"], result["summary"]["left_share_interval"]
    rows = [
        ("", "measured", "truth"),
        ("preference", summary["preference"], "left" if _HABIT > 0.5 else "right"),
        ("left share of this meal", f"{summary['left_share']:.2f}", f"{script.left_share:.2f}"),
        ("habit (90% interval)", f"{low:.2f} to {high:.2f}", _HABIT),
        (
            "chewing time (s)",
            round(summary["chewing_s"]),
            round(sum(e.end - e.start for e in script.during(*SIDES))),
        ),
        ("chews", summary["chew_count"], len(script.chews)),
    ]
    print(f"Macro-F1 across takes: {result['model']['calibration_score']:.2f}")
    print(f"\nTheir simulated {_MEAL_S // 60}-minute meal in a dining hall:\n")
    for name, measured, truth in rows:
        print(f"  {name:<26}{measured:<15}{truth}")
    print(f"\nThe checkpoint was trained on {result['model']['trained_on']}.")
