"""A folder or a zip file that holds one recording."""

import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from chew_hub.readers import registry
from chew_hub.readers.errors import MAX_ARCHIVE_BYTES, MAX_BYTES, library_errors, naming, refuse_unpacked
from chew_hub.readers.formats.text import UNPACKING_ERRORS
from chew_hub.readers.reader import Reader, ReadOptions
from chew_hub.readers.studies.discovery import find_recordings
from chew_hub.recording import LazySamples, Recording, Stream

_MOST_MEMBERS = 10_000


class ArchiveReader(Reader):
    """A zip file, unpacked to a folder that lasts as long as the recording; or a folder of no known kind."""

    suffixes = (".zip",)

    def read(self, path: Path, options: ReadOptions) -> Recording:
        scratch = _Scratch()
        folder = Path(scratch.name, path.stem.strip(". ") or "_")
        with naming(path):
            _unpack(path, folder)
        try:
            recording = self.read_together([folder], options)
        except ValueError as error:
            raise ValueError(str(error).replace(str(folder), str(path))) from error
        return replace(
            recording, streams={name: scratch.kept_by(own) for name, own in recording.streams.items()}
        )

    def read_together(self, paths: Sequence[Path], options: ReadOptions) -> Recording:
        if len(paths) > 1:
            raise ValueError(f"{paths[0].name} and {paths[1].name} are not files of one recording")
        entries = find_recordings(paths, options.layout)
        if len(entries) > 1:
            raise ValueError(
                f"{paths[0]} holds {len(entries)} recordings, such as {entries[0].name}; "
                "give one, or run `chew-hub analyze` on an unpacked folder"
            )
        if entries[0].fault:
            raise ValueError(f"{entries[0].paths[0]}: {entries[0].fault}")
        return registry.read_paths(entries[0].paths, options)


class _Scratch(tempfile.TemporaryDirectory[str]):
    def __del__(self) -> None:
        self.cleanup()

    def kept_by(self, stream: Stream) -> Stream:
        if not isinstance(lazy := stream.samples, LazySamples):
            return stream

        def read(start: int, stop: int, _scratch: _Scratch = self) -> np.ndarray:
            return lazy.read(start, stop)

        return replace(stream, samples=replace(lazy, read=read))


def _unpack(path: Path, folder: Path) -> None:
    """Takes out the files that some reader may want. An archive inside is not opened."""
    known = tuple({suffix for reader in registry.READERS for suffix in reader.suffixes} - {".zip"})
    errors = (RuntimeError, EOFError, *UNPACKING_ERRORS)
    with library_errors("cannot be unpacked", *errors), zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if member.filename.lower().endswith(known)]
        if len(members) > _MOST_MEMBERS:
            raise ValueError(f"holds more than the limit of {_MOST_MEMBERS:,} files")
        refuse_unpacked(sum(member.file_size for member in members), MAX_ARCHIVE_BYTES)
        for member in members:
            refuse_unpacked(
                member.file_size, MAX_BYTES.get(Path(member.filename).suffix.lower(), MAX_ARCHIVE_BYTES)
            )
        folder.mkdir()
        archive.extractall(folder, members)
