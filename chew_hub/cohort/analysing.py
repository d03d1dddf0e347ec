"""Running a cohort's jobs, each with its own person's calibration."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import methodcaller
from pathlib import Path
from typing import Any

from chew_hub.cohort.checkpoints import Checkpoint, calibrate_person
from chew_hub.cohort.jobs import Done, Job
from chew_hub.parallel import in_parallel
from chew_hub.readers.studies.entry import Entry


def takes_by_person(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """Of entries that have their `person`."""
    takes = defaultdict(list)
    for entry in (entry for entry in entries if entry.is_calibration):
        takes[entry.person].append(entry)
    return dict(takes)


def analyse_cohort(
    base: Checkpoint,
    planned: Sequence[Job],
    entries: Iterable[Entry],
    folder: Path | None = None,
    **workers: Any,
) -> Iterator[Done]:
    """Each failed calibration, then each job as it is done.

    Args:
        entries: The calibration takes are among these.
        folder: Keeps the calibrated checkpoints.
        workers: For `in_parallel`.
    """
    takes = takes_by_person(entries)
    with tempfile.TemporaryDirectory() as scratch:
        work = [(base, person, own, folder or Path(scratch)) for person, own in takes.items()]
        changes: dict[str, dict[str, Any]] = {}
        for person, outcome in in_parallel(calibrate_person, work, "Calibrations", **workers):
            changes[person] = {"checkpoint": outcome}
            if isinstance(outcome, str):
                changes[person] = {"note": "this wearer's calibration failed"}
                yield Done(
                    Job(0, takes[person][0], base), error=f"the calibration of {person} failed: {outcome}"
                )
        ready = [replace(job, **changes.get(job.entry.person, {})) for job in planned]
        yield from in_parallel(methodcaller("run"), ready, "Recordings", **workers)
