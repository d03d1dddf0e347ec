"""Errors that name the file they came from, and the limits on a file's size."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MAX_LIST_BYTES = 64 * 10**6
MAX_WORKBOOK_BYTES = 500 * 10**6
MAX_TABLE_BYTES = 4 * 10**9
MAX_ARCHIVE_BYTES = 16 * 10**9
# A table's times are held in memory, and so is an index of an .oe file. Sound is limited by its duration.
MAX_BYTES = {".oe": 16 * 10**9, ".zip": MAX_ARCHIVE_BYTES, ".cwa": 10**9}
MAX_BYTES |= dict.fromkeys((".csv", ".tsv", ".txt", ".gz", ".bz2", ".xz", ".mat", ".npz"), MAX_TABLE_BYTES)
MAX_BYTES |= dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), MAX_WORKBOOK_BYTES)


def refuse_oversized(path: Path, limit: int | None = None) -> None:
    """Raises ValueError for a file of over `limit` bytes, by default its type's limit."""
    limit = limit or MAX_BYTES.get(path.suffix.lower())
    if limit and path.stat().st_size > limit:
        raise ValueError(f"is larger than the limit of {limit // 10**6:,} MB; split it")
    if path.exists() and not path.is_file():
        raise ValueError("is not an ordinary file")


def refuse_unpacked(size: int, limit: int) -> None:
    """The same for the `size` in bytes of what a file unpacks to."""
    if size > limit:
        raise ValueError(f"unpacked, is larger than the limit of {limit // 10**6:,} MB; split it")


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


@contextmanager
def library_errors(cause: str, *kinds: type[BaseException]) -> Iterator[None]:
    """Turns a library's own `kinds` of error for a bad file into a ValueError that starts with `cause`."""
    try:
        yield
    except kinds as error:
        raise ValueError(f"{cause}: {error}") from error
