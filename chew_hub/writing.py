"""Writing so that an interruption leaves the old file or the new one, and never half of either."""

import csv
import io
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

# What marks a recording's own folder among the results, and what did up to 0.3.0.
RECORD, EARLIER_FOLDER = ".record.json", re.compile(r".*-[0-9a-f]{8}")
CALIBRATIONS, REMOVED = "calibrations", "removed"
_MARKER, _LOCK = ".chew-hub-", ".lock"


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str, encoding: str = "utf-8", errors: str = "backslashreplace") -> None:
    """Writes the whole file or none of it, with its line ends as they are."""
    with atomically(path) as partial:
        partial.write_text(text, encoding, errors, newline="")


def refuse_to_overwrite(folder: Path) -> None:
    """Raises unless `folder` is absent or empty."""
    if folder.exists() and (not folder.is_dir() or any(p.suffix != ".partial" for p in folder.iterdir())):
        raise FileExistsError(f"{folder} already exists and is not empty; choose another folder")


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A folder to fill. If the block succeeds, its content appears in `folder`, over the same names."""
    folder = folder.resolve()
    # One that exists may be a mount, or the working folder, so it is filled and not replaced.
    partial = (folder if folder.exists() else folder.parent) / f".{uuid.uuid4().hex}.partial"
    partial.mkdir(parents=True)
    try:
        yield partial
        if folder.exists():
            for path in partial.iterdir():
                path.replace(folder / path.name)
        else:
            partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def new_folder(folder: Path) -> AbstractContextManager[Path]:
    """Like `staged`, for a folder that is absent or empty."""
    refuse_to_overwrite(folder)
    return staged(folder)


@contextmanager
def held(folder: Path, refusal: str) -> Iterator[None]:
    """Keeps other processes out of `folder`, or raises `refusal` if one is in it. An empty one is removed."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise ValueError(refusal) from None
    try:
        with lock:
            yield
    finally:
        if {path.name for path in folder.glob("*")} <= {_LOCK}:
            shutil.rmtree(folder, ignore_errors=True)


def write_csv(
    path: Path, rows: Sequence[Mapping[str, Any]], first: Sequence[str] = (), last: Sequence[str] = ()
) -> None:
    """With a column for every key. Text that a spreadsheet would run gets a ' in front."""

    def cell(value: Any) -> Any:
        return (
            f"'{value}"
            if isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r\n"))
            else value
        )

    names = list(dict.fromkeys([*first, *(name for row in rows for name in row if name not in last), *last]))
    writer = csv.writer(table := io.StringIO())
    writer.writerow(map(cell, names))
    writer.writerows([cell(row.get(name)) for name in names] for row in rows)
    # Excel needs the mark to read other letters than English ones, and some programs trip over it.
    write_text(path, text := table.getvalue(), "ascii" if text.isascii() else "utf-8-sig")


def claim_folder(folder: Path, command: str, owned: Sequence[str]) -> None:
    """Marks `folder` as one that `command` may write its `owned` names in again, unless they are a user's."""
    claimed = claimed_names(folder, command)
    if taken := [name for name in owned if name not in claimed and (folder / name).exists()]:
        raise FileExistsError(f"{folder / taken[0]} would be written over; choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    write_text(folder / f"{_MARKER}{command}", "\n".join(sorted({*claimed, *owned})))


def claimed_names(folder: Path, command: str = "*") -> set[str]:
    """The names in `folder` that a command has claimed as its own."""
    markers = folder.glob(_MARKER + command)
    return {name for marker in markers for name in marker.read_text("utf-8").splitlines()}


def own_outputs(folder: Path) -> set[Path]:
    """The files and folders, directly in `folder`, that a command wrote."""
    if not (claimed := claimed_names(folder)):
        return set()
    return {
        path
        for path in folder.iterdir()
        if path.name in (*claimed, _LOCK, CALIBRATIONS)
        or path.name.startswith(_MARKER)
        or (path / RECORD).exists()
        or (EARLIER_FOLDER.fullmatch(path.name) and (path / "report.html").exists())
    }


def one_line(error: Exception) -> str:
    """Readers raise ValueError for what they understand. Anything else is named, as it is a surprise."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    text = " ".join(str(error).split())
    return text if isinstance(error, ValueError | OSError) else f"{type(error).__name__}: {text}"
