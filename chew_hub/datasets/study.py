from collections.abc import Iterator
from typing import Any, ClassVar

from chew_hub.datasets.base import FolderBuilder
from chew_hub.readers.formats.sound import SOUND_SUFFIXES
from chew_hub.readers.studies.metadata import METADATA, Entry, metadata_in, read_metadata
from chew_hub.sensors.devices import ANY_JAW_LAYOUT, AUDIO_LAYOUT, EARBUD_LAYOUT, WRIST_LAYOUT
from chew_hub.sensors.inputs import as_recording, is_plain_stereo
from chew_hub.sensors.layout import Layout, Sensor
from chew_hub.sensors.rows import to_row

UNKNOWN_SPEAKER = "unknown"


class Study(FolderBuilder):
    """A user's labelled recordings, listed in a metadata.csv. Subclasses name the device's layout."""

    layout: ClassVar[Layout]
    required: ClassVar[tuple[str, ...]] = ("subject",)

    def entries(self) -> list[Entry]:
        if not (metadata := metadata_in(self.data_dir)):
            raise FileNotFoundError(f"{self.data_dir} has no {METADATA}, to list each file and its subject")
        return read_metadata(metadata, self.required)

    def rows(self) -> Iterator[dict[str, Any]]:
        for entry in self.entries():
            with entry.naming():
                recording = entry.read_labelled()
                # A row keeps both channels, though a pipeline will mix them.
                if "channels" in entry.cells or not is_plain_stereo(recording, self.layout):
                    recording = as_recording(recording, self.layout, **entry.call_options)
            columns = {name: entry.cells.get(name) for name in ("label", "food", "condition", "text")}
            subject = entry.cells.get("subject", UNKNOWN_SPEAKER)
            yield to_row(recording, id=entry.file, subject=subject, source="real", **columns)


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
