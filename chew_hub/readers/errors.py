"""Errors that name the file they came from, and the limits on a file's size."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MAX_LIST_BYTES = 64 * 10**6
# Tables are held in memory, and so is an index of an .oe file. Other files are limited by their duration.
_MAX_BYTES = {".oe": 16 * 10**9} | dict.fromkeys((".csv", ".tsv", ".txt"), 4 * 10**9)


def refuse_oversized(path: Path, limit: int | None = None) -> None:
    """Raises ValueError for a file of over `limit` bytes, by default its type's limit."""
    limit = limit or _MAX_BYTES.get(path.suffix.lower())
    if limit and path.stat().st_size > limit:
        raise ValueError(f"is larger than the limit of {limit // 10**6:,} MB; split it")
    if path.exists() and not path.is_file():
        raise ValueError("is not an ordinary file")


@contextmanager
def naming(path: Path, limit: int | None = None) -> Iterator[None]:
    """Refuses an empty or oversized file, and puts `path` in front of any error in reading it."""
    try:
        refuse_oversized(path, limit)
        if path.stat().st_size == 0:
            raise ValueError("is empty")
        yield
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from error
