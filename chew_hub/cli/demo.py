"""Analyse a simulated wearer's recording, and show the result beside the truth."""

import argparse
import tempfile
from pathlib import Path

from chew_hub import __version__
from chew_hub.cli.common import add_device_argument
from chew_hub.cohort.checkpoints import load_pipeline
from chew_hub.task import TASKS
from chew_hub.writing import refuse_to_overwrite


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", nargs="?", choices=TASKS, default=next(iter(TASKS)))
    add_device_argument(parser)
    parser.add_argument("--seed", type=int, default=0, help="picks the wearer and the recording")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="for the report (default: a temporary folder)"
    )


def run(options: argparse.Namespace) -> None:
    from chew_hub.report.files import PAGE, Outputs

    refuse_to_overwrite(out := options.out or Path(tempfile.mkdtemp(prefix="chew-hub-demo-")))
    pipe = load_pipeline(options.task, device=options.device)
    recording, result, rows = TASKS[options.task].demo(pipe, options.seed)
    print()
    for name, measured, truth in [("", "measured", "truth"), *rows]:
        print(f"  {name:<26}{measured:<15}{truth}")
    print(f"\nThe checkpoint was trained on {pipe.model.config.trained_on}.")
    run = {
        "version": __version__,
        "checkpoint": result["model"]["name"],
        "options": f"demo seed={options.seed}",
    }
    Outputs(result, recording, f"A simulated recording: {options.task}", run).write(out)
    print(f"The report is {out / PAGE}")
