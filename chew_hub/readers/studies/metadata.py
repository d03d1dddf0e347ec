"""A study's metadata.csv: which files it has, whose they are, and how to read them."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from chew_hub.readers import lazy_pandas as pd
from chew_hub.readers.errors import MAX_LIST_BYTES, naming
from chew_hub.readers.formats.delimited import read_delimited
from chew_hub.readers.formats.numbers import numbers, refuse_unclear
from chew_hub.readers.studies.entry import (
    NO,
    YES,
    Entry,
)

_FILE_COLUMNS = ("file", "file_name", "filename", "path")
# What the Hub's audio folders and Common Voice call these columns, and other usual words.
_SYNONYMS = dict.fromkeys(_FILE_COLUMNS, "file")
_SYNONYMS |= dict.fromkeys(
    ("speaker", "speaker_id", "client_id", "participant", "person", "subject_id"), "subject"
)
_SYNONYMS |= dict.fromkeys(("transcription", "transcript", "sentence"), "text")


def column_name(heading: object) -> str:
    """What an entry's cells call a column."""
    return re.sub(r"[\s-]+", "_", str(heading).lower())


def read_metadata(path: Path, required: tuple[str, ...] = ("subject",)) -> list[Entry]:
    """An entry for each row, which must fill `file` and the `required` columns."""
    with naming(path, MAX_LIST_BYTES):
        table = read_delimited(path, *_FILE_COLUMNS)
        names = [*map(column_name, table.columns)]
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
                cells["inner_first"] = cells["inner_first"].lower() in YES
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
            if (mark := entry.cells.get("calibration", "")).lower() not in (*YES, *NO):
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
