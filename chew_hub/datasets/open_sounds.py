from collections.abc import Iterator
from typing import Any

from chew_hub.datasets.base import FolderBuilder
from chew_hub.readers.formats.delimited import read_delimited
from chew_hub.readers.formats.sound import read_sound
from chew_hub.recording import Recording
from chew_hub.sensors.rows import to_row
from chew_hub.simulation.sounds import catalogue

# The catalogue's turns leave no swallows for testing, so these authors' are set aside: every fourth by name.
_SWALLOW_TEST_TURN = 4


class OpenSounds(FolderBuilder):
    """Openly licensed speech, mouth sounds and noise. `condition` is train, validation or test, by source."""

    def rows(self) -> Iterator[dict[str, Any]]:
        lists = {
            "mouth-sounds/credits.csv": "file",
            "librispeech/metadata.csv": "file_name",
            "common-voice-ja/metadata.csv": "file_name",
        }
        facts = {
            (self.data_dir / name).parent / entry[column]: entry
            for name, column in lists.items()
            for entry in read_delimited(self.data_dir / name, column).to_dict("records")
        }
        files = list(catalogue(self.data_dir))
        sources = {
            file.path: facts.get(file.path, {}).get("author")
            or facts.get(file.path, {}).get("speaker")
            or file.path.parent.name
            for file in files
        }
        others = {sources[file.path] for file in files if file.kind != "swallowing"}
        swallowers = {
            sources[file.path] for file in files if file.kind == "swallowing" and file.split == "train"
        }
        tested = sorted(swallowers - others)[::_SWALLOW_TEST_TURN]
        for path, kind, split in files:
            yield to_row(
                Recording({"audio": read_sound(path)[0]}),
                id=path.relative_to(self.data_dir).as_posix(),
                subject=sources[path],
                label=None if kind == "speech" else kind,
                text=facts.get(path, {}).get("text"),
                condition="test" if sources[path] in tested else split,
                source="real",
            )
