"""One table file, read as its logger wrote it."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from chew_hub.memory import release_freed_memory
from chew_hub.readers.devices.dialects import Dialect, dialect_of
from chew_hub.readers.formats.blocks import PARQUET_SUFFIXES, TextBlocks, parquet_blocks
from chew_hub.readers.formats.delimited import Form, Rows, header_above_numbers
from chew_hub.readers.formats.table import table_of
from chew_hub.readers.formats.text import head_of
from chew_hub.readers.reader import ReadOptions
from chew_hub.recording import Stream
from chew_hub.sensors.units import STANDARD_UNITS, parse_units, scaled

_MANY_ROWS = 10**6


class LoggedTable(NamedTuple):
    """`rows` are the samples as they were written, `head` the first lines, and `kind` the stream's name."""

    stream: Stream
    rows: Stream
    head: str
    kind: str
    notes: tuple[str, ...]


def read_table(
    path: Path, options: ReadOptions, dialect: Dialect | None = None, sheet: bytes | None = None
) -> LoggedTable:
    """Delimited text, Parquet, or one `sheet` of the workbook at `path`. It finds the dialect."""
    if path.suffix.lower() in PARQUET_SUFFIXES:
        return LoggedTable(*table_of(parquet_blocks(path), options)[:2], "", Dialect().stream, ())
    first_bytes = head_of(sheet or path)
    head = b"\n".join(first_bytes.splitlines()).decode("utf-8-sig", "replace").replace('"', "")
    dialect = dialect or dialect_of(head, path)
    if dialect.refusal:
        raise ValueError(dialect.refusal)
    if dialect.rate and (rate := re.search(dialect.rate, head, re.MULTILINE)):
        options = replace(options, sampling_rate=float(rate[1]))
    blocks = TextBlocks(sheet or path, Form.of(first_bytes, lambda rows: _header(rows, head, dialect)))
    stream, rows, is_stamped = table_of(blocks, options, dialect)
    if rows.length > _MANY_ROWS:
        release_freed_memory()
    if (start_s := dialect.start(head, path)) is not None:
        # Its own stamps count from that start, or else only their date can be in doubt.
        is_dated = is_stamped and stream.utc_offset_s is None
        start_s += 0 if is_dated else stream.start_s
        stream = replace(stream, start_s=start_s, utc_offset_s=None if dialect.is_local else 0.0)
    notes = [dialect.note, f"{path.name} is truncated; what is whole was kept" * blocks.is_truncated]
    return LoggedTable(
        _in_plain_units(stream, dialect), rows, head, dialect.stream, tuple(filter(None, notes))
    )


def _header(rows: Rows, head: str, dialect: Dialect) -> tuple[list[str], int]:
    if dialect.title and (title := re.match(dialect.title, head)):
        rows = {index: cells for index, cells in rows.items() if index > title[0].count("\n")}
    if not rows:
        raise ValueError("has no rows of numbers")
    header, first = header_above_numbers(rows)
    width = max(sum(map(bool, cells)) for index, cells in rows.items() if index >= first)
    usual = (names.split(",") for names in dialect.headers if names.count(",") + 1 == width)
    return header or next(usual, []), first


def _in_plain_units(stream: Stream, dialect: Dialect) -> Stream:
    """With a dialect's signs and counts worked in, so that the stream states units that anyone knows."""
    odd = {unit: parse_units(unit).popitem() for unit in dialect.units.values() if re.search(r"^-|/\d", unit)}
    if not odd.keys() & set(stream.units):
        return stream
    units = tuple(STANDARD_UNITS[odd[unit][0]] if unit in odd else unit for unit in stream.units)
    return replace(scaled(stream, (odd[unit][1] if unit in odd else 1 for unit in stream.units)), units=units)
