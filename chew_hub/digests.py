"""Telling whether earlier work was done on the same input, by the same code."""

import hashlib
import json
import re
import sys
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parent
# The package's own __init__ is not followed, as it imports everything.
_IMPORT = re.compile(r"from (chew_hub\.[\w.]+) import (\([^)]*\)|.*)")


def digest_of(*values: Any) -> str:
    """A hash of plain values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """A hash of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest(*modules: str) -> str:
    """A hash of the source of some modules, and of all in this package that they import in turn."""
    waiting, digests = [file for name in modules for file in _files_of(name)], {}
    while waiting:
        if (path := waiting.pop()) not in digests:
            digests[path], imported = _source(path)
            waiting += imported
    return digest_of(sorted(digests.values()))


def _files_of(module: str, names: str = "") -> list[Path]:
    """Its own, and those of any of `names` that are modules within it. Another package's must be loaded."""
    package, *parts = module.split(".")
    if package == _PACKAGE.name:
        stem, inside = _PACKAGE.joinpath(*parts), ["__init__", *re.findall(r"\w+", names)]
        files = [stem / f"{name}.py" for name in inside] if stem.is_dir() else [stem.with_suffix(".py")]
    else:
        files = [Path(getattr(sys.modules.get(module), "__file__", None) or "")]
    return list(filter(Path.is_file, files))


@cache
def _source(path: Path) -> tuple[str, list[Path]]:
    source = path.read_text("utf-8", "replace")
    return digest_of(source), [file for found in _IMPORT.findall(source) for file in _files_of(*found)]
