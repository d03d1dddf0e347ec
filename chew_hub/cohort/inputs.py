"""The recordings that a run is given, also as part of a cohort; and those that a user has corrected."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from chew_hub.cohort.keys import content_of
from chew_hub.cohort.records import Record, records_in
from chew_hub.readers.labels.tracks import TRACK, Track
from chew_hub.readers.studies.discovery import NO_RECORDING, each_once, find_recordings, find_within
from chew_hub.readers.studies.entry import Entry, metadata_in
from chew_hub.sensors.layout import Layout


def entries_of(paths: Sequence[Path], layout: Layout, known: Sequence[Record] = ()) -> list[Entry]:
    """As `find_recordings`, but a path within a cohort keeps its person, its columns and its calibration.

    A cohort is a folder that the `known` records were found in, or one with a list just above a given folder.
    """
    roots, within = {record.entry.folder for record in known if not record.entry.is_loose}, defaultdict(list)
    for path in filter(Path.exists, paths):
        above = [folder for folder in path.resolve().parents if folder in roots]
        if path.is_dir() and metadata_in(path.resolve().parent):
            above.insert(0, path.resolve().parent)
        if above and not (path.is_dir() and metadata_in(path)):
            within[above[0]].append(path)
    entries = [entry for root, own in within.items() for entry in find_within(root, own, layout)]
    found = {
        place for e in entries for path in e.paths for place in (path.resolve(), *path.resolve().parents)
    }
    rest = [
        path
        for path in paths
        if path.resolve() not in found or not any(path in own for own in within.values())
    ]
    return each_once([*entries, *find_recordings(rest, layout)])


def is_mistyped(entry: Entry) -> bool:
    """Whether it stands for a given path that is not there, or that holds no recording."""
    return entry.is_loose and (entry.fault == NO_RECORDING or not entry.paths[0].exists())


def _why_no_labels(record: Record, track: Track) -> str:
    if not record.content or content_of(record.entry) != record.content:
        return "may have moved or changed since it was analysed; analyse it again"
    if (track.basis or record.basis).split("-")[0] != record.run["basis"].split("-")[0]:
        return f"its {TRACK} was edited before it changed, or is another's; see the note in its report"
    return "" if track.text.strip() else f"its {TRACK} is empty"


def corrected_entries(out: Path, layout: Layout | None) -> list[Entry]:
    """The recordings of a results folder whose tracks have been edited, with those as their label files.

    One whose track does not fit it has a `fault`. Their people's calibration takes follow them.
    """
    entries, takes = [], dict[Path, Entry]()
    for record in records_in(out.resolve()):
        path, entry = record.folder / TRACK, record.entry
        if record.result and path.exists() and (track := Track.read(path)).is_edited:
            entry = replace(entry, fault=_why_no_labels(record, track))
            whose = {"subject": entry.person} if entry.person else {}
            entries.append(replace(entry, cells={**entry.cells, **whose, "label_file": str(path)}))
            takes |= {take.paths[0]: replace(take, cells={**take.cells, **whose}) for take in record.takes}
    if not entries:
        raise ValueError(
            f"no {TRACK} in {out} has been edited; to vouch for one as it is, add a label '# checked'"
        )
    return [replace(entry, layout=layout) for entry in [*entries, *takes.values()]]
