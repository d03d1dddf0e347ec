"""The registry of readers, and `read`, which asks it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

from chew_hub.readers.devices.axivity import AxivityReader
from chew_hub.readers.devices.cuisinesense import CuisineSenseReader
from chew_hub.readers.devices.loggers import TableReader
from chew_hub.readers.devices.openearable import EarbudReader
from chew_hub.readers.devices.unread import UnreadReader
from chew_hub.readers.devices.wisdm import WisdmReader
from chew_hub.readers.formats.array import ArrayReader
from chew_hub.readers.formats.clocks import is_unix_time
from chew_hub.readers.formats.sound import SoundReader
from chew_hub.readers.reader import PathLike, Reader, ReadOptions
from chew_hub.recording import MAX_DURATION_S, Recording
from chew_hub.sensors.inputs import PathReading, described

# The first that matches a path reads it.
READERS: list[Reader] = [CuisineSenseReader(), WisdmReader(), TableReader(), EarbudReader()]
READERS += [SoundReader(), ArrayReader(), AxivityReader(), UnreadReader()]


def register_reader(reader: Reader) -> None:
    """Makes `read`, the pipelines, studies and cohorts ask `reader` before all others."""
    READERS.insert(0, reader)


def reader_of(path: Path) -> Reader | None:
    """The reader that takes a file or folder for one recording."""
    return next((reader for reader in READERS if reader.matches(path)), None)


def read(path: PathLike, second: PathLike | None = None, *more: PathLike, **options: Any) -> Recording:
    """Reads one recording. Long ones stay on disk until they are used.

    Args:
        path: A file, or the folder of one recording.
        second: The other earbud's file. Where neither file says which ear it is from, `path` is the left.
            Or, with `more`, the tables of a logger's other sensors.
        options: `sampling_rate`, `channels`, `units`, `columns`, `sync`, `offset_s` and `inner_first`;
            see `ReadOptions`.
    """
    paths, given = [Path(one) for one in (path, second, *more) if one is not None], ReadOptions(**options)
    recording = read_paths(paths, given)
    if not recording.alignment and (given.sync is not None or given.offset_s is not None):
        raise ValueError("sync= and offset_s= align two earbuds, but there is only one")
    return from_zero(described(recording, given.channels, given.units))


def read_paths(paths: Sequence[Path], options: ReadOptions) -> Recording:
    """What the reader of one recording's files or folder makes of them."""
    if len(paths) == 1 and (reader := reader_of(paths[0])):
        return reader.read(paths[0], options)
    for path in paths:
        path.stat()
    if len(paths) > 1 or paths[0].is_dir():
        return next(filter(None, (reader.read_together(paths, options) for reader in READERS)))
    known = ", ".join(sorted({Path(f"_{suffix}").suffix for reader in READERS for suffix in reader.suffixes}))
    raise ValueError(f"{paths[0]}: is of no known type; expected one of {known}")


def from_zero(recording: Recording) -> Recording:
    """The recording with its times counted from its first sample."""
    first_s = min(stream.start_s for stream in recording.streams.values())
    if recording.duration_s - first_s > MAX_DURATION_S:
        raise ValueError(f"the sensors' times span more than the limit of {MAX_DURATION_S // 86400} days")
    streams = {name: replace(s, start_s=s.start_s - first_s) for name, s in recording.streams.items()}
    offset_s, start_time = next(iter(streams.values())).utc_offset_s, None
    if is_unix_time(first_s) or offset_s is None:
        moment = datetime.fromtimestamp(first_s, timezone(timedelta(seconds=offset_s or 0)))
        moment = moment if offset_s is not None else moment.replace(tzinfo=None)
        start_time = (moment if is_unix_time(first_s) else moment.time()).isoformat()
    intervals = tuple(i._replace(start=i.start - first_s, end=i.end - first_s) for i in recording.intervals)
    return replace(recording, streams=streams, intervals=intervals, start_time=start_time)


PathReading.read = read
