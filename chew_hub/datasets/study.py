from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from chew_hub.datasets.base import FolderBuilder
from chew_hub.readers import read
from chew_hub.readers.delimited import numbers, read_delimited
from chew_hub.readers.earbuds import EARBUD_LAYOUT
from chew_hub.readers.errors import naming
from chew_hub.readers.inputs import as_recording
from chew_hub.readers.labels import read_labels
from chew_hub.readers.layout import Layout
from chew_hub.readers.motion import CUISINE_LAYOUT
from chew_hub.readers.ocosense import ANY_JAW_LAYOUT
from chew_hub.readers.rows import to_row


class Study(FolderBuilder):
    """A user's labelled recordings, listed in a metadata.csv. Subclasses name the device's layout."""

    layout: ClassVar[Layout]

    @property
    def metadata(self) -> Path:
        return self.data_dir / "metadata.csv"

    def rows(self) -> Iterator[dict[str, Any]]:
        with naming(self.metadata):
            table = read_delimited(self.metadata, "file").apply(lambda cells: cells.str.strip())
            table.columns = [str(name).replace(" ", "_") for name in table.columns]
            for name in table.columns.intersection(["sampling_rate", "offset_s"]):
                table[name] = numbers(table[name])
            entries = {line: row.dropna().to_dict() for line, row in table.replace("", None).iterrows()}
            seen: set[str] = set()
            for line, entry in entries.items():
                if absent := {"file", "subject"} - entry.keys():
                    raise ValueError(f"line {line} has no {min(absent)}")
                if entry["file"] in seen:
                    raise ValueError(f"line {line} lists {entry['file']} a second time")
                seen.add(entry["file"])
        # "P01" and "p01" as two people would put one person in both training and test folds.
        spellings = {entry["subject"].casefold(): entry["subject"] for entry in reversed(entries.values())}
        for line, entry in entries.items():
            try:
                yield self._row(entry | {"subject": spellings[entry["subject"].casefold()]})
            except (ValueError, FileNotFoundError) as error:
                raise type(error)(f"{self.metadata}, line {line}: {error}") from error

    def _row(self, entry: dict[str, Any]) -> dict[str, Any]:
        path, second, sync, label_file = (
            self.metadata.parent / entry[name].replace("\\", "/") if name in entry else None
            for name in ("file", "second_file", "sync", "label_file")
        )
        assert path is not None
        recording = read(
            path, second, sync=sync, offset_s=entry.get("offset_s"), sampling_rate=entry.get("sampling_rate")
        )
        channels = entry["channels"].replace(",", " ").split() if "channels" in entry else None
        recording = as_recording(recording, self.layout, channels=channels, units=entry.get("units"))
        beside = (path.with_name(path.stem + ending) for ending in (".labels.csv", ".labels.txt", ".txt"))
        if label_file := label_file or next(
            (file for file in beside if file.is_file() and file != path), None
        ):
            recording = replace(recording, intervals=read_labels(label_file))
        words = {name: entry[name].lower() for name in ("label", "food", "condition") if name in entry}
        return to_row(recording, id=entry["file"], subject=entry["subject"], source="real", **words)


class EarbudStudy(Study):
    """Labelled earbud recordings."""

    layout = EARBUD_LAYOUT


class OcosenseStudy(Study):
    """Labelled recordings of OCOsense glasses, or of another jaw sensor."""

    layout = ANY_JAW_LAYOUT


class WatchStudy(Study):
    """Labelled recordings of a watch."""

    layout = CUISINE_LAYOUT
