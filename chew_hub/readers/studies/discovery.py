"""Finding the recordings among files and folders, whose they are, and what every other file is."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from chew_hub.readers import registry
from chew_hub.readers.devices.cuisinesense import CuisineSenseReader
from chew_hub.readers.formats.sound import SoundReader
from chew_hub.readers.labels.files import label_file_beside
from chew_hub.readers.studies.entry import METADATA_NAMES, Entry, metadata_in
from chew_hub.readers.studies.metadata import read_cohort
from chew_hub.sensors.layout import Layout
from chew_hub.writing import own_outputs

_DOCUMENTS = ("readme", "license", "licence", "notes", "credits", "metadata")
NO_RECORDING = "holds no recording that this task reads"
_HIDDEN = (".", "__MACOSX", "~$")


def find_recordings(paths: Sequence[Path], layout: Layout | None) -> list[Entry]:
    """Each recording once, in order: of a kind that suits `layout`, if given. A bad one has a `fault`."""
    paths = list({path.resolve(): path for path in paths}.values())
    is_list = {path: path.is_dir() or path.name.lower() in METADATA_NAMES for path in paths}
    loose = _joined([_loose(path) for path in paths if not is_list[path]])
    entries = []
    for path in paths:
        if is_list[path]:
            found = [
                replace(e, shown_in=e.folder) if len(paths) > 1 else e
                for e in _within(path, path, layout, set())
            ]
            entries += found or [_loose(path, NO_RECORDING)]
        else:
            entries += [entry for entry in loose if entry.paths[0] == path]
    return each_once(replace(entry, layout=layout) for entry in entries)


def each_once(entries: Iterable[Entry]) -> list[Entry]:
    """Of two with the same files, the later stands in the earlier's place."""
    return list({tuple(path.resolve() for path in entry.paths): entry for entry in entries}.values())


def find_within(root: Path, paths: Sequence[Path], layout: Layout | None) -> list[Entry]:
    """Those of the recordings of the folder `root` that `paths` are or hold, and their people's takes."""
    wanted = {path.resolve() for path in paths}
    tops = (
        [root] if metadata_in(root) else {root / path.relative_to(root.resolve()).parts[0] for path in wanted}
    )
    # A file is found with the others in its folder, as it may be one of a pair.
    folders, seen = sorted({top if top.is_dir() else root for top in tops}), set[Path]()
    every = [replace(e, layout=layout) for folder in folders for e in _within(folder, root, layout, seen)]
    is_wanted = [is_under(entry, wanted) for entry in every]
    people = {(e.folder, e.cells.get("subject")) for e, own in zip(every, is_wanted, strict=True) if own}
    return [
        entry
        for entry, own in zip(every, is_wanted, strict=True)
        if own or (entry.is_calibration and (entry.folder, entry.cells["subject"]) in people)
    ]


def is_under(entry: Entry, resolved: Collection[Path]) -> bool:
    """Whether any of its files, or the folder that it was found in, is or lies in one of `resolved`."""
    own = (path.resolve() for path in (*entry.paths, *[entry.folder] * (not entry.is_loose)))
    return any(place in resolved for path in own for place in (path, *path.parents))


def _loose(path: Path, fault: str = "") -> Entry:
    return Entry(Path(), str(path), fault=fault, is_loose=True)


def other_files(paths: Sequence[Path], entries: Sequence[Entry], layout: Layout) -> dict[Path, str]:
    """Each file under the folders among `paths` that is part of no entry -> why it is not a recording."""
    seen = {
        part.resolve()
        for entry in entries
        for path in (*entry.paths, *entry.sync_paths)
        for part in _parts(path, entry)
    }
    labels = {
        own.resolve(): entry.name for entry in entries if entry.paths[0].name and (own := entry.label_file)
    }
    listing = {entry.folder.resolve() for entry in entries if entry.line}

    def walk(path: Path, listed: Path | None) -> Iterator[tuple[Path, str]]:
        if path.resolve() in seen:
            return
        seen.add(path.resolve())
        if path.name.startswith(_HIDDEN) and path not in paths:
            yield path, "is hidden"
        elif path.is_dir():
            listed = metadata_in(path) if path.resolve() in listing else listed
            for child in _users_own(path):
                yield from walk(child, listed)
        elif path.resolve() in labels:
            yield path, f"holds the labels of {labels[path.resolve()]}"
        elif listed:
            yield path, "lists the recordings" if path == listed else f"is not listed in {listed.name}"
        else:
            yield (
                path,
                _why_no_recording(path, layout)
                or "is an unused part of an export, or beside a list that failed",
            )

    return dict(found for path in paths if path.is_dir() for found in walk(path, None))


def _parts(path: Path, entry: Entry) -> Sequence[Path]:
    if not path.is_dir():
        return [path]
    return reader.parts(path) if (reader := registry.reader_of(path)) else [] if entry.fault else [path]


def _users_own(folder: Path) -> list[Path]:
    return sorted({*folder.iterdir()} - own_outputs(folder))


def _why_no_recording(file: Path, layout: Layout | None) -> str:
    if file.stem.lower() in _DOCUMENTS or re.search(r"\.labels\.|\.selections\.txt$", file.name.lower()):
        return "is a document or labels, by its name"
    if not (reader := registry.reader_of(file)):
        return "is of no known type"
    return "" if not layout or reader.suits(layout) else "is of a kind that this task does not read"


def _within(path: Path, top: Path, layout: Layout | None, seen: set[Path]) -> Iterator[Entry]:
    if path.resolve() in seen:
        return
    seen.add(path.resolve())
    reader = registry.reader_of(path) if path.is_dir() else None
    if listed := (metadata_in(path) if path.is_dir() else path):
        try:
            yield from _as_listed(read_cohort(listed))
            return
        except (ValueError, OSError) as error:
            # A logger's own metadata.csv describes the phone, and lists no files.
            is_loggers = path.is_dir() and (
                reader or _groups(list(path.iterdir())) or _is_about_a_phone(listed)
            )
            if not (is_loggers and "no column named" in str(error)):
                yield _loose(listed, str(error))
                return
    inside = [child for child in _users_own(path) if not child.name.startswith(_HIDDEN)]
    files = [f for f in inside if not f.is_dir() and not _why_no_recording(f, layout)]
    relative = path.relative_to(top)
    cells = {"subject": relative.parts[0]} if relative.parts else {}
    if reader:
        # The folder's own name is then the recording's, and a person's only if it has another above it.
        cells = cells if len(relative.parts) > 1 else {}
        # Of an export that is for another task, its sound may still be for this one.
        files = list(filter(SoundReader().matches, files))
        if not (files and layout and not reader.suits(layout)):
            person = {"subject": path.name} if isinstance(reader, CuisineSenseReader) else cells
            yield Entry(top, relative.as_posix(), person) if relative.parts else _loose(top)
            files, parts = [], {*reader.parts(path), path / "meta"}
            inside = [child for child in inside if child not in parts]
    labels = {label_file_beside(file) for file in files}
    yield from _joined([Entry(top, f.relative_to(top).as_posix(), cells) for f in files if f not in labels])
    for folder in filter(Path.is_dir, inside):
        yield from _within(folder, top, layout, seen)


def _is_about_a_phone(listed: Path) -> bool:
    with listed.open("rb") as file:
        return b"device name" in file.readline(1000)


def _as_listed(entries: list[Entry]) -> list[Entry]:
    by_person = defaultdict(list)
    for entry in entries:
        by_person[entry.cells.get("subject"), entry.cells.get("label"), entry.is_calibration].append(entry)
    return sorted(
        (entry for own in by_person.values() for entry in _joined(own)), key=lambda entry: entry.line
    )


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
