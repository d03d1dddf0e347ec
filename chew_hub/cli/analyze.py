"""Analyse recordings: files, a folder of them, or a study with a metadata.csv."""

import argparse
import json
import sys
import zoneinfo
from collections import defaultdict
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from chew_hub.cli.common import add_input_arguments, add_worker_arguments, input_cells, summary_text
from chew_hub.cohort.analysing import analyse_cohort
from chew_hub.cohort.checkpoints import Checkpoint, located
from chew_hub.cohort.jobs import Job
from chew_hub.pipelines.base import Option
from chew_hub.readers.studies.discovery import find_recordings, other_files
from chew_hub.task import TASKS
from chew_hub.writing import claim_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write the reports and tables here")
    parser.add_argument(
        "--json", action="store_true", help="print only the result; a list, if there are several"
    )
    parser.add_argument(
        "--timezone", metavar="ZONE", help="for Unix time stamps, e.g. Europe/Berlin (default: UTC)"
    )
    for option, tasks in _own_options().items():
        reading: dict[str, Any] = {"type": option.parse} if option.parse else {"action": "store_false"}
        parser.add_argument(
            option.flag, dest=option.name, default=None, help=f"{tasks}: {option.help}", **reading
        )
    add_worker_arguments(parser, "1")


def _own_options() -> dict[Option, str]:
    """Every task's options that have a flag, each with the names of the tasks that take it."""
    tasks = defaultdict(list)
    for task in TASKS.values():
        for option in task.pipeline_class.options():
            tasks[option].append(task.name)
    return {option: ", ".join(names) for option, names in tasks.items() if option.flag}


def _task_options(options: argparse.Namespace) -> dict[str, Any]:
    given = {}
    for option, tasks in _own_options().items():
        if (value := getattr(options, option.name)) is not None:
            if option not in TASKS[options.task].pipeline_class.options():
                raise ValueError(f"{option.flag} is for {tasks}, not {options.task}")
            given[option.name] = value
    return given


def run(options: argparse.Namespace) -> int:
    if options.timezone and options.timezone not in zoneinfo.available_timezones():
        raise ValueError(f"unknown time zone {options.timezone!r}; expected a name such as Europe/Berlin")
    out, cells = options.out and options.out.resolve(), input_cells(options)
    base = Checkpoint(options.task, located(options.task, options.model), options.device)
    own_options, layout = _task_options(options), base.pipe.feature_extractor.layout
    # What a row of metadata.csv says wins over the command line.
    entries = [entry.with_defaults(cells) for entry in find_recordings(options.paths, layout)]
    others = other_files(options.paths, entries, layout)
    if out:
        from chew_hub.cohort.tables import OTHER_FILES, cohort_files, write_cohort  # Loads matplotlib.

        claim_folder(options.out, f"analyze-{options.task}", cohort_files(TASKS[options.task]))
    jobs, done = 1 if options.jobs is None else options.jobs, []
    threads = None if jobs == 1 and not options.dask else 1
    template = Job(0, entries[0], base, own_options, options.timezone, out, returns_result=options.json)
    for outcome in analyse_cohort(template, entries, jobs=jobs, cluster=options.dask, threads=threads):
        done.append(outcome)
        name = outcome.job.entry.name
        if not outcome.result:
            is_named = outcome.job.entry.is_calibration or name.partition(" + ")[0] in outcome.error
            tqdm.write(f"chew-hub: {'' if is_named else f'{name}: '}{outcome.error}", sys.stderr)
        elif not options.json:
            tqdm.write(f"{name}\n{summary_text(outcome.result)}")
    done.sort(key=lambda outcome: outcome.job.number)
    failed, skipped = sum(bool(one.error) for one in done), sum(one.was_skipped for one in done)
    if out:
        page = write_cohort(out, template, done, cells, others)
        counts = f"{len(done) - skipped - failed} analysed, {skipped} skipped as done, {failed} failed"
        listed = f"; {len(others)} not recordings, see {OTHER_FILES}" if others else ""
        print(f"{counts}{listed}; open {page}", file=sys.stderr)
    else:
        for path, reason in others.items():
            print(f"chew-hub: not a recording: {path} {reason}", file=sys.stderr)
    results = [outcome.result for outcome in done if not outcome.job.entry.is_calibration]
    if options.json and any(results):
        print(json.dumps(results if len(results) > 1 else results[0], allow_nan=False))
    return int(bool(failed))
