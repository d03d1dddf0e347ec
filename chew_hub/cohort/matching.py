"""Which of a results folder's records each recording has, though it may have been moved or changed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from chew_hub.cohort.records import Record
from chew_hub.readers.studies.entry import Entry

# From an entry and its content, the keys by which it may be known.
Keys = Callable[[Entry, str], Iterable[Hashable]]


def is_gone(entry: Entry) -> bool:
    """Whether any of its files is no longer where it was."""
    return not all(path.exists() for path in entry.paths)


def _places(entry: Entry, content: str = "") -> list[Path]:
    return [path.resolve() for path in entry.paths]


def match(
    entries: Sequence[Entry], contents: Sequence[str], records: Sequence[Record]
) -> tuple[list[Record | None], list[Record]]:
    """Each entry's record, if it has one; and the other records, which follow a folder that has moved."""
    found: list[Record | None] = [None] * len(entries)
    free = {record.folder: record for record in records}

    def pair(keys: Keys, among: Callable[[Record], bool] = lambda record: True) -> None:
        known = defaultdict(list)
        for record in filter(among, free.values() if None in found else ()):
            for key in keys(record.entry, record.content):
                known[key].append(record.folder)
        for index, (entry, content) in enumerate(zip(entries, contents, strict=True)):
            if known and not found[index]:
                folders = (folder for key in keys(entry, content) for folder in known.get(key, ()))
                found[index] = next((free.pop(folder) for folder in folders if folder in free), None)

    def same_bytes(*facts: Callable[[Entry], Hashable]) -> Keys:
        return lambda entry, content: [(content, *(fact(entry) for fact in facts))] * bool(content)

    def has_left(record: Record) -> bool:
        return is_gone(record.entry) or now_at.get(_places(record.entry)[0], record.content) != record.content

    now_at = {_places(entry)[0]: content for entry, content in zip(entries, contents, strict=True)}
    pair(same_bytes(lambda entry: _places(entry)[0]))
    # A copy of a cohort must not count twice. One file without a person is too little to show a copy.
    here = {*contents}
    shared = Counter(
        folder for folder, _ in {(r.entry.folder, r.content) for r in records if r.content in here}
    )
    pair(
        same_bytes(lambda entry: entry.file),
        lambda r: "subject" in r.entry.cells or shared[r.entry.folder] > 1,
    )
    pair(same_bytes(lambda entry: Path(entry.file).parts[-2:]), has_left)
    pair(same_bytes(lambda entry: Path(entry.file).name), has_left)
    pair(same_bytes(), has_left)
    moves = {
        record.entry.folder: entry.folder
        for entry, record in zip(entries, found, strict=True)
        if record and record.entry.file == entry.file and not (entry.is_loose or record.entry.folder.exists())
    }
    for folder, record in free.items():
        if moved := moves.get(record.entry.folder):
            free[folder] = replace(record, entry=replace(record.entry, folder=moved.resolve()))
    pair(_places)
    # A folder from 0.3.0 or before knows only names. Those that were in its tables come first.
    pair(lambda entry, _: [Path(entry.name).parts[-2:]], lambda record: not record.content)
    pair(
        lambda entry, _: [(Path(entry.name).name, entry.person or entry.cells.get("subject", ""))],
        lambda record: not record.content,
    )
    return found, list(free.values())
