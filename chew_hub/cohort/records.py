"""What a results folder remembers of each recording, in a hidden file of that recording's own folder."""

import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from chew_hub.readers.studies.entry import Entry
from chew_hub.result import Result
from chew_hub.writing import RECORD, REMOVED, write_text


def saved_path(path: Path, out: Path) -> str:
    """From `out`, so that it holds when both are moved together."""
    path = path.resolve()
    return Path(os.path.relpath(path, out) if path.anchor == out.anchor else path).as_posix()


def saved_entry(entry: Entry, out: Path) -> dict[str, Any]:
    """As plain values, and without a transcript."""
    cells = {name: value for name, value in entry.cells.items() if name != "text"}
    if "sync" in cells:
        cells["sync"] = [saved_path(path, out) for path in entry.sync_paths]
    plain = {name: getattr(entry, name) for name in ("file", "line", "more", "is_loose", "person")}
    return plain | {"folder": saved_path(entry.folder, out), "shown_in": str(entry.shown_in), "cells": cells}


def loaded_entry(saved: dict[str, Any], out: Path) -> Entry:
    """What `saved_entry` was given."""
    cells = saved["cells"]
    cells = cells | {"sync": [out / path for path in cells["sync"]]} if "sync" in cells else cells
    paths: dict[str, Any] = {"folder": (out / saved["folder"]).resolve(), "shown_in": Path(saved["shown_in"])}
    return replace(Entry(**saved | paths), cells=cells, more=tuple(saved["more"]))


@dataclass(frozen=True)
class Record:
    """The tables are made from these alone.

    Args:
        takes: Its person's calibration takes.
        content: The hash of its bytes.
        keys: Hashes of what its `analysis` and its `outputs` rest on.
        method: A hash of the code, the uncalibrated checkpoint and the options that its figures rest on.
        basis: What its track was made from, for when the track's own first label has been deleted.
        track: The hash of that track, as it was last seen.
        calibration: The folder of its calibrated checkpoint, among the results folder's calibrations.
        result: Without its parts and its text. None where the folder only keeps something of the user's.
        run: As in result.json.
    """

    folder: Path
    entry: Entry
    takes: tuple[Entry, ...] = ()
    number: int = 0
    content: str = ""
    keys: dict[str, str] = field(default_factory=dict)
    method: str = ""
    basis: str = ""
    track: str = ""
    calibration: str = ""
    has_transcript: bool = False
    result: Result | None = None
    run: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: Path, out: Path) -> "Record | None":
        """None for a copy that a user has made of the folder."""
        try:
            saved = json.loads((folder / RECORD).read_bytes())
            if (own := folder.with_name(saved["folder"])).exists() and not own.samefile(folder):
                return None
            takes = tuple(loaded_entry(take, out) for take in saved["takes"])
            return cls(
                **saved | {"folder": folder, "entry": loaded_entry(saved["entry"], out), "takes": takes}
            )
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{folder / RECORD} is damaged; move its folder out of {out}") from error

    def save(self, out: Path) -> "Record":
        entries = {"entry": saved_entry(self.entry, out), "takes": [saved_entry(t, out) for t in self.takes]}
        write_text(self.folder / RECORD, json.dumps(vars(self) | entries | {"folder": self.folder.name}))
        return self

    def emptied(self) -> "Record":
        """Of a folder that holds no outputs to trust."""
        return replace(self, keys={}, result=None, run={}, calibration="", has_transcript=False)


def records_in(out: Path) -> list[Record]:
    """Those of a results folder, if it is one, in the tables' order."""
    files = sorted([*out.glob(f"*/{RECORD}"), *out.glob(f"{REMOVED}/*/{RECORD}")])
    return sorted(
        filter(None, (Record.load(file.parent, out) for file in files)), key=lambda record: record.number
    )
