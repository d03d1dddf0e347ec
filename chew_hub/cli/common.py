"""Options and output that several commands share."""

import argparse
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from chew_hub.measures import tables_in
from chew_hub.pipelines.base import Option
from chew_hub.readers.reader import INPUT_OPTIONS
from chew_hub.result import Result
from chew_hub.task import TASKS, task_of


def add_checkpoint_arguments(parser: argparse.ArgumentParser) -> None:
    """The task and its model."""
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--model", help="a checkpoint's folder, a Hub name or `bundled` (the default)")


def add_device_argument(parser: argparse.ArgumentParser) -> None:
    """What the networks run on."""
    parser.add_argument("--device", help="cpu, cuda, cuda:N or mps (default: a GPU if there is one)")


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    """Those, and how to read the files."""
    add_checkpoint_arguments(parser)
    add_device_argument(parser)
    add_reading_arguments(parser)


def add_reading_arguments(parser: Any) -> None:
    """How to read the files."""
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
    parser.add_argument(
        "--columns",
        metavar="NAME,NAME",
        help="a table's columns in channel order, or e.g. time=Zeit,acc_x=AX",
    )


def input_cells(options: argparse.Namespace) -> dict[str, Any]:
    """The input options that were given, as the cells of a metadata.csv row."""
    given = {name: getattr(options, name) for name in INPUT_OPTIONS}
    return {name: value for name, value in given.items() if value is not None and value is not False}


def add_worker_arguments(parser: argparse.ArgumentParser, default_jobs: str) -> None:
    """Where the work runs. `default_jobs` is for the help text."""
    parser.add_argument(
        "--jobs", type=int, metavar="N", help=f"processes on this machine (default: {default_jobs})"
    )
    parser.add_argument("--dask", metavar="ADDRESS", help="run on this Dask scheduler's workers instead")


def summary_text(result: Result) -> str:
    """A summary's known values and its checkpoint, as lines for a terminal."""
    model, summary = result["model"], dict(result["summary"])
    notes = summary.pop("notes")
    tables = tables_in(result, task_of(result).measures)
    rows = [(name, value) for name, value in summary.items() if value is not None and name not in tables]
    rows += [(name, row) for name, own in tables.items() for row in own]
    rows += [("note", note) for note in notes]
    rows += [
        ("model", model["name"] + ", calibrated" * model["calibrated"]),
        ("trained_on", model["trained_on"]),
    ]
    return "\n".join(f"  {name:<20} {value}" for name, value in rows)


def _own_options() -> dict[Option, str]:
    """Every task's options that have a flag, each with the names of the tasks that take it."""
    tasks = defaultdict(list)
    for task in TASKS.values():
        for option in task.pipeline_class.options():
            tasks[option].append(task.name)
    return {option: ", ".join(names) for option, names in tasks.items() if option.flag}


def add_task_arguments(parser: Any) -> None:
    """The options of each task's own pipeline."""
    for option, tasks in _own_options().items():
        reading: dict[str, Any] = {"type": option.parse} if option.parse else {"action": "store_false"}
        parser.add_argument(
            option.flag, dest=option.name, default=None, help=f"{tasks}: {option.help}", **reading
        )


def worker_options(options: argparse.Namespace) -> dict[str, Any]:
    """For `in_parallel`, in a command that analyses recordings."""
    jobs = 1 if options.jobs is None else options.jobs
    return {"jobs": jobs, "cluster": options.dask, "threads": None if jobs == 1 and not options.dask else 1}


def complain(message: str) -> None:
    """On standard error, clear of any progress bar."""
    tqdm.write(f"chew-hub: {message}", sys.stderr)


def task_options(options: argparse.Namespace) -> dict[str, Any]:
    """Those that were given. Raises ValueError for another task's."""
    given = {}
    for option, tasks in _own_options().items():
        if (value := getattr(options, option.name)) is not None:
            if option not in TASKS[options.task].pipeline_class.options():
                raise ValueError(f"{option.flag} is for {tasks}, not {options.task}")
            given[option.name] = value
    return given
