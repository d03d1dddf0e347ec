"""Running a cohort's jobs, each with its own person's calibration."""

import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from chew_hub.cohort.checkpoints import calibrate_person
from chew_hub.cohort.jobs import Done, Job
from chew_hub.parallel import in_parallel
from chew_hub.readers.studies.metadata import Entry


def with_sites_apart(entries: Sequence[Entry]) -> list[Entry]:
    """A subject's name holds within its own list or folder. One that several use becomes `folder/name`."""
    people = [(entry.folder.resolve(), entry.cells.get("subject")) for entry in entries]
    names = {person: person[1] for person in people if person[1]}
    while shared := {name for name, count in Counter(names.values()).items() if count > 1}:
        sites = {site for site, _ in names}
        top = Path(os.path.commonpath(sites))
        top = top.parent if top in sites else top
        for (site, subject), name in names.items():
            if name in shared:
                names[site, subject] = f"{site.relative_to(top).as_posix()}/{name}"
    return [
        replace(entry, cells={**entry.cells, "subject": names[person]}) if person in names else entry
        for entry, person in zip(entries, people, strict=True)
    ]


def analyse_cohort(template: Job, entries: Sequence[Entry], **workers: Any) -> Iterator[Done]:
    """Each failed calibration, then each recording as it is done. `workers` go to `in_parallel`."""
    entries, takes = with_sites_apart(entries), defaultdict(list)
    for entry in (entry for entry in entries if entry.is_calibration):
        takes[entry.cells["subject"]].append(entry)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (template.out or Path(scratch)) / "calibrations"
        work = [(template.checkpoint, subject, own, folder) for subject, own in takes.items()]
        changes: dict[str, dict[str, Any]] = {}
        for subject, outcome in in_parallel(calibrate_person, work, "Calibrations", **workers):
            changes[subject] = {"checkpoint": outcome}
            if isinstance(outcome, str):
                changes[subject] = {"note": "this wearer's calibration failed"}
                job = replace(template, entry=takes[subject][0])
                yield Done(job, error=f"the calibration of {subject} failed: {outcome}")
        jobs = [
            replace(template, number=number, entry=entry, **changes.get(entry.cells.get("subject", ""), {}))
            for number, entry in enumerate(entry for entry in entries if not entry.is_calibration)
        ]
        yield from in_parallel(Job.run, jobs, "Recordings", **workers)
