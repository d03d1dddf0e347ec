"""Delimited text as people save it: any separator, decimal commas, titles and empty rows."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from chew_hub.readers import lazy_pandas as pd
from chew_hub.readers.formats.numbers import decimal_mark
from chew_hub.readers.formats.text import WORKBOOK_SUFFIXES, Text, head_of, opened, sheets

_SEPARATORS = ("\t", ";", ",", "|", " ")
_LINES_SAMPLED = 600
VALUE = re.compile(
    r"[-+(\N{MINUS SIGN}]?[.,]?\d(\d?[- ][a-z]{3}[- ]\d)?[-+\d\s.,:/eTZ)_]*([AP]M|UTC|GMT)?|nan", re.I
)
_TOTAL = r"(grand )?(totals?|sum|mean|average|count):?"
_UNIT = re.compile(r"[(\[].*[)\]]|-|[munµ]?s|m?[gG]|m?dps|\S+/\(?s\S*|[mck]m|k?Pa|°C|%|k?Hz|[mµu]V|no_units")

Rows = dict[int, list[str]]
# The header's cells, and the index of the first line after it.
HeaderFinder = Callable[[Rows], tuple[Sequence[str], int]]


def cells_of(line: str, separator: str) -> list[str]:
    """A line's cells, without padding."""
    cells = line.split() if separator == " " else next(csv.reader([line], delimiter=separator), [])
    return [cell.strip() for cell in cells]


def _find_separator(lines: list[str]) -> str:
    """The first separator that splits most lines. Commas come late, as they may be decimal marks."""
    for separator in _SEPARATORS:
        if 2 * sum(len(cells_of(line, separator)) > 1 for line in lines) > len(lines):
            return separator
    return ","


@dataclass(frozen=True)
class Form:
    """How a file is laid out. Its data begin at byte `offset`, after `skipped` lines."""

    separator: str
    decimal: str
    header: Sequence[str]
    width: int
    skipped: int
    offset: int

    @classmethod
    def of(cls, head: bytes, find_header: HeaderFinder, header_pattern: str = "") -> Form:
        """From a file's first bytes. A line that alone has `header_pattern` in it gives the separator."""
        raw = head.splitlines(keepends=True)[:_LINES_SAMPLED]
        lines = [line.decode("utf-8-sig", "replace").rstrip("\r\n")[: csv.field_size_limit()] for line in raw]
        filled = [line for line in lines if line.strip(" \t,;|")]
        if not filled:
            raise ValueError("is empty")
        if "\0" in filled[0].rstrip("\0 "):  # Some loggers pad their titles with it.
            raise ValueError("is not UTF-8 text; save it as CSV UTF-8")
        titled = [line for line in filled if header_pattern and re.search(header_pattern, line.lower())]
        separator = _find_separator(titled if len(titled) == 1 else filled[len(filled) // 2 :])
        rows = {index: cells for index, line in enumerate(lines) if any(cells := cells_of(line, separator))}
        header, skipped = find_header(rows)
        body = [cells for index, cells in rows.items() if index >= skipped]
        decimal = decimal_mark(chain.from_iterable(body), separator)
        width = max(map(len, [header, *body]))
        return cls(separator, decimal, header, width, skipped, sum(map(len, raw[:skipped])))

    def parse(self, data: bytes, first_line: int, **options: Any) -> pd.DataFrame:
        """Whole lines as a table indexed by line number, with a row for each and numbered columns."""
        try:
            table = pd.read_csv(
                io.BytesIO(data),
                sep=r"\s+" if self.separator == " " else self.separator,
                names=range(self.width),
                index_col=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                decimal=self.decimal,
                low_memory=False,
                encoding="utf-8-sig",
                **options,
            )
        except pd.errors.ParserError as error:
            raise ValueError(
                re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + first_line - 1), str(error).strip())
            ) from error
        table.index += first_line
        return table

    def named(self, table: pd.DataFrame) -> pd.DataFrame:
        """With the header's names, and without a last row of totals. Other columns keep their numbers."""
        table = table.rename(columns={index: name for index, name in enumerate(self.header) if name})
        if repeated := [name for name, count in Counter(table.columns).items() if count > 1]:
            raise ValueError(f"has two columns named {repeated[0]!r}")
        last = table.iloc[-1].dropna().tolist() if len(table) else []
        if last and re.fullmatch(_TOTAL, str(last[0]).strip().lower()):
            table = table[:-1]
        table.attrs |= {"decimal": self.decimal, "separator": self.separator}
        return table


def read_list(path: Path, find_header: HeaderFinder, header_pattern: str = "") -> pd.DataFrame:
    """A small table, from text or the first sheet that has one, as text cells indexed by line number."""
    texts: list[Text] = [*sheets(path).values()] if path.suffix.lower() in WORKBOOK_SUFFIXES else [path]
    for text in texts:
        try:
            form = Form.of(head_of(text), find_header, header_pattern)
            break
        except ValueError:
            if text is texts[-1]:
                raise
    with opened(text) as file:
        data = file.read()[form.offset :]
    table = form.parse(data, form.skipped + 1, dtype=str, keep_default_na=False, na_values=[""])
    table = form.named(table.dropna(how="all"))
    table = table.drop(columns=[name for name in table if isinstance(name, int) and table[name].isna().all()])
    return (
        table[1:] if len(table) and all(_UNIT.fullmatch(c.strip()) for c in table.iloc[0].dropna()) else table
    )


def read_delimited(path: Path, *header_words: str) -> pd.DataFrame:
    """The same, with lower-case names, where the header is the first row with a cell that fits a pattern."""
    pattern = "|".join(header_words)

    def find_header(rows: Rows) -> tuple[list[str], int]:
        for index, cells in rows.items():
            if any(re.fullmatch(pattern, cell.lower().replace(" ", "_")) for cell in cells):
                return [cell.lower() for cell in cells], index + 1
        raise ValueError(f"has no column named {header_words[0]!r}")

    if (table := read_list(path, find_header, pattern)).empty:
        raise ValueError("has no rows")
    return table


def header_above_numbers(rows: Rows) -> tuple[list[str], int]:
    """For a table of samples: the header is the row of words above the numbers, with any row of units."""
    width = Counter(sum(map(bool, cells)) for cells in reversed(rows.values())).most_common(1)[0][0]
    header: list[str] = []
    damaged = None  # A row of data with a bad cell must be reported, not skipped as a title.
    for index, cells in rows.items():
        filled = list(filter(None, cells))
        values = sum(bool(VALUE.fullmatch(cell)) for cell in filled)
        is_under_header = bool(header) and len(header) >= width and 2 * values > width
        if (2 * values >= width and VALUE.fullmatch(filled[0])) or values == width - 1 > 1 or is_under_header:
            return header, index if damaged is None else damaged
        if values:
            damaged = index if damaged is None and len(cells) >= width else damaged
        elif header and 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in filled) > len(filled):
            units = (re.sub(r"^[(\[](.*)[)\]]$|^-$", r"\1", cell) for cell in chain(cells, repeat("")))
            header = [f"{name} ({unit})" if unit else name for name, unit in zip(header, units, strict=False)]
        elif len(filled) >= width - 1:
            header, damaged = cells, None
    raise ValueError("has no rows of numbers")
