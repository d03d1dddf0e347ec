"""Label files: finding them, and reading each kind as intervals."""

from __future__ import annotations

import re
import unicodedata
from pathlib import Path

from chew_hub.marks import WORD_MARK
from chew_hub.readers import lazy_pandas as pd
from chew_hub.readers.errors import MAX_LIST_BYTES, library_errors, naming
from chew_hub.readers.labels.elan import read_elan
from chew_hub.readers.labels.rows import COLUMNS, read_rows
from chew_hub.recording import Interval
from chew_hub.result import BITE, CHEW, SWALLOW

_ENDINGS = [".labels.csv", ".labels.txt", ".labels.tsv", ".labels.xlsx", ".eaf", ".TextGrid", ".textgrid"]
_ENDINGS += [".Table.1.selections.txt", ".txt", ".csv", ".tsv"]
# A lone # is the speech paper's sign for a chew.
_WORD, _COMMENT = re.compile(r"word ?: ?(.*)", re.IGNORECASE), re.compile(r"#\D")


def label_file_beside(recording: Path) -> Path | None:
    """The label file that has a recording's name, if there is one."""
    stem = re.sub(r"\.(csv|tsv|txt)$", "", recording.stem, flags=re.IGNORECASE)
    for ending in _ENDINGS:
        for file in (recording.with_name(stem + spelt) for spelt in (ending, ending.upper())):
            is_another = file.is_file() and not (recording.exists() and file.samefile(recording))
            if is_another and (ending not in (".csv", ".tsv") or _ends_in_words(file)):
                return file
    return None


def _ends_in_words(table: Path) -> bool:
    """A table with just the recording's name may be another sensor's, whose rows hold only numbers."""
    with table.open("rb") as file:
        file.seek(max(0, table.stat().st_size - 2**12))
        last = file.read().strip(b"\r\n\t ,;").rpartition(b"\n")[2]
    return bool(re.search(rb"[A-Za-z\x80-\xff]{3}", re.sub(rb"(?i)nan|inf", b"", last)))


def read_labels(path: Path, media: str = "", duration_s: float = 0.0) -> tuple[Interval, ...]:
    """Times are seconds. Labels are lower-cased. One that starts with "# " is a comment.

    A transcript's words, which start with "word: ", keep their case.

    Args:
        path: From Audacity, ELAN, Praat, Raven, BORIS or a spreadsheet.
        media: The recording's file name, for a document that links several.
        duration_s: Its length, which tells whole seconds from milliseconds.
    """
    if not path.stat().st_size:
        return ()
    with naming(path, MAX_LIST_BYTES):
        if (kind := path.suffix.lower()) == ".eaf":
            table = read_elan(path, media)
        else:
            table = _read_praat(path) if kind == ".textgrid" else read_rows(path, duration_s)
        starts, ends, labels = (table[name] for name in COLUMNS)
        ends = ends.fillna(
            starts.where(labels.astype("string").str.strip().str.lower().isin([CHEW, SWALLOW, BITE]))
        )
        if (bad := ~((starts >= 0) & (ends >= starts) & (ends < float("inf"))) | labels.isna()).any():
            raise ValueError(f"line {bad.idxmax()}: needs a start, an end that is not before it, and a label")
        labels = [" ".join(unicodedata.normalize("NFC", str(label)).split()) for label in labels]
        labels = [WORD_MARK + word[1] if (word := _WORD.match(label)) else label.lower() for label in labels]
        intervals = dict.fromkeys(map(Interval, starts.astype(float), ends.astype(float), labels))
        return tuple(interval for interval in intervals if not _COMMENT.match(interval.label))


def _read_praat(path: Path) -> pd.DataFrame:
    """The intervals and points of every tier that have a text."""
    from praatio import textgrid
    from praatio.utilities.errors import PraatioException

    with library_errors("is not a Praat TextGrid", PraatioException, ValueError, LookupError):
        grid = textgrid.openTextgrid(str(path), False, "silence", "rename")
    rows = [(entry[0], entry[-2], entry.label) for tier in grid.tiers for entry in tier.entries]
    return pd.DataFrame(sorted(row for row in rows if row[2].strip()), columns=COLUMNS)
