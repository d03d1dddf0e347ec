"""A study's metadata.csv: which files it has, whose they are, and how to read them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from chew_hub.readers import lazy_pandas as pd
from chew_hub.readers.errors import MAX_LIST_BYTES, naming
from chew_hub.readers.formats.delimited import read_delimited
from chew_hub.readers.formats.numbers import numbers, refuse_unclear
from chew_hub.readers.formats.text import WORKBOOK_SUFFIXES
from chew_hub.readers.labels.files import label_file_beside, read_labels
from chew_hub.readers.reader import INPUT_OPTIONS
from chew_hub.readers.registry import read
from chew_hub.recording import Recording
from chew_hub.sensors.layout import Layout

METADATA = "metadata.csv"
# The first of these that a folder has lists its recordings.
METADATA_NAMES = (METADATA, "metadata.tsv", *(f"metadata{suffix}" for suffix in WORKBOOK_SUFFIXES))
_FILE_COLUMNS = ("file", "file_name", "filename", "path")
# What the Hub's audio folders and Common Voice call these columns, and other usual words.
_SYNONYMS = dict.fromkeys(_FILE_COLUMNS, "file")
_SYNONYMS |= dict.fromkeys(
    ("speaker", "speaker_id", "client_id", "participant", "person", "subject_id"), "subject"
)
_SYNONYMS |= dict.fromkeys(("transcription", "transcript", "sentence"), "text")
_YES, _NO = ("yes", "y", "true", "1", "1.0", "x", "calibration"), ("", "no", "n", "false", "0", "0.0")


@dataclass(frozen=True)
class Entry:
    """One recording: its file, relative to `folder`, and the other cells of its row that are not empty.

    `more` are further files of it that were found, and `fault` is why it cannot be read.
    """

    folder: Path
    file: str
    cells: Mapping[str, Any] = field(default_factory=dict)
    line: int = 0  # In metadata.csv.
    more: tuple[str, ...] = ()
    fault: str = ""
    shown_in: Path = Path()  # Put before its name, where that alone would not tell it apart.
    layout: Layout | None = None  # The streams that it was found for.

    @property
    def files(self) -> list[str]:
        return list(filter(None, (self.file, self.cells.get("second_file"), *self.more)))

    @property
    def name(self) -> str:
        return " + ".join((self.shown_in / name).as_posix() for name in self.files)

    @property
    def paths(self) -> list[Path]:
        return [self.folder / name for name in self.files]

    @property
    def sync_paths(self) -> list[Path]:
        sync = self.cells.get("sync", [])
        if not isinstance(sync, str):
            return sync
        names = [sync] if (self.folder / sync).exists() else re.split(r"\s*[,+]\s*", sync)
        return [self.folder / name for name in names]

    @property
    def label_file(self) -> Path | None:
        """The one that is named, or else one beside any of the files or named as they all begin."""
        if named := self.cells.get("label_file"):
            return self.folder / named
        first, stems = self.paths[0], [path.stem for path in self.paths]
        shared = os.path.commonprefix(stems).rstrip(" _-.")  # noqa: RUF071 - by characters is what is meant.
        return next(
            filter(None, map(label_file_beside, [*self.paths, first.with_stem(shared or first.stem)])), None
        )

    @property
    def is_calibration(self) -> bool:
        return self.cells.get("calibration", "").lower() in _YES

    @property
    def reading_options(self) -> dict[str, Any]:
        """Those of `read`."""
        given = {
            name: self.cells[name] for name in INPUT_OPTIONS if name in self.cells.keys() - self.call_options
        }
        return given | {
            "sync": (self.sync_paths[0] if len(self.sync_paths) == 1 else self.sync_paths) or None
        }

    def with_defaults(self, cells: Mapping[str, Any]) -> Entry:
        return replace(self, cells={**cells, **self.cells})

    @property
    def call_options(self) -> dict[str, Any]:
        """Those of a pipeline's call."""
        return {name: self.cells.get(name) for name in ("channels", "units")}

    def read(self) -> Recording:
        return read(*self.paths, **self.reading_options, layout=self.layout)

    def read_labelled(self) -> Recording:
        recording = self.read()
        if not self.label_file:
            return recording
        intervals = read_labels(self.label_file, self.paths[0].name, recording.duration_s)
        if (intervals and min(intervals).start >= recording.duration_s) or any(
            i.start > 2 * recording.duration_s + 60 for i in intervals
        ):
            raise ValueError(
                f"{self.label_file}: its times run past the recording's {recording.duration_s:.4g} s; "
                "they must be seconds from its start"
            )
        return replace(recording, intervals=intervals)

    @contextmanager
    def naming(self) -> Iterator[None]:
        """Puts the row's place in front of an error."""
        try:
            yield
        except (ValueError, FileNotFoundError) as error:
            kind = ValueError if isinstance(error, ValueError) else FileNotFoundError
            place = f"{metadata_in(self.folder)}, line {self.line}" if self.line else self.paths[0]
            raise kind(f"{place}: {error}") from error


def metadata_in(folder: Path) -> Path | None:
    """A folder's list of recordings, if it has one."""
    inside = {path.name.lower(): path for path in sorted(folder.iterdir())}
    return next((inside[name] for name in METADATA_NAMES if name in inside), None)


def read_metadata(path: Path, required: tuple[str, ...] = ("subject",)) -> list[Entry]:
    """An entry for each row, which must fill `file` and the `required` columns."""
    with naming(path, MAX_LIST_BYTES):
        table = read_delimited(path, *_FILE_COLUMNS)
        names = [re.sub(r"[\s-]+", "_", str(name)) for name in table.columns]
        for synonym, name in _SYNONYMS.items():
            if synonym in names and name not in names:
                names[names.index(synonym)] = name
        table.columns = names
        table = table.assign(**{name: table[name].str.strip() for name in table})
        numeric = table.columns.intersection(["sampling_rate", "offset_s"])
        for name in numeric:
            refuse_unclear(table[name], table.stack().dropna())
        table = table.assign(**{name: numbers(table[name]) for name in numeric})
        rows = {line: row.dropna().to_dict() for line, row in table.replace("", None).iterrows()}
        entries, seen = [], set[Path]()
        # "P01" and "p01" as two people would put one person in both training and test folds.
        spellings: dict[str, str] = {}
        for line, cells in rows.items():
            if not cells:
                continue
            if absent := {"file", *required} - cells.keys():
                raise ValueError(f"line {line} has no {min(absent)}")
            if "inner_first" in cells:
                cells["inner_first"] = cells["inner_first"].lower() in _YES
            for name in cells.keys() & {"file", "second_file", "sync", "label_file"}:
                cells[name] = _as_on_disk(path.parent, cells[name].replace("\\", "/"))
            for name in cells.keys() & {"label", "food", "condition"}:
                cells[name] = cells[name].lower()
            if "subject" in cells:
                cells["subject"] = spellings.setdefault(
                    " ".join(cells["subject"].casefold().split()), cells["subject"]
                )
            entry = Entry(path.parent, cells.pop("file"), cells, line)
            if seen & {file.resolve() for file in entry.paths}:
                raise ValueError(f"line {line} lists {entry.file} a second time")
            seen |= {file.resolve() for file in entry.paths}
            entries.append(entry)
    return entries


def read_cohort(path: Path) -> list[Entry]:
    """With the columns that only `analyze` reads, so a study for training may use their names as it likes."""
    entries = read_metadata(path, required=())
    with naming(path):
        for entry in entries:
            if (mark := entry.cells.get("calibration", "")).lower() not in (*_YES, *_NO):
                raise ValueError(f"line {entry.line}: calibration must be yes, no or empty, not {mark!r}")
            if entry.is_calibration and "subject" not in entry.cells:
                raise ValueError(f"line {entry.line} is a calibration take, but has no subject")
        dates = _dates(pd.Series({e.line: e.cells["date"] for e in entries if "date" in e.cells}, dtype=str))
    return [replace(e, cells={**e.cells, "date": dates[e.line]}) if e.line in dates else e for e in entries]


def _dates(cells: pd.Series) -> pd.Series:
    """As ISO dates. Where day and month could be either way round, another row must settle it."""
    # A spreadsheet cell that has lost its date format shows a count of days.
    cells = cells.map(
        lambda cell: str(date(1899, 12, 30) + timedelta(int(cell))) if re.fullmatch(r"\d{5}", cell) else cell
    )
    if cells.empty:
        return cells
    is_iso = cells.str.match(r"\d{4}")
    readings = []
    for day_first in (True, False):
        read_so = cells.map(
            lambda cell, first=day_first: pd.to_datetime(
                cell, dayfirst=first and not cell[:4].isdigit(), format="mixed", errors="coerce"
            )
        )
        if read_so.isna().any():
            line = read_so.isna().idxmax()
            raise ValueError(f"line {line}: {cells[line]!r} is not a date")
        readings.append(read_so.map(lambda moment: moment.date().isoformat()))
    numbers_in = cells[~is_iso].str.extract(r"^(\d\d?)\D(\d\d?)\D").astype(float)
    fits = [not (numbers_in[month] > 12).any() for month in (1, 0)]
    if all(fits) or not any(fits):
        unclear = readings[0] != readings[1]
        has_dots = cells[unclear].str.match(r"\d\d?\.").all()  # Those put the day first.
        if unclear.any() and not has_dots:
            line = unclear.idxmax()
            raise ValueError(
                f"line {line}: {cells[line]!r} could be either way round; write it as 2026-12-31"
            )
    return readings[0] if fits[0] else readings[1]


def _as_on_disk(folder: Path, name: str) -> str:
    """A list that was typed on Windows or macOS need not have its files' letter case."""
    if (folder / name).exists() or Path(name).is_absolute():
        return name
    found = folder
    for part in Path(name).parts:
        alike = [path for path in found.glob("*") if path.name.casefold() == part.casefold()]
        if len(alike) != 1:
            return name
        found = alike[0]
    return found.relative_to(folder).as_posix()
