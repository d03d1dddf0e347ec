"""Finding the recordings among files and folders, and whose they are."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from chew_hub.readers.devices.cuisinesense import is_cuisinesense_take
from chew_hub.readers.devices.loggers import sensor_file_groups
from chew_hub.readers.devices.openearable_app import is_app_export
from chew_hub.readers.devices.pairing import pair_earbuds
from chew_hub.readers.formats.sound import SOUND_SUFFIXES
from chew_hub.readers.formats.table import TABLE_SUFFIXES
from chew_hub.readers.labels.files import label_file_beside
from chew_hub.readers.studies.metadata import METADATA, Entry, metadata_in, read_cohort
from chew_hub.sensors.layout import Layout
from chew_hub.writing import claimed_names

_NOT_RECORDINGS = ("readme", "license", "licence", "notes", "credits")


def find_recordings(paths: Sequence[Path], layout: Layout) -> list[Entry]:
    """Each recording once, in order. One that cannot be used has a `fault`."""
    suffixes = {".npy", *(SOUND_SUFFIXES if any(sensor.is_sound for sensor in layout.values()) else ())}
    suffixes |= TABLE_SUFFIXES if not all(sensor.is_sound for sensor in layout.values()) else set()
    suffixes |= {".oe"} if "mic" in layout else set()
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
                for e in _within(path, path, suffixes, set())
            ]
            entries += found or [Entry(Path(), str(path), fault="holds no recording that this task reads")]
        elif path in loose:
            entries.append(loose[path])
    return list({(tuple(path.resolve() for path in entry.paths)): entry for entry in entries}.values())


def _within(path: Path, top: Path, suffixes: Collection[str], seen: set[Path]) -> Iterator[Entry]:
    is_our_output = re.fullmatch(r".*-[0-9a-f]{8}", path.name) and claimed_names(path.parent)
    if is_our_output or path.resolve() in seen:
        return
    seen.add(path.resolve())
    if listed := (metadata_in(path) if path.is_dir() else path):
        try:
            entries = read_cohort(listed)
        except (ValueError, OSError) as error:
            # A logger's own metadata.csv describes the phone, and lists no files.
            if not (path.is_dir() and sensor_file_groups(path.iterdir()) and "no column named" in str(error)):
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
    skipped = {*claimed_names(path), listed and listed.name}
    files = [
        file
        for file in inside
        if not file.is_dir() and file.suffix.lower() in suffixes and file.name not in skipped
    ]
    groups = sensor_file_groups(files)
    is_export = len(groups) == 1 and {file.stem.lower() for file in groups[0]} >= {"gyroscope"}
    relative = path.relative_to(top)
    cells = {"subject": relative.parts[0]} if relative.parts else {}
    if is_cuisinesense_take(path) or is_app_export(path) or is_export:
        # The folder's own name is then the recording's, and a person's only if it has another above it.
        person = (
            {"subject": path.name} if is_cuisinesense_take(path) else cells if len(relative.parts) > 1 else {}
        )
        yield Entry(top, relative.as_posix(), person) if relative.parts else Entry(Path(), str(top))
        return
    labels = {label_file_beside(file) for file in files}
    files = [
        f
        for f in files
        if f not in labels and ".labels." not in f.name.lower() and f.stem.lower() not in _NOT_RECORDINGS
    ]
    yield from _joined([Entry(top, file.relative_to(top).as_posix(), cells) for file in files])
    for folder in filter(Path.is_dir, inside):
        yield from _within(folder, top, suffixes, seen)


def _joined(entries: list[Entry]) -> list[Entry]:
    """With both earbuds' files, or each sensor's, as one entry."""
    single = {entry.paths[0]: entry for entry in entries if len(entry.paths) == 1}
    pairs, refused = pair_earbuds(list(single))
    groups = {group[0]: group[1:] for group in [*pairs, *sensor_file_groups(single)]}
    followers = {path for rest in groups.values() for path in rest}
    return [
        replace(
            entry,
            more=tuple(single[path].file for path in groups.get(entry.paths[0], ())),
            fault=refused.get(entry.paths[0], ""),
        )
        for entry in entries
        if entry.paths[0] not in followers
    ]
