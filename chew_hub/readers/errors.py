"""Errors that name the file they came from."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Refuses an empty file, and puts `path` in front of any ValueError raised while it is read."""
    try:
        if path.stat().st_size == 0:
            raise ValueError("is empty")
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
