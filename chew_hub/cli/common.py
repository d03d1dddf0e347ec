"""Options and output that several commands share."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from transformers import pipeline

from chew_hub.pipelines import CHECKPOINTS, TASKS
from chew_hub.pipelines.base import WindowPipeline
from chew_hub.pipelines.results import Result
from chew_hub.readers import read
from chew_hub.recording import Recording


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--model", help="a checkpoint folder or Hub name (default: the bundled one)")
    parser.add_argument("--sampling-rate", type=float, metavar="HZ", help="for files that hold no times")
    parser.add_argument(
        "--channels", metavar="NAME,NAME", help="the channels in order, e.g. left_inner,right_inner"
    )
    parser.add_argument("--units", metavar="UNIT,UNIT", help="of acceleration and angular rate, e.g. g,deg/s")
    parser.add_argument(
        "--sync", nargs=2, type=Path, metavar=("LEFT", "RIGHT"), help="the alignment recording"
    )
    parser.add_argument("--offset-s", type=float, help="the right earbud's clock minus the left's")
    parser.add_argument("--inner-first", action="store_true", help=".oe microphone frames are inner, outer")


def load_pipeline(task: str, model: str | None = None, **options: Any) -> WindowPipeline:
    return pipeline(task, model=model or str(CHECKPOINTS / task), **options)


def read_paths(paths: Sequence[Path], options: argparse.Namespace) -> Recording:
    settings = {name: getattr(options, name) for name in ("sync", "offset_s", "sampling_rate", "inner_first")}
    return read(*paths, **settings)


def refuse_to_overwrite(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} already exists and is not empty; choose another --out")


def summary_text(result: Result) -> str:
    model, summary = result["model"], dict(result["summary"])
    notes = summary.pop("notes")
    rows = [(name, value) for name, value in summary.items() if value is not None]
    rows += [("note", note) for note in notes]
    rows += [
        ("model", model["name"] + ", calibrated" * model["calibrated"]),
        ("trained_on", model["trained_on"]),
    ]
    return "\n".join(f"  {name:<20} {value}" for name, value in rows)
