"""Analyse a simulated wearer's recording, and show the result beside the truth."""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from chew_hub import __version__
from chew_hub.cli.common import load_pipeline
from chew_hub.pipelines.base import RecordingPipeline
from chew_hub.recording import Recording
from chew_hub.result import Result
from chew_hub.sensors.devices import SIDES
from chew_hub.simulation import (
    Script,
    Wearer,
    script_day,
    script_meal,
    script_take,
    simulate_earbuds,
    simulate_ocosense,
    simulate_table,
    simulate_watch_and_glasses,
)
from chew_hub.writing import refuse_to_overwrite

Rows = list[tuple[str, Any, Any]]
# What was analysed, its result, and that beside the truth.
Shown = tuple[Recording, Result, Rows]


def _chewing_rows(summary: dict[str, Any], script: Script) -> Rows:
    chewing_s = sum(end - start for start, end, _ in script.during(*SIDES))
    return [
        ("chewing time (s)", round(summary["chewing_s"]), round(chewing_s)),
        ("chews", summary["chew_count"], len(script.chews)),
    ]


def _chewing_side(pipe: RecordingPipeline, rng: Generator, wearer: Wearer) -> Shown:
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
    recording = simulate_earbuds(rng, wearer, script, condition="dining hall")
    summary = (result := mine(recording))["summary"]
    return (
        recording,
        result,
        [
            ("preference", summary["preference"], "left" if habit > 0.5 else "right"),
            ("left share of this meal", f"{summary['left_share']:.2f}", f"{script.left_share:.2f}"),
            ("habit (90% interval)", "{:.2f} to {:.2f}".format(*summary["left_share_interval"]), habit),
            *_chewing_rows(summary, script),
        ],
    )


def _oco_chewing(pipe: RecordingPipeline, rng: Generator, wearer: Wearer) -> Shown:
    print("Analysing two simulated hours of smart glasses.")
    script = script_day(rng, wearer, 7200, meals=2)
    result = pipe(recording := simulate_ocosense(rng, wearer, script))
    return (
        recording,
        result,
        [
            ("meals", len(result["segments"]), len(script.meals)),
            (
                "eating time (s)",
                round(result["summary"]["eating_s"]),
                round(sum(m.end - m.start for m in script.meals)),
            ),
            *_chewing_rows(result["summary"], script),
        ],
    )


def _chinese_cuisine(pipe: RecordingPipeline, rng: Generator, wearer: Wearer) -> Shown:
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
    result = mine(recording := simulate_watch_and_glasses(rng, wearer, plan))
    foods = result["summary"]["foods"]
    return (
        recording,
        result,
        [(f"{dish} (s)", round(foods.get(dish, 0)), seconds) for dish, seconds in plan if dish != "other"],
    )


def _speech_eating(pipe: RecordingPipeline, rng: Generator, wearer: Wearer) -> Shown:
    print("Analysing two minutes of a synthetic meal. Its talk has no words, so it is not transcribed.")
    result = pipe(recording := simulate_table(rng, 120), transcribe=False)
    labels = [interval.label for interval in recording.intervals]
    return (
        recording,
        result,
        [
            (f"{event}s", result["summary"][f"{event}_count"], labels.count(event))
            for event in ("chew", "swallow")
        ],
    )


_DEMOS = {
    "chewing-side": _chewing_side,
    "oco-chewing": _oco_chewing,
    "speech-eating": _speech_eating,
    "chinese-cuisine": _chinese_cuisine,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", nargs="?", choices=_DEMOS, default="chewing-side")
    parser.add_argument("--seed", type=int, default=0, help="picks the wearer and the recording")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="for the report (default: a temporary folder)"
    )


def run(options: argparse.Namespace) -> None:
    from chew_hub.report.files import PAGE, write_outputs

    refuse_to_overwrite(out := options.out or Path(tempfile.mkdtemp(prefix="chew-hub-demo-")))
    pipe = load_pipeline(options.task)
    recording, result, rows = _DEMOS[options.task](
        pipe, np.random.default_rng(options.seed), Wearer(options.seed)
    )
    print()
    for name, measured, truth in [("", "measured", "truth"), *rows]:
        print(f"  {name:<26}{measured:<15}{truth}")
    print(f"\nThe checkpoint was trained on {pipe.model.config.trained_on}.")
    run = {
        "version": __version__,
        "checkpoint": result["model"]["name"],
        "options": f"demo seed={options.seed}",
    }
    write_outputs(out, result, recording, f"A simulated recording: {options.task}", run)
    print(f"The report is {out / PAGE}")
