"""The bytes of delimited text: from a plain or compressed file, or from a workbook's sheet."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from chew_hub.readers.errors import MAX_TABLE_BYTES, MAX_WORKBOOK_BYTES, library_errors, refuse_unpacked

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
TEXT_SUFFIXES = tuple(kind + packing for kind in (".csv", ".tsv", ".txt") for packing in ("", *_OPENERS))
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
UNPACKING_ERRORS = (zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile)
_HEAD_BYTES = 2**18

# A file, or a sheet as CSV.
Text = Path | bytes


def opened(text: Text) -> io.BufferedIOBase:
    """A binary file of the text, unpacked."""
    return (
        io.BytesIO(text) if isinstance(text, bytes) else _OPENERS.get(text.suffix.lower(), open)(text, "rb")
    )


def read_some(file: io.BufferedIOBase, size: int) -> bytes:
    """Up to `size` bytes. A compressed file that was cut short gives what it has."""
    parts = []
    with suppress(EOFError), library_errors("cannot be unpacked", *UNPACKING_ERRORS):
        while size and (part := file.read1(size)):
            parts.append(part)
            size -= len(part)
    return b"".join(parts)


def head_of(text: Text) -> bytes:
    """The first 256 kB, in whole lines."""
    with opened(text) as file:
        head = read_some(file, _HEAD_BYTES)
    return head if len(head) < _HEAD_BYTES else head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1] or head


def is_cut_short(text: Text) -> bool:
    """Whether a compressed file ends early. Refuses one that unpacks to more than a table's limit."""
    if isinstance(text, bytes) or text.suffix.lower() not in _OPENERS:
        return False
    with opened(text) as file, library_errors("cannot be unpacked", *UNPACKING_ERRORS):
        try:
            while file.read(2**22):
                refuse_unpacked(file.tell(), MAX_TABLE_BYTES)
        except EOFError:
            return True
    return False


def sheets(path: Path) -> dict[str, bytes]:
    """Each sheet of a workbook that is not empty, as CSV with a line for each row."""
    from python_calamine import CalamineError, CalamineWorkbook

    found = {}
    with library_errors("cannot be read as a workbook", CalamineError, *UNPACKING_ERRORS):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                refuse_unpacked(sum(member.file_size for member in archive.infolist()), MAX_WORKBOOK_BYTES)
        with CalamineWorkbook.from_path(path) as book:
            for name in book.sheet_names:
                sheet, text = book.get_sheet_by_name(name, load_merged_cells=False), io.StringIO()
                rows = sheet.to_python(skip_empty_area=False)
                csv.writer(text).writerows(map(_as_typed, row) for row in rows)
                found[name] = text.getvalue().encode()
    if not (found := {name: text for name, text in found.items() if text.strip(b'\r\n,"')}):
        raise ValueError("is empty")
    return found


def _as_typed(cell: Any) -> Any:
    """A workbook holds person 7 as 7.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
