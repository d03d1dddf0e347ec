"""Axivity's AX3 and AX6 (.cwa), through cwa-reader-rs."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from chew_hub.readers import lazy_pandas as pd
from chew_hub.readers.errors import library_errors, naming
from chew_hub.readers.formats.table import Conventions, table_of
from chew_hub.readers.reader import Reader, ReadOptions
from chew_hub.recording import Recording
from chew_hub.sensors.layout import UNNAMED, Layout

_HEADER_BYTES, _PACKET_BYTES, _PACKETS_AT_ONCE = 1024, 512, 4096
_AXIVITY = Conventions(units={"^acc": "g", "^gyro": "deg/s"})


class AxivityReader(Reader):
    """A .cwa file. Its clock is local time."""

    suffixes = (".cwa",)

    def suits(self, layout: Layout) -> bool:
        return not all(sensor.is_sound for sensor in layout.values())

    def read(self, path: Path, options: ReadOptions) -> Recording:
        with naming(path):
            recording = Recording({UNNAMED: table_of(_blocks(path), options, _AXIVITY).stream})
        is_cut = path.stat().st_size % _PACKET_BYTES
        return (
            recording.with_notes(f"{path.name} is truncated; what is whole was kept") if is_cut else recording
        )


def _blocks(path: Path) -> Iterator[pd.DataFrame]:
    try:
        from cwa_reader_rs import blocks, read_cwa_file
    except ImportError as error:
        raise ValueError("needs an extra library: pip install 'chew-hub[axivity]'") from error

    row, count = 1, (path.stat().st_size - _HEADER_BYTES) // _PACKET_BYTES
    for first in range(0, count, _PACKETS_AT_ONCE):
        with library_errors("cannot be read as an Axivity file", RuntimeError):
            cut = blocks(first, min(first + _PACKETS_AT_ONCE, count))
            table = read_cwa_file(str(path), cut=cut, overlap_packets=16)  # Its times need intact neighbours.
        table = table.filter(regex="^(acc|gyro)_").reset_index(names="time")
        table.index += row
        row += len(table)
        yield table
