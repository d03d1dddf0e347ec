"""`evaluate --model`: a checkpoint's agreement with a study's labels."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from chew_hub.checking.jobs import NOTHING_TO_SCORE, CheckingJob, RowEntry, row_entries
from chew_hub.checking.scores import Check
from chew_hub.cli.common import complain, input_cells, task_options, worker_options
from chew_hub.cli.recipes import SIMULATED, chosen_study, corrected_folder, tested_people
from chew_hub.cohort.analysing import analyse_cohort
from chew_hub.cohort.checkpoints import Checkpoint, located
from chew_hub.cohort.inputs import corrected_entries
from chew_hub.cohort.jobs import Done, provenance, without_parts
from chew_hub.pipelines.corrections import new_labels_note
from chew_hub.readers.studies.discovery import find_recordings
from chew_hub.readers.studies.entry import Entry, metadata_in
from chew_hub.readers.studies.people import with_people
from chew_hub.sensors.layout import Layout
from chew_hub.task import TASKS
from chew_hub.writing import claim_folder

_WORST = 10


def _entries(options: argparse.Namespace, layout: Layout) -> list[Entry]:
    """Files are read as `analyze` reads them. Any other study is loaded as a data set."""
    if not options.study:
        raise ValueError("--model needs a STUDY with your labels")
    files, entries = [], []
    for name in options.study:
        path = Path(name)
        if results := corrected_folder(name, options.task):
            entries += corrected_entries(results, layout)
        elif name != SIMULATED and not options.dataset and path.exists() and _lists_labels(path, layout):
            files.append(path)
        else:
            entries += row_entries(chosen_study(options, [name]), name)
    found = [entry.with_defaults(input_cells(options)) for entry in find_recordings(files, layout)]
    return with_people([*found, *entries])


def _lists_labels(path: Path, layout: Layout) -> bool:
    return (
        path.is_file()
        or bool(metadata_in(path))
        or any(e.label_file for e in find_recordings([path], layout))
    )


def check(options: argparse.Namespace, scratch: Path) -> tuple[str, dict[str, Any], bool]:
    """What its data were, its scores, and whether any recording failed. `scratch` holds the calibrations."""
    base = Checkpoint(options.task, located(options.task, options.model), options.device)
    own_options, entries = task_options(options), _entries(options, base.pipe.feature_extractor.layout)
    if people := tested_people(options, {entry.person for entry in entries}):
        entries = [entry for entry in entries if entry.person in people]
    if options.out:
        from chew_hub.checking.page import FILES, write_check  # Loads matplotlib.
        from chew_hub.report.pages import INDEX

        claim_folder(options.out, "evaluate-model", FILES)
    own = [entry for entry in entries if not entry.is_calibration]
    jobs = [
        CheckingJob(n, entry, base, own_options, tolerance_s=options.tolerance_s)
        for n, entry in enumerate(own)
    ]
    done, worst = list[Done](), list[Done]()
    for outcome in analyse_cohort(base, jobs, entries, scratch, **worker_options(options)):
        done.append(replace(outcome, result=outcome.result and without_parts(outcome.result)))
        if outcome.made:
            worst = sorted(
                [*worst, outcome], key=lambda one: (-sum(one.made.errors.values()), one.job.number)
            )[:_WORST]
        elif outcome.error:
            complain(outcome.complaint)
    done.sort(key=lambda outcome: outcome.job.number)
    if unlabelled := [one.job.entry.name for one in done if not (one.made or one.error)]:
        complain(f"{len(unlabelled)} of the recordings, such as {unlabelled[0]}, had {NOTHING_TO_SCORE}")
    if not worst:
        raise ValueError("no recording could be scored")
    if dishes := sorted({name for one in done if one.made for name in one.made.new_labels}):
        complain(new_labels_note(dishes))
    named = [(one.job.entry.person, one.job.entry.name, one.made) for one in done if one.made]
    checked = Check.of(TASKS[options.task], named)
    sources = (entry.cells["source"] if isinstance(entry, RowEntry) else "real" for entry in own)
    data = " and ".join(sorted({*sources}))
    if options.out:
        run = provenance(base, input_cells(options), own_options | {"tolerance_s": options.tolerance_s})
        facts = {name: getattr(options, name) for name in ("tolerance_s", "with_sound")}
        write_check(
            options.out,
            checked,
            done,
            worst,
            run,
            data=data,
            note=dishes and new_labels_note(dishes),
            trained_on=base.pipe.model.config.trained_on,
            **facts,
        )
        print(f"open {options.out / INDEX}", file=sys.stderr)
    return data, checked.scores, any(outcome.error for outcome in done)
