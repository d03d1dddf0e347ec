"""Finding the recordings among files and folders, and whose they are."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from chew_hub.readers import registry
from chew_hub.readers.devices.cuisinesense import CuisineSenseReader
from chew_hub.readers.labels.files import label_file_beside
from chew_hub.readers.studies.metadata import METADATA, Entry, metadata_in, read_cohort
from chew_hub.sensors.layout import Layout
from chew_hub.writing import claimed_names

_NOT_RECORDINGS = ("readme", "license", "licence", "notes", "credits")


def find_recordings(paths: Sequence[Path], layout: Layout) -> list[Entry]:
    """Each recording once, in order. One that cannot be used has a `fault`."""
    paths = list({path.resolve(): path for path in paths}.values())
    is_list = {path: path.is_dir() or path.name.lower() == METADATA for path in paths}
    loose = {
        entry.paths[0]: entry
        for entry in _joined([Entry(Path(), str(path)) for path in paths if not is_list[path]])
    }
    entries = []
    for path in paths:
        if is_list[path]:
            found = [
                replace(e, shown_in=e.folder) if len(paths) > 1 else e
                for e in _within(path, path, layout, set())
            ]
            entries += found or [Entry(Path(), str(path), fault="holds no recording that this task reads")]
        elif path in loose:
            entries.append(loose[path])
    return list({(tuple(path.resolve() for path in entry.paths)): entry for entry in entries}.values())


def _within(path: Path, top: Path, layout: Layout, seen: set[Path]) -> Iterator[Entry]:
    is_our_output = re.fullmatch(r".*-[0-9a-f]{8}", path.name) and claimed_names(path.parent)
    if is_our_output or path.resolve() in seen:
        return
    seen.add(path.resolve())
    if listed := (metadata_in(path) if path.is_dir() else path):
        try:
            entries = read_cohort(listed)
        except (ValueError, OSError) as error:
            # A logger's own metadata.csv describes the phone, and lists no files.
            if not (path.is_dir() and _groups(list(path.iterdir())) and "no column named" in str(error)):
                yield Entry(Path(), str(listed), fault=str(error))
                return
        else:
            by_person = defaultdict(list)
            for entry in entries:
                by_person[entry.cells.get("subject"), entry.cells.get("label"), entry.is_calibration].append(
                    entry
                )
            order = {entry.file: index for index, entry in enumerate(entries)}
            yield from sorted(
                (e for own in by_person.values() for e in _joined(own)), key=lambda e: order[e.file]
            )
            return
    inside = sorted(child for child in path.iterdir() if not child.name.startswith((".", "__MACOSX")))
    relative = path.relative_to(top)
    cells = {"subject": relative.parts[0]} if relative.parts else {}
    if reader := registry.reader_of(path):
        # The folder's own name is then the recording's, and a person's only if it has another above it.
        person = cells if len(relative.parts) > 1 else {}
        person = {"subject": path.name} if isinstance(reader, CuisineSenseReader) else person
        yield Entry(top, relative.as_posix(), person) if relative.parts else Entry(Path(), str(top))
        return
    skipped = {*claimed_names(path), listed and listed.name}
    files = [file for file in inside if not file.is_dir() and file.name not in skipped]
    files = [file for file in files if (own := registry.reader_of(file)) and own.suits(layout)]
    labels = {label_file_beside(file) for file in files}
    files = [
        f
        for f in files
        if f not in labels and ".labels." not in f.name.lower() and f.stem.lower() not in _NOT_RECORDINGS
    ]
    yield from _joined([Entry(top, file.relative_to(top).as_posix(), cells) for file in files])
    for folder in filter(Path.is_dir, inside):
        yield from _within(folder, top, layout, seen)


def _joined(entries: list[Entry]) -> list[Entry]:
    """With both earbuds' files, or each sensor's, as one entry."""
    single = {entry.paths[0]: entry for entry in entries if len(entry.paths) == 1}
    groups = _groups(list(single))
    led = {group[0]: group for group in groups}
    followers = {path for group in groups for path in group[1:]}
    return [
        replace(entry, more=tuple(single[path].file for path in group[1:]), fault=groups.get(group, ""))
        for entry in entries
        if (group := led.get(entry.paths[0], (entry.paths[0],)))[0] not in followers
    ]


def _groups(files: Sequence[Path]) -> dict[tuple[Path, ...], str]:
    return {group: fault for reader in registry.READERS for group, fault in reader.groups(files).items()}
