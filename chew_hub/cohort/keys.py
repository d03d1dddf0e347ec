"""What a recording's outputs rest on, and what their folder is called."""

import re
import unicodedata
from importlib.metadata import version
from itertools import count
from pathlib import Path

from chew_hub.digests import digest_of, file_digest
from chew_hub.readers.errors import refuse_oversized
from chew_hub.readers.studies.entry import Entry

VERSION = version("chew-hub")
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def content_of(entry: Entry) -> str:
    """A hash of the bytes of its files, whatever they are called. Empty if they cannot be read."""
    try:
        for file in (files := entry.files_read):
            refuse_oversized(file)
        return digest_of(*map(file_digest, files)) if files and not entry.fault else ""
    except (OSError, ValueError):  # Reading the recording will name the cause.
        return ""


def reading_of(entry: Entry) -> list[object]:
    """What else its samples rest on: its options, and its files' names, which may say which ear they are."""
    options = entry.reading_options | entry.call_options | {"sync": None}
    return [options, [file.name for file in entry.files_read]]


def safe_name(name: str) -> str:
    """As a folder's name on any system, in its own script."""
    kept = re.sub(r"[^\w ()-]+", "_", unicodedata.normalize("NFC", name))[:60].strip(" _-") or "_"
    return kept + "_" * bool(_WINDOWS_DEVICES.fullmatch(kept))


def folder_name(entry: Entry) -> str:
    """Its person, and then its path below theirs, such as P1_monday_lunch."""
    path = Path(entry.file)
    if entry.is_loose or path.is_absolute() or ".." in path.parts or not path.name:
        path = Path(entry.paths[0].resolve().name or "_")
    subject = entry.person.rpartition("/")[2].casefold()
    parts = [part for part in path.parent.parts if part.casefold() != subject]
    name = "_".join([*parts[-2:], path.stem])
    says_whose = entry.person and re.match(rf"{re.escape(entry.person)}(_|\W|$)", name, re.IGNORECASE)
    return safe_name(name if says_whose or not entry.person else f"{entry.person}_{name}")


def free_name(name: str, taken: set[str]) -> str:
    """`name`, or else `name (2)` and so on. It joins `taken`, which is in lower case as some disks are."""
    names = (name if number == 1 else f"{name} ({number})" for number in count(1))
    taken.add((free := next(own for own in names if own.casefold() not in taken)).casefold())
    return free
