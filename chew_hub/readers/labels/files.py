"""Label files: rows of start, end and label, as Audacity, ELAN or a spreadsheet writes them."""

from __future__ import annotations

import re
from pathlib import Path
from xml.etree import ElementTree

from chew_hub.readers import lazy_pandas as pd
from chew_hub.readers.errors import MAX_LIST_BYTES, naming
from chew_hub.readers.formats.delimited import read_delimited
from chew_hub.readers.formats.numbers import numbers
from chew_hub.recording import Interval

_ENDINGS = (".labels.csv", ".labels.txt", ".labels.tsv", ".eaf", ".txt", ".csv", ".tsv")
_COLUMN_NAMES = {
    "start": r"(start|begin|onset|from)([\W_].*|time)?",
    "end": r"(end|stop|offset|to)([\W_].*|time)?",
    "label": r"(labels?|annotation|event|activity|class|value|default)([\W_].*)?",
}
_NOT_LABELS = r"(duration|tier|participant|file)([\W_].*)?"


def label_file_beside(recording: Path) -> Path | None:
    """The label file that has a recording's name, if there is one."""
    for ending in _ENDINGS:
        for file in (recording.with_name(recording.stem + spelt) for spelt in (ending, ending.upper())):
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


def read_labels(path: Path) -> tuple[Interval, ...]:
    """Times are seconds. Labels are lower-cased. One that starts with "# " is a comment."""
    if not path.stat().st_size:
        return ()
    with naming(path, MAX_LIST_BYTES):
        table = _read_elan(path) if path.suffix.lower() == ".eaf" else _read_rows(path)
        starts, ends = table["start"], table["end"]
        if (bad := ~((starts >= 0) & (ends >= starts) & (ends < float("inf"))) | table["label"].isna()).any():
            raise ValueError(f"line {bad.idxmax()}: needs a start, an end that is not before it, and a label")
        labels = table["label"].astype(str).str.split().str.join(" ").str.lower()
        intervals = map(Interval, starts.astype(float), ends.astype(float), labels)
        return tuple(interval for interval in intervals if not interval.label.startswith("# "))


def _read_rows(path: Path) -> pd.DataFrame:
    table = read_delimited(path, _COLUMN_NAMES["start"], needs_header=False).rename(
        columns=lambda name: str(name).lower()
    )
    table = table[table.iloc[:, 0] != "\\"]  # Audacity's frequency ranges.
    found = {
        role: next((n for n in table if re.fullmatch(pattern, n)), None)
        for role, pattern in _COLUMN_NAMES.items()
    }
    if found["start"] and found["end"] and not found["label"]:  # ELAN names that column after the tier.
        times = "|".join([_COLUMN_NAMES["start"], _COLUMN_NAMES["end"], _NOT_LABELS])
        rest = [name for name in table if not re.fullmatch(times, name)]
        found["label"] = rest[0] if len(rest) == 1 else None
    if not all(found.values()):
        names = list(table.columns)
        if (
            len(names) > 3
            and all(map(str.isdigit, names))
            and table[names[0]].astype(str).str.match(r"[^\d.]").all()
        ):
            # ELAN's tab-delimited export: the tier, each time in one to three forms, and the label.
            timed = [n for n in names[1:-1] if table[n].astype(str).str.match(r"\d[\d:.,]*$").all()]
            forms = sum(":" in str(table[n].iloc[0]) for n in timed)
            names = (
                [timed[0], timed[len(timed) // forms if forms else 1], names[-1]] if len(timed) > 1 else names
            )
        if len(names) != len(found):
            raise ValueError("needs three columns: start, end and label")
        found = dict(zip(found, names, strict=True))
    return pd.DataFrame(
        {
            "start": _seconds(table[found["start"]]),
            "end": _seconds(table[found["end"]]),
            "label": table[found["label"]],
        }
    )


def _seconds(column: pd.Series) -> pd.Series:
    text = column.astype("string").str.strip().str.replace(",", ".")
    if text.str.contains(":").any():
        return pd.to_timedelta(
            text.where(text.str.count(":") == 2, "0:" + text), errors="coerce"
        ).dt.total_seconds()
    is_in_ms = re.search(r"(?<!ss)[\W_](ms|msec|milliseconds)\W*$", str(column.name))
    return numbers(column) / (1000 if is_in_ms else 1)


def _read_elan(path: Path) -> pd.DataFrame:
    """The annotations of every tier that have times of their own."""
    try:
        document = ElementTree.parse(path)
    except ElementTree.ParseError as error:
        raise ValueError(f"is not an ELAN file: {error}") from error
    slots = {
        slot.get("TIME_SLOT_ID"): float(slot.get("TIME_VALUE", "nan")) / 1000
        for slot in document.iter("TIME_SLOT")
    }
    rows = [
        (slots.get(marked.get("TIME_SLOT_REF1")), slots.get(marked.get("TIME_SLOT_REF2")), label)
        for marked in document.iter("ALIGNABLE_ANNOTATION")
        if (label := marked.findtext("ANNOTATION_VALUE", "").strip())
    ]
    return pd.DataFrame(rows, columns=list(_COLUMN_NAMES)).dropna().sort_values("start")
