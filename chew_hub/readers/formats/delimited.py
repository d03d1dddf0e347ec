"""Delimited text as people save it: any separator, decimal commas, titles and empty rows."""

from __future__ import annotations

import csv
import re
from collections import Counter
from itertools import chain, islice, repeat
from pathlib import Path

from chew_hub.readers import lazy_pandas as pd
from chew_hub.readers.formats.numbers import decimal_mark

_SEPARATORS = ("\t", ";", ",", "|", " ")
_LINES_SAMPLED = 600
_VALUE = re.compile(r"[-+(\N{MINUS SIGN}]?[.,]?\d[-+\d\s.,:/eETZ)]*([AP]M)?|nan", re.IGNORECASE)
_TOTAL = r"(grand )?(totals?|sum|mean|average|count):?"
_UNIT = re.compile(r"[(\[].*[)\]]|-|[munµ]?s|m?g|\S+/s\S*|[mck]m|k?Pa|°C|%|k?Hz")


def _cells(line: str, separator: str) -> list[str]:
    cells = line.split() if separator == " " else next(csv.reader([line], delimiter=separator), [])
    return [cell.strip() for cell in cells]


def _find_separator(lines: list[str]) -> str:
    """The first separator that splits most lines. Commas come late, as they may be decimal marks."""
    for separator in _SEPARATORS:
        if 2 * sum(len(_cells(line, separator)) > 1 for line in lines) > len(lines):
            return separator
    return ","


def read_delimited(path: Path, *header_words: str, needs_header: bool = True) -> pd.DataFrame:
    """A table indexed by line number. Columns are numbered where the file has no header.

    With `header_words`, the header is the first row with a cell that fits one of these patterns, and every
    cell stays text. Unless it `needs_header`, the table may instead begin with a row that has two numbers.
    Otherwise it is the row of words above the first row of numbers.
    """
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = [line.rstrip("\r\n")[: csv.field_size_limit()] for line in islice(file, _LINES_SAMPLED)]
    filled = [line for line in lines if line.strip(" \t,;|")]
    if not filled:
        raise ValueError("is empty")
    if "\0" in filled[0]:
        raise ValueError("is not UTF-8 text; save it as CSV UTF-8")
    titled = [
        line for line in filled if any(re.search(word, line.lower()) for word in header_words if needs_header)
    ]
    separator = _find_separator(titled[-1:] if len(titled) == 1 else filled[len(filled) // 2 :])
    rows = {number: cells for number, line in enumerate(lines) if any(cells := _cells(line, separator))}
    header, first = _named_header(rows, header_words, needs_header) if header_words else _find_header(rows)
    body = [cells for number, cells in rows.items() if number >= first]
    width = max(len(cells) for cells in [header, *body])
    decimal = decimal_mark(chain.from_iterable(body), separator)
    table = pd.read_csv(
        path,
        sep=r"\s+" if separator == " " else separator,
        names=range(width),
        index_col=False,
        skiprows=first,
        skip_blank_lines=False,
        skipinitialspace=True,
        decimal=decimal,
        dtype=str if header_words else None,
        keep_default_na=not header_words,
        na_values=[""],
        low_memory=False,
        encoding="utf-8-sig",
        encoding_errors="strict" if header_words else "replace",
    )
    table.index += first + 1
    if not header_words and truncation_notes(path):
        table = table[:-1]
    names = dict(enumerate(header))
    unused = [column for column in table if not names.get(column) and table[column].isna().all()]
    table = table.drop(columns=unused).dropna(how="all").rename(columns=names)
    if repeated := [name for name, count in Counter(table.columns).items() if count > 1]:
        raise ValueError(f"has two columns named {repeated[0]!r}")
    if len(table) and re.fullmatch(_TOTAL, str(table.iloc[-1].dropna().iloc[0]).strip().lower()):
        table = table[:-1]
    if header_words and len(table) and all(_UNIT.fullmatch(cell.strip()) for cell in table.iloc[0].dropna()):
        table = table[1:]
    if table.empty and needs_header:
        raise ValueError("has no rows")
    table.attrs["decimal"] = decimal
    return table


def truncation_notes(path: Path) -> tuple[str, ...]:
    """A logger that is cut off leaves a last line with no end, and fewer cells than the line before."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 2**14))
        *lines, last = file.read().decode(errors="replace").replace("\r", "").split("\n")
    separator = _find_separator(lines[-1:])
    is_cut = lines and last.strip() and len(_cells(last, separator)) < len(_cells(lines[-1], separator))
    return (f"{path.name} is truncated; its last, partial row was left out",) if is_cut else ()


def _named_header(
    rows: dict[int, list[str]], words: tuple[str, ...], is_needed: bool
) -> tuple[list[str], int]:
    """The header's cells, and the number of the first line after it."""
    for number, cells in rows.items():
        lowered = [cell.lower() for cell in cells]
        if (
            not is_needed
            and sum(bool(_VALUE.fullmatch(cell)) for cell in cells) > 1
            and len(list(filter(None, cells))) > 2
        ):
            return [], number
        if any(re.fullmatch(word, cell.replace(" ", "_")) for word in words for cell in lowered):
            return lowered, number + 1
    raise ValueError(
        f"has no column named {words[0]!r}" if is_needed else "has no rows of start, end and label"
    )


def _find_header(rows: dict[int, list[str]]) -> tuple[list[str], int]:
    """The same, where the header is whatever row of words lies above the numbers."""
    width = Counter(sum(map(bool, cells)) for cells in reversed(rows.values())).most_common(1)[0][0]
    header: list[str] = []
    damaged = None  # A row of data with a bad cell must be reported, not skipped as a title.
    for number, cells in rows.items():
        filled = list(filter(None, cells))
        values = sum(bool(_VALUE.fullmatch(cell)) for cell in filled)
        if (2 * values >= width and _VALUE.fullmatch(filled[0])) or values == width - 1 > 1:
            return header, number if damaged is None else damaged
        if values:
            damaged = number if damaged is None and len(cells) >= width else damaged
        elif header and all(map(_UNIT.fullmatch, filled)):
            units = (cell.strip("([-])") for cell in chain(cells, repeat("")))
            header = [f"{name} ({unit})" if unit else name for name, unit in zip(header, units, strict=False)]
        elif len(filled) >= width - 1:
            header, damaged = cells, None
    raise ValueError("has no rows of numbers")
