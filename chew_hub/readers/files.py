"""`read`: picks the reader for a file, a folder or a pair of earbuds."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from pathlib import Path

from chew_hub.readers.devices.cuisinesense import is_cuisinesense_take, read_cuisinesense_take
from chew_hub.readers.devices.earbuds import Earbud, align, alone, join, left_then_right, side_in_name
from chew_hub.readers.devices.loggers import read_sensor_files, sensor_file_groups
from chew_hub.readers.devices.ocosense import from_ocosense
from chew_hub.readers.devices.oe import read_oe
from chew_hub.readers.devices.openearable_app import is_app_export, read_app_export
from chew_hub.readers.errors import naming
from chew_hub.readers.formats.array import read_npy
from chew_hub.readers.formats.delimited import truncation_notes
from chew_hub.readers.formats.sound import SOUND_SUFFIXES, read_sound
from chew_hub.readers.formats.table import TABLE_SUFFIXES, Columns, is_unix_time, read_table
from chew_hub.recording import MAX_DURATION_S, Recording
from chew_hub.sensors.arrays import pcm_to_float
from chew_hub.sensors.devices import EARBUD_CHANNELS
from chew_hub.sensors.layout import UNNAMED

PathLike = str | os.PathLike[str]


def read(
    path: PathLike,
    second: PathLike | None = None,
    *more: PathLike,
    sync: Sequence[PathLike] | PathLike | None = None,
    offset_s: float | None = None,
    sampling_rate: float | None = None,
    inner_first: bool = False,
    columns: Columns = None,
) -> Recording:
    """Reads one recording. Sound stays on disk until it is used.

    Args:
        path: An .oe, sound, table or .npy file, or the folder of an app export, an .oe pair, a logger's
            sensor files or a CuisineSense take.
        second: The other earbud's file. Where neither file says which ear it is from, `path` is the left.
            Or, with `more`, the tables of a logger's other sensors.
        sync: The pair of files (or their folder) holding the alignment signal of the same power cycle.
        offset_s: The right earbud's clock minus the left's, if known.
        sampling_rate: For files that hold no times.
        inner_first: Read .oe microphone frames as inner, outer instead of outer, inner.
        columns: A table's columns to use, in order, each as `name` or `channel=name`.
    """
    if sync is not None and offset_s is not None:
        raise ValueError("pass sync= or offset_s=, not both")

    def earbuds_in(paths: Sequence[PathLike]) -> list[Earbud]:
        found = [earbud for one in paths for earbud in _read_earbuds(Path(one), sampling_rate, inner_first)]
        if len(found) > 2:
            raise ValueError(f"{paths[0]} holds {len(found)} earbuds' files; one recording has one or two")
        return found

    if is_cuisinesense_take(Path(path)):
        return from_zero(read_cuisinesense_take(Path(path)))
    paths = [Path(one) for one in (path, second, *more) if one is not None]
    if len(paths) == 1 and paths[0].is_dir() and not is_app_export(paths[0]):
        groups = sensor_file_groups(sorted(paths[0].glob("[!.]*")))
        if len(groups) > 1:
            raise ValueError(f"{path} holds {len(groups)} recordings; give the files of one")
        paths = list(groups[0]) if groups else paths
    if (
        len(paths) > 1
        and all(one.suffix.lower() in TABLE_SUFFIXES for one in paths)
        and not side_in_name(paths[0].name)
    ) or (len(paths) > 1 and sensor_file_groups(paths)):
        motion = Recording({UNNAMED: read_sensor_files(paths, sampling_rate, columns)})
        return from_zero(motion.with_notes(*(note for one in paths for note in truncation_notes(one))))
    if more:
        raise ValueError("a recording has two earbuds' files at most")
    is_earbud = second is not None or Path(path).is_dir() or Path(path).suffix.lower() == ".oe"
    earbuds = earbuds_in([path] if second is None else [path, second]) if is_earbud else []
    if len(earbuds) < 2:
        if sync is not None or offset_s is not None:
            raise ValueError("sync= and offset_s= align two earbuds, but there is only one")
        return from_zero(alone(earbuds[0]) if earbuds else _read_signal(Path(path), sampling_rate, columns))

    if second is None and not any(earbud.side for earbud in earbuds):
        raise ValueError(f"{path} holds two earbuds, but no file name says which is left and which right")
    sync_pair = None
    if sync is not None:
        synced = earbuds_in([sync] if isinstance(sync, str | os.PathLike) else sync)
        if len(synced) != 2:
            raise ValueError("sync= takes the left and the right earbud's alignment recordings")
        sync_pair = left_then_right(*synced)
    left, right = left_then_right(*earbuds)
    return from_zero(join(left, right, align(left, right, sync_pair, offset_s)))


def _read_signal(path: Path, sampling_rate: float | None, columns: Columns = None) -> Recording:
    suffix = path.suffix.lower()
    with naming(path):
        if suffix in SOUND_SUFFIXES:
            stream, notes = read_sound(path)
            return Recording({UNNAMED: stream}, notes=notes)
        if suffix in TABLE_SUFFIXES:
            table = read_table(path, sampling_rate, columns=columns)
            return (from_ocosense(table, path) or Recording({UNNAMED: table})).with_notes(
                *truncation_notes(path)
            )
        if suffix == ".npy":
            return Recording({UNNAMED: read_npy(path, sampling_rate)})
        known = ", ".join(sorted({".oe", ".npy", *SOUND_SUFFIXES, *TABLE_SUFFIXES}))
        raise ValueError(f"is of no known type; expected one of {known}")


def _read_earbuds(path: Path, sampling_rate: float | None, inner_first: bool) -> list[Earbud]:
    if path.is_dir():
        files = [f for f in sorted(path.iterdir()) if f.suffix.lower() == ".oe" and f.name[:2] != "._"]
        if len(files) > 2:
            raise ValueError(f"{path} holds {len(files)} .oe files; one recording has one or two")
        earbuds = [earbud for file in files for earbud in _read_earbuds(file, None, inner_first)]
        if earbuds := earbuds or read_app_export(path):
            return earbuds
        raise ValueError(
            f"{path} holds no .oe files, app export or logger's sensor files; "
            "for a folder of recordings, use `chew-hub analyze`"
        )
    if path.suffix.lower() == ".oe":
        with naming(path):
            return [read_oe(path, inner_first)]
    recording = _read_signal(path, sampling_rate)
    sound = pcm_to_float(recording.streams[UNNAMED])
    if sound.channel_count > 2 or not sound.length:
        raise ValueError(
            f"{path}: one earbud's sound is one channel (inner) or two (inner, outer), not empty"
        )
    mic = replace(sound, channels=EARBUD_CHANNELS["mic"][: sound.channel_count])
    return [Earbud(path.name, side_in_name(path.name), {"mic": mic}, recording.notes)]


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
