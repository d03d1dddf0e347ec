from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

from chew_hub.datasets.base import RecordingBuilder
from chew_hub.digests import digest_of
from chew_hub.readers.formats.sound import SOUND_SUFFIXES
from chew_hub.readers.studies.entry import METADATA, Entry, metadata_in
from chew_hub.readers.studies.metadata import read_metadata
from chew_hub.sensors.devices import ANY_JAW_LAYOUT, AUDIO_LAYOUT, EARBUD_LAYOUT, WRIST_LAYOUT
from chew_hub.sensors.inputs import as_recording, is_plain_stereo
from chew_hub.sensors.layout import Layout, Sensor
from chew_hub.sensors.rows import to_row

UNKNOWN_SPEAKER = "unknown"


def _columns(entry: Entry) -> dict[str, Any]:
    subject = entry.person or entry.cells.get("subject", UNKNOWN_SPEAKER)
    cells = {name: entry.cells.get(name) for name in ("label", "food", "condition", "text")}
    return {"id": (entry.shown_in / entry.file).as_posix(), "subject": subject, **cells}


class Study(RecordingBuilder):
    """A user's labelled recordings, listed in a metadata.csv. Subclasses name the device's layout."""

    layout: ClassVar[Layout]
    required: ClassVar[tuple[str, ...]] = ("subject",)

    def __init__(
        self, data_dir: str | Path, cache_dir: str | Path | None = None, listed: Sequence[Entry] = ()
    ) -> None:
        """`listed` takes the place of the folder's own list."""
        self.data_dir = Path(data_dir)
        self.listed = listed or (self.entries() if self.data_dir.is_dir() else ())
        read = [(e.fault, e.files, e.reading_options, e.call_options, _columns(e)) for e in self.listed]
        super().__init__(data_dir, digest_of(read), cache_dir)

    def files(self) -> Iterator[Path]:
        for entry in self.listed:
            yield from (path.resolve() for path in filter(None, [*entry.files_read, entry.label_file]))

    def entries(self) -> list[Entry]:
        if not (metadata := metadata_in(self.data_dir)):
            raise FileNotFoundError(f"{self.data_dir} has no {METADATA}, to list each file and its subject")
        return read_metadata(metadata, self.required)

    def rows(self) -> Iterator[dict[str, Any]]:
        for entry in self.listed:
            with entry.naming():
                if entry.fault:
                    raise ValueError(entry.fault)
                recording = entry.read_labelled()
                # A row keeps both channels, though a pipeline will mix them.
                if "channels" in entry.cells or not is_plain_stereo(recording, self.layout):
                    recording = as_recording(recording, self.layout, **entry.call_options)
                columns = _columns(entry) | {"label": entry.label}
            yield to_row(recording, source="real", **columns)


class EarbudStudy(Study):
    """Labelled earbud recordings."""

    layout = EARBUD_LAYOUT


class OcosenseStudy(Study):
    """Labelled recordings of OCOsense glasses, or of another jaw sensor."""

    layout: ClassVar[Layout] = {**ANY_JAW_LAYOUT, "imu": Sensor((), takes_any=True)}


class WatchStudy(Study):
    """Labelled recordings of a watch."""

    layout = WRIST_LAYOUT


class AudioStudy(Study):
    """Sound with label files or transcripts."""

    layout = AUDIO_LAYOUT

    def entries(self) -> list[Entry]:
        """Without a metadata.csv, every sound file; its subject is its top folder, or else its own name."""
        if metadata_in(self.data_dir):
            return super().entries()
        files = sorted(
            path.relative_to(self.data_dir)
            for path in self.data_dir.rglob("[!.]*")
            if path.suffix.lower() in SOUND_SUFFIXES
        )
        if not files:
            raise FileNotFoundError(f"{self.data_dir} has no {METADATA} and no sound files")
        # LibriSpeech keeps a chapter's transcripts in one file: a name and its words on each line.
        lines = (
            line
            for path in self.data_dir.rglob("*.trans.txt")
            for line in path.read_text("utf-8").splitlines()
        )
        said = {name: text for name, _, text in (line.partition(" ") for line in lines)}
        return [
            Entry(
                self.data_dir,
                file.as_posix(),
                {"subject": file.with_suffix("").parts[0], "text": said.get(file.stem)},
            )
            for file in files
        ]


class SpeechStudy(AudioStudy):
    """Transcribed speech. Recordings whose speaker is not given count as one person's."""

    required = ("text",)
