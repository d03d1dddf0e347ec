"""One recording of a study: its files, and what its row says of it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from chew_hub.marks import is_word, spelt_out
from chew_hub.readers.formats.text import WORKBOOK_SUFFIXES
from chew_hub.readers.labels.files import label_file_beside, read_labels
from chew_hub.readers.labels.tracks import is_track
from chew_hub.readers.reader import INPUT_OPTIONS
from chew_hub.readers.registry import read
from chew_hub.recording import Recording
from chew_hub.sensors.layout import Layout

METADATA = "metadata.csv"
# The first of these that a folder has lists its recordings.
METADATA_NAMES = (METADATA, "metadata.tsv", *(f"metadata{suffix}" for suffix in WORKBOOK_SUFFIXES))
# The columns that say whose a recording is, or how to read it. Any other is the user's own.
_READ_COLUMNS = (*INPUT_OPTIONS, "second_file", "label_file", "subject", "date", "calibration", "text")
YES, NO = ("yes", "y", "true", "1", "1.0", "x", "calibration"), ("", "no", "n", "false", "0", "0.0")


@dataclass(frozen=True)
class Entry:
    """One recording: its file, relative to `folder`, and the other cells of its row that are not empty.

    `more` are further files of it that were found, and `fault` is why it cannot be read.
    """

    folder: Path
    file: str
    cells: Mapping[str, Any] = field(default_factory=dict)
    line: int = 0  # In metadata.csv.
    more: tuple[str, ...] = ()
    fault: str = ""
    shown_in: Path = Path()  # Put before its name, where that alone would not tell it apart.
    layout: Layout | None = None  # The streams that it was found for.
    is_loose: bool = False  # Given by its own path, and not found in a folder or a list.
    person: str = ""  # Its subject, under a name that nobody else in the cohort has.

    @property
    def files(self) -> list[str]:
        return list(filter(None, (self.file, self.cells.get("second_file"), *self.more)))

    @property
    def name(self) -> str:
        return " + ".join((self.shown_in / name).as_posix() for name in self.files)

    @property
    def paths(self) -> list[Path]:
        return [self.folder / name for name in self.files]

    @property
    def sync_paths(self) -> list[Path]:
        sync = self.cells.get("sync", [])
        if not isinstance(sync, str):
            return sync
        names = [sync] if (self.folder / sync).exists() else re.split(r"\s*[,+]\s*", sync)
        return [self.folder / name for name in names]

    @property
    def label_file(self) -> Path | None:
        """The one that is named, or else one beside any of the files or named as they all begin."""
        if named := self.cells.get("label_file"):
            return self.folder / named
        first, stems = self.paths[0], [path.stem for path in self.paths]
        shared = os.path.commonprefix(stems).rstrip(" _-.")  # noqa: RUF071 - by characters is what is meant.
        return next(
            filter(None, map(label_file_beside, [*self.paths, first.with_stem(shared or first.stem)])), None
        )

    @property
    def has_track(self) -> bool:
        """Whether its label file is a track that `analyze` wrote, which leaves nothing unlabelled."""
        return bool(self.label_file and is_track(self.label_file))

    @property
    def label(self) -> str | None:
        """Of whatever its label file does not cover."""
        return None if self.has_track else self.cells.get("label")

    @property
    def own_columns(self) -> dict[str, str]:
        """Such as arm, visit or food."""
        return {name: value for name, value in self.cells.items() if name not in _READ_COLUMNS}

    @property
    def files_read(self) -> list[Path]:
        """All that `read` may open."""
        return files_under([*self.paths, *self.sync_paths])

    @property
    def is_calibration(self) -> bool:
        return self.cells.get("calibration", "").lower() in YES

    @property
    def reading_options(self) -> dict[str, Any]:
        """Those of `read`."""
        given = {
            name: self.cells[name] for name in INPUT_OPTIONS if name in self.cells.keys() - self.call_options
        }
        return given | {
            "sync": (self.sync_paths[0] if len(self.sync_paths) == 1 else self.sync_paths) or None
        }

    def with_defaults(self, cells: Mapping[str, Any]) -> Entry:
        return replace(self, cells={**cells, **self.cells})

    @property
    def call_options(self) -> dict[str, Any]:
        """Those of a pipeline's call."""
        return {name: self.cells.get(name) for name in ("channels", "units")}

    def read(self) -> Recording:
        return read(*self.paths, **self.reading_options, layout=self.layout)

    def read_labelled(self) -> Recording:
        return self.labelled(self.read())

    def labelled(self, recording: Recording) -> Recording:
        """The recording that it read, with the intervals of its label file."""
        if not self.label_file:
            return recording
        marks = read_labels(self.label_file, self.paths[0].name, recording.duration_s)
        intervals = [mark for mark in marks if not is_word(mark)]
        if (intervals and min(intervals).start >= recording.duration_s) or any(
            i.start > 2 * recording.duration_s + 60 for i in intervals
        ):
            raise ValueError(
                f"{self.label_file}: its times run past the recording's {recording.duration_s:.4g} s; "
                "they must be seconds from its start"
            )
        if self.has_track:
            intervals = spelt_out(intervals, recording.duration_s)
        return replace(recording, intervals=tuple(intervals))

    @contextmanager
    def naming(self) -> Iterator[None]:
        """Puts the row's place in front of an error."""
        try:
            yield
        except (ValueError, FileNotFoundError) as error:
            kind = ValueError if isinstance(error, ValueError) else FileNotFoundError
            place = (
                f"{metadata_in(self.folder)}, line {self.line}"
                if self.line and self.folder.is_dir()
                else self.paths[0]
            )
            raise kind(f"{place}: {error}") from error


def files_under(paths: Iterable[Path]) -> list[Path]:
    """Each file, and each folder's files but the hidden ones, in order."""
    inside = (sorted(path.rglob("[!.]*")) if path.is_dir() else [path] for path in paths)
    return [file for own in inside for file in own if not file.is_dir()]


def metadata_in(folder: Path) -> Path | None:
    """A folder's list of recordings, if it has one."""
    inside = {path.name.lower(): path for path in sorted(folder.iterdir())}
    return next((inside[name] for name in METADATA_NAMES if name in inside), None)
