"""Telling whether earlier work is of the same input."""

import hashlib
import json
import re
from importlib.metadata import version
from typing import Any

from chew_hub.readers.errors import refuse_oversized
from chew_hub.readers.studies.metadata import Entry

VERSION = version("chew-hub")


def digest_of(*values: Any) -> str:
    """A hash of plain values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()


def folder_name(name: str, *identity: Any) -> str:
    """A folder name that no other input has, even across runs."""
    return f"{re.sub(r'[^0-9A-Za-z_ -]+', '_', name)[:60].strip() or '_'}-{digest_of(*identity)[:8]}"


def content_of(entry: Entry) -> list[Any]:
    """What a recording's result depends on: its cells, and the bytes of its files."""
    named = entry.paths + entry.sync_paths
    files = [
        file
        for path in named
        for file in (sorted(path.rglob("*")) if path.is_dir() else [path])
        if not file.is_dir()
    ]
    hashes = []
    for file in files:
        refuse_oversized(file)
        with file.open("rb") as opened:
            hashes.append((file.name, hashlib.file_digest(opened, "sha256").hexdigest()))
    return [dict(entry.cells), hashes]
