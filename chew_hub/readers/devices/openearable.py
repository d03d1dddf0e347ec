"""One OpenEarable earbud or two, from .oe files, an app export or a sound file for each."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from chew_hub.readers.devices.earbuds import Earbud, align, alone, join, left_then_right, side_in_name
from chew_hub.readers.devices.loggers import TableReader
from chew_hub.readers.devices.oe import read_oe
from chew_hub.readers.devices.openearable_app import is_app_export, is_app_file, read_app_export
from chew_hub.readers.devices.pairing import pair_earbuds
from chew_hub.readers.errors import naming
from chew_hub.readers.formats.array import ArrayReader
from chew_hub.readers.formats.sound import SoundReader
from chew_hub.readers.reader import Groups, PathLike, Reader, ReadOptions
from chew_hub.recording import Recording
from chew_hub.sensors.arrays import pcm_to_float
from chew_hub.sensors.devices import EARBUD_CHANNELS
from chew_hub.sensors.layout import UNNAMED, Layout


class EarbudReader(Reader):
    """An .oe file or an app export. Two files that no other reader joins are a pair of earbuds."""

    suffixes = (".oe",)

    def matches(self, path: Path) -> bool:
        return is_app_export(path) if path.is_dir() else super().matches(path)

    def suits(self, layout: Layout) -> bool:
        return "mic" in layout

    def parts(self, folder: Path) -> Sequence[Path]:
        return [path for path in sorted(folder.iterdir()) if is_app_file(path)]

    def groups(self, files: Sequence[Path]) -> Groups:
        return pair_earbuds(files)

    def read(self, path: Path, options: ReadOptions) -> Recording:
        return self._one_or_two([path], options)

    def read_together(self, paths: Sequence[Path], options: ReadOptions) -> Recording | None:
        return None if len(paths) == 1 and not _oe_files(paths[0]) else self._one_or_two(paths, options)

    def _one_or_two(self, paths: Sequence[Path], options: ReadOptions) -> Recording:
        if options.sync is not None and options.offset_s is not None:
            raise ValueError("pass sync= or offset_s=, not both")
        earbuds, sync = _earbuds_in(paths, options), None
        if len(earbuds) == 1:
            return alone(earbuds[0])
        if len(paths) == 1 and not any(earbud.side for earbud in earbuds):
            raise ValueError(
                f"{paths[0]} holds two earbuds, but no file name says which is left and which right"
            )
        if named := options.sync:
            synced = _earbuds_in([named] if isinstance(named, str | os.PathLike) else named, options)
            if len(synced) != 2:
                raise ValueError("sync= takes the left and the right earbud's alignment recordings")
            sync = left_then_right(*synced)
        left, right = left_then_right(*earbuds)
        return join(left, right, align(left, right, sync, options.offset_s))


def _earbuds_in(paths: Sequence[PathLike], options: ReadOptions) -> list[Earbud]:
    found = [earbud for path in paths for earbud in _read_earbuds(Path(path), options)]
    if len(found) > 2:
        raise ValueError(f"{paths[0]} holds {len(found)} earbuds' files; one recording has one or two")
    return found


def _oe_files(folder: Path) -> list[Path]:
    return [
        file for file in sorted(folder.iterdir()) if file.suffix.lower() == ".oe" and file.name[:2] != "._"
    ]


def _read_earbuds(path: Path, options: ReadOptions) -> list[Earbud]:
    if path.is_dir():
        files = _oe_files(path)
        if len(files) > 2:
            raise ValueError(f"{path} holds {len(files)} .oe files; one recording has one or two")
        if earbuds := _earbuds_in(files, options) or read_app_export(path):
            return earbuds
        raise ValueError(f"{path} holds no .oe files or app export")
    if path.suffix.lower() == ".oe":
        with naming(path):
            return [read_oe(path, options.inner_first)]
    reader = next((own for own in (TableReader(), ArrayReader()) if own.matches(path)), SoundReader())
    recording = reader.read(path, options)
    if UNNAMED not in recording.streams:
        raise ValueError(f"{path}: is not an earbud's sound")
    sound = pcm_to_float(recording.streams[UNNAMED])
    if sound.channel_count > 2 or not sound.length:
        raise ValueError(
            f"{path}: one earbud's sound is one channel (inner) or two (inner, outer), not empty"
        )
    mic = replace(sound, channels=EARBUD_CHANNELS["mic"][: sound.channel_count])
    return [Earbud(path.name, side_in_name(path.name), {"mic": mic}, recording.notes)]
