"""Analyse recordings: files, a folder of them, or a study with a metadata.csv."""

import argparse
import json
import sys
import zoneinfo
from collections.abc import Iterable, Mapping
from pathlib import Path

from tqdm.auto import tqdm

from chew_hub.cli.common import (
    add_input_arguments,
    add_task_arguments,
    add_worker_arguments,
    complain,
    input_cells,
    summary_text,
    task_options,
    worker_options,
)
from chew_hub.cohort.analysing import analyse_cohort
from chew_hub.cohort.checkpoints import Checkpoint, located
from chew_hub.cohort.inputs import entries_of, is_mistyped
from chew_hub.cohort.jobs import Done, Job, provenance
from chew_hub.cohort.records import Record, records_in
from chew_hub.readers.labels.tracks import TRACK
from chew_hub.readers.studies.discovery import other_files
from chew_hub.readers.studies.entry import Entry
from chew_hub.readers.studies.people import with_people
from chew_hub.task import TASKS
from chew_hub.writing import CALIBRATIONS, claim_folder, held

_UNCHANGED = "nothing was analysed, so the tables and any transcripts in {} are as they were"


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
        "--group-by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="compare the groups in this column of metadata.csv; repeat it to cross two",
    )
    parser.add_argument(
        "--with-sound", action="store_true", help="put the sound, with any speech in it, into each report"
    )
    parser.add_argument(
        "--with-signal",
        action="store_true",
        help="write each signal, with any speech, as a file for Audacity",
    )
    parser.add_argument(
        "--apply-edits",
        action="store_true",
        help=f"apply an edited {TRACK} though its recording or model has changed",
    )
    add_task_arguments(parser)
    add_worker_arguments(parser, "1")


def run(options: argparse.Namespace) -> int:
    if options.timezone and options.timezone not in zoneinfo.available_timezones():
        raise ValueError(f"unknown time zone {options.timezone!r}; expected a name such as Europe/Berlin")
    if not options.out and (
        options.group_by or options.with_sound or options.with_signal or options.apply_edits
    ):
        raise ValueError("--group-by, --with-sound, --with-signal and --apply-edits need --out")
    base = Checkpoint(options.task, located(options.task, options.model), options.device)
    own_options, layout = task_options(options), base.pipe.feature_extractor.layout
    if options.with_sound and not any(sensor.is_sound for sensor in layout.values()):
        raise ValueError(f"--with-sound is for tasks with a microphone, not {options.task}")
    known = records_in(options.out.resolve()) if options.out else []
    # What a row of metadata.csv says wins over the command line.
    entries = [
        entry.with_defaults(input_cells(options)) for entry in entries_of(options.paths, layout, known)
    ]
    others = other_files(options.paths, entries, layout)
    if options.out and not all(map(is_mistyped, entries)):
        done = _into_folder(options, base, entries, others, known)
    else:
        entries = with_people(entries)
        own = (entry for entry in entries if not entry.is_calibration)
        jobs = [Job(n, entry, base, own_options, returns_result=options.json) for n, entry in enumerate(own)]
        done = _told(analyse_cohort(base, jobs, entries, **worker_options(options)), options)
        for path, reason in others.items():
            complain(f"not a recording: {path} {reason}")
        if known:
            complain(_UNCHANGED.format(options.out))
    results = [outcome.result for outcome in done if not outcome.job.entry.is_calibration]
    if options.json and any(results):
        print(json.dumps(results if len(results) > 1 else results[0], allow_nan=False))
    return int(any(outcome.error for outcome in done))


def _told(outcomes: Iterable[Done], options: argparse.Namespace) -> list[Done]:
    """In the order given, once each has been printed as it came."""
    done = []
    for outcome in outcomes:
        done.append(outcome)
        if not outcome.result:
            complain(outcome.complaint)
        elif not options.json:
            tqdm.write(f"{outcome.job.entry.name}\n{summary_text(outcome.result)}")
    return sorted(done, key=lambda outcome: outcome.job.number)


def _into_folder(
    options: argparse.Namespace,
    base: Checkpoint,
    entries: list[Entry],
    others: Mapping[Path, str],
    known: list[Record],
) -> list[Done]:
    # Only here, as matplotlib takes half a second to load.
    from chew_hub.cohort.results import ResultsFolder
    from chew_hub.cohort.tables import OTHER_FILES, cohort_files, group_columns, write_cohort
    from chew_hub.report.files import PAGE
    from chew_hub.report.pages import INDEX

    task, out, own_options = TASKS[options.task], options.out.resolve(), task_options(options)
    group_by = group_columns(task, options.group_by, [*entries, *(record.entry for record in known)])
    claim_folder(options.out, f"analyze-{task.name}", cohort_files(task, bool(group_by)))
    with held(out, f"another run is writing to {options.out}; wait for it, or choose another --out"):
        results = ResultsFolder(out, base, options.paths)
        jobs = results.plan(
            entries,
            options=own_options,
            returns_result=options.json,
            timezone=options.timezone,
            with_sound=options.with_sound,
            with_signal=options.with_signal,
            applies_edits=options.apply_edits,
        )
        workers = worker_options(options)
        done = _told(analyse_cohort(base, jobs, results.entries, out / CALIBRATIONS, **workers), options)
        if not results.finish(done, others, own_options.get("transcribe", True)):
            complain(_UNCHANGED.format(options.out))
            return done
        run = provenance(base, input_cells(options), own_options | {"timezone": options.timezone})
        write_cohort(results, run, group_by)
    for remark in results.remarks:
        complain(remark)
    failed, skipped = sum(bool(one.error) for one in done), sum(one.was_skipped for one in done)
    counts = f"{len(done) - skipped - failed} analysed, {skipped} skipped as done, {failed} failed"
    if corrected := sum("corrected" in (one.result or ()) for one in done):
        counts += f"; {corrected} corrected"
    if others:
        counts += f"; {len(others)} not recordings, see {OTHER_FILES}"
    shown = [record for record in results.records if record.result]
    page = shown[0].folder / PAGE if len(shown) == len(done) == 1 else out / INDEX
    print(f"{counts}; open {page}", file=sys.stderr)
    return done
