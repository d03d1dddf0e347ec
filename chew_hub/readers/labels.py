"""Label files: rows of start, end and label, as Audacity or a spreadsheet writes them."""

from pathlib import Path

from chew_hub.readers.delimited import numbers, read_delimited
from chew_hub.readers.errors import naming
from chew_hub.recording import Interval

_COLUMNS = ["start", "end", "label"]


def read_labels(path: Path) -> tuple[Interval, ...]:
    """Times are seconds. Labels are lower-cased."""
    with naming(path):
        table = read_delimited(path).rename(columns=lambda name: str(name).lower().partition(" (")[0])
        if set(_COLUMNS) <= set(table):
            table = table[_COLUMNS]
        if len(table.columns) != len(_COLUMNS):
            raise ValueError("needs three columns: start, end and label")
        table.columns = _COLUMNS
        table = table[table["start"] != "\\"]  # Audacity's frequency ranges.
        starts, ends = numbers(table["start"]), numbers(table["end"])
        if (bad := ~((starts >= 0) & (ends >= starts)) | table["label"].isna()).any():
            raise ValueError(f"line {bad.idxmax()}: needs a start, an end that is not before it, and a label")
        labels = table["label"].astype(str).str.strip().str.lower()
        return tuple(map(Interval, starts.astype(float), ends.astype(float), labels))
