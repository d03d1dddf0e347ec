"""A table's rows in blocks, so that a long one never has to fit in memory."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from chew_hub.readers import lazy_pandas as pd
from chew_hub.readers.errors import MAX_TABLE_BYTES, library_errors, refuse_unpacked
from chew_hub.readers.formats.delimited import Form, cells_of
from chew_hub.readers.formats.text import Text, is_cut_short, opened, read_some

PARQUET_SUFFIXES = (".parquet", ".pq")
_FIRST_BYTES, _BLOCK_BYTES, _BLOCK_ROWS = 2**16, 2**21, 2**16


class TextBlocks:
    """Iterates over tables indexed by line number. Afterwards, `is_truncated` says if a row was cut."""

    def __init__(self, text: Text, form: Form) -> None:
        self.text, self.form, self.is_truncated = text, form, is_cut_short(text)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        tables = self._tables()
        yield from islice(tables, 2)
        with ThreadPoolExecutor(1) as worker:  # It parses the next block while the caller stores this one.
            coming = worker.submit(next, tables, None)
            while (table := coming.result()) is not None:
                coming = worker.submit(next, tables, None)
                yield table

    def _tables(self) -> Iterator[pd.DataFrame]:
        line, are_numbers = self.form.skipped + 1, None
        for data in self._whole_lines():
            table = self._parse_clean(data, line, are_numbers) if are_numbers else None
            if table is None:
                table = self.form.parse(data, line, encoding_errors="replace")
                are_numbers = [dtype.kind in "if" for dtype in table.dtypes]
                line += len(table)
                table = _without_blank_rows(table, data)
            else:
                line += len(table)
            if len(table):
                yield self.form.named(table)

    def _whole_lines(self) -> Iterator[bytes]:
        rest, last, size = b"", b"", max(_FIRST_BYTES, 2000 * self.form.width)
        with opened(self.text) as file:
            read_some(file, self.form.offset)
            while data := read_some(file, size):
                cut = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
                if cut:
                    yield (last := rest + memoryview(data)[:cut])
                rest, size = data[cut:] if cut else rest + data, _BLOCK_BYTES
                if len(rest) > _BLOCK_BYTES:
                    raise ValueError("has a line of over 2 MB; a table needs a row for each sample")
        # A logger that is cut off leaves a last line with no end, and fewer cells than the line before.
        before, own = (
            len(
                cells_of(
                    b"".join(data[-(2**16) :].splitlines()[-1:]).decode(errors="replace"), self.form.separator
                )
            )
            for data in (last, rest)
        )
        self.is_truncated |= bool(rest.strip()) and own < before
        if rest.strip() and not self.is_truncated:
            yield rest

    def _parse_clean(self, data: bytes, line: int, are_numbers: list[bool]) -> pd.DataFrame | None:
        """Several times quicker than pandas, but None unless every row is plain and like those before."""
        import pyarrow as pa
        from pyarrow import csv

        types = {
            str(index): pa.float64() if is_so else pa.large_string()
            for index, is_so in enumerate(are_numbers)
        }
        pool = pa.system_memory_pool()  # The default one holds on to what is freed.
        try:
            table = csv.read_csv(
                pa.py_buffer(data),
                csv.ReadOptions(column_names=list(types), block_size=_BLOCK_BYTES // 4),
                csv.ParseOptions(delimiter=self.form.separator, ignore_empty_lines=False),
                csv.ConvertOptions(
                    column_types=types, decimal_point=self.form.decimal, strings_can_be_null=True
                ),
                memory_pool=pool,
            )
        except pa.ArrowInvalid:
            return None
        if all(column.null_count for column in table.columns):
            return None
        frame = table.to_pandas(pool, split_blocks=True, use_threads=False)
        frame.index, frame.columns = pd.RangeIndex(line, line + len(frame)), range(len(types))
        return frame


def _without_blank_rows(table: pd.DataFrame, data: bytes) -> pd.DataFrame:
    """A row that says NaN is a lost sample, which still takes its time."""
    is_blank = table.isna().all(axis=1)
    if is_blank.any() and len(lines := data.splitlines()) == len(table):
        is_blank &= pd.Series([not line.strip(b' \t,;|"') for line in lines], table.index)
    return table[~is_blank] if is_blank.any() else table


def parquet_blocks(path: Path) -> Iterator[pd.DataFrame]:
    """Tables indexed by row number, from 1."""
    import pyarrow as pa
    from pyarrow import parquet

    with (
        library_errors("cannot be read as Parquet", pa.ArrowException, OSError),
        parquet.ParquetFile(path) as file,
    ):
        refuse_unpacked(8 * file.metadata.num_rows * file.metadata.num_columns, MAX_TABLE_BYTES)
        row = 1
        for batch in file.iter_batches(_BLOCK_ROWS):
            table = batch.to_pandas(ignore_metadata=True)
            if "__index_level_0__" in table:  # The index of a pandas table.
                index = table.pop("__index_level_0__")
                table = table if index.dtype.kind in "iuO" else table.assign(time=index)
            table.index += row
            row += len(table)
            yield table
