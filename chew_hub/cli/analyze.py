"""Analyse recordings: files, a folder of them, or a study with a metadata.csv."""

import argparse
import json
import sys
import tempfile
import zoneinfo
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from chew_hub import __version__
from chew_hub.cli.common import add_input_arguments, add_worker_arguments, input_cells, summary_text
from chew_hub.cohort.jobs import Checkpoint, Done, Job, calibrate_person, options_text
from chew_hub.parallel import in_parallel
from chew_hub.readers.studies.discovery import find_recordings
from chew_hub.readers.studies.metadata import Entry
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
    parser.add_argument(
        "--no-transcribe", action="store_true", help="speech-eating: compute and keep no text"
    )
    parser.add_argument("--beam-size", type=int, metavar="N", help="speech-eating: use beam search")
    add_worker_arguments(parser, "1")


def _complain(name: str, error: str) -> None:
    tqdm.write(
        f"chew-hub: {error}" if name.partition(" + ")[0] in error else f"chew-hub: {name}: {error}",
        sys.stderr,
    )


def _task_options(options: argparse.Namespace, known: tuple[str, ...]) -> dict[str, Any]:
    given = {"transcribe": False if options.no_transcribe else None, "beam_size": options.beam_size}
    given = {name: value for name, value in given.items() if value is not None}
    if given.keys() - set(known):
        raise ValueError(f"--no-transcribe and --beam-size are for speech-eating, not {options.task}")
    if options.timezone and options.timezone not in zoneinfo.available_timezones():
        raise ValueError(f"unknown time zone {options.timezone!r}; expected a name such as Europe/Berlin")
    return given


def run(options: argparse.Namespace) -> int:
    base, pipe = Checkpoint.of(options.task, options.model)
    own_options, cells = _task_options(options, pipe.own_options), input_cells(options)
    # What a row of metadata.csv says wins over the command line.
    entries = [
        entry.with_defaults(cells) for entry in find_recordings(options.paths, pipe.feature_extractor.layout)
    ]
    if options.out:
        from chew_hub.cohort.tables import COHORT_FILES

        claim_folder(options.out, f"analyze-{options.task}", COHORT_FILES)
    jobs = 1 if options.jobs is None else options.jobs
    workers = {
        "jobs": jobs,
        "cluster": options.dask,
        "threads": None if jobs == 1 and not options.dask else 1,
    }
    template = Job(
        0,
        entries[0],
        base,
        own_options,
        options.timezone,
        options.out and options.out.resolve(),
        "",
        options.json,
    )
    with tempfile.TemporaryDirectory() as scratch:
        work, done = _calibrated_jobs(
            template, entries, (template.out or Path(scratch)) / "calibrations", workers
        )
        for outcome in in_parallel(Job.run, work, "Recordings", **workers):
            done.append(outcome)
            if outcome.error:
                _complain(outcome.job.entry.name, outcome.error)
            elif not options.json:
                tqdm.write(f"{outcome.job.entry.name}\n{summary_text(outcome.result)}")
    done.sort(key=lambda outcome: outcome.job.number)
    if options.out:
        _write_cohort(template, done, cells)
    results = [outcome.result or None for outcome in done if not outcome.job.entry.is_calibration]
    if options.json and any(results):
        print(json.dumps(results if len(results) > 1 else results[0], allow_nan=False))
    return int(any(outcome.error for outcome in done))


def _calibrated_jobs(
    template: Job, entries: list[Entry], folder: Path, workers: dict[str, Any]
) -> tuple[list[Job], list[Done]]:
    """A job for each recording, with its own person's calibration; and the calibrations that failed."""
    takes = defaultdict(list)
    for entry in (entry for entry in entries if entry.is_calibration):
        takes[entry.cells["subject"]].append(entry)
    work = [(template.checkpoint, subject, own, folder) for subject, own in takes.items()]
    outcomes, failed = dict(in_parallel(calibrate_person, work, "Calibrations", **workers)), []
    for subject, outcome in outcomes.items():
        if isinstance(outcome, str):
            _complain(f"the calibration of {subject}", outcome)
            failed.append(
                Done(replace(template, entry=takes[subject][0]), error=f"calibration failed: {outcome}")
            )
    jobs = []
    for number, entry in enumerate(entry for entry in entries if not entry.is_calibration):
        own = outcomes.get(entry.cells.get("subject", ""), template.checkpoint)
        job = replace(template, number=number, entry=entry)
        jobs.append(
            replace(job, note="this wearer's calibration failed")
            if isinstance(own, str)
            else replace(job, checkpoint=own)
        )
    return jobs, failed


def _write_cohort(template: Job, done: list[Done], cells: dict[str, Any]) -> None:
    from chew_hub.cohort.tables import INDEX, Analysed, write_cohort
    from chew_hub.report.files import PAGE, PROVENANCE
    from chew_hub.report.measures import flat_summary

    recordings = []
    for outcome in done:
        entry, run = outcome.job.entry, outcome.run
        recording = Analysed(entry.name, entry.cells.get("subject"), error=outcome.error)
        if outcome.folder:
            facts = {
                **{name: entry.cells[name] for name in ("label", "food", "condition") if name in entry.cells},
                "date": min(run["days"]),
                "start_time": run["start_time"],
                **{name: outcome.result["model"][name] for name in ("calibrated", "trained_on")},
                **{name: run[name] for name in PROVENANCE},
            }
            recording = replace(
                recording,
                folder=outcome.folder.name,
                facts=facts,
                summary=flat_summary(outcome.result),
                days=run["days"],
            )
        recordings.append(recording)
    base, out = template.checkpoint, template.out
    assert out is not None
    options = options_text(base.task, {**cells, **template.options, "timezone": template.timezone})
    run = {"version": __version__, "checkpoint": base.name, "options": options}
    write_cohort(out, base.task, recordings, run, base.pipe.model.config.trained_on)
    skipped, failed = (
        sum(outcome.was_skipped for outcome in done),
        sum(bool(outcome.error) for outcome in done),
    )
    page = done[0].folder / PAGE if len(done) == 1 and done[0].folder else out / INDEX
    print(
        f"{len(done) - skipped - failed} analysed, {skipped} skipped as done, {failed} failed; open {page}",
        file=sys.stderr,
    )
