from collections.abc import Iterator
from typing import Any

from chew_hub.datasets.base import FolderBuilder
from chew_hub.readers.studies.shizuoka import TEST_PEOPLE, read_shizuoka
from chew_hub.sensors.rows import to_row


class Shizuoka(FolderBuilder):
    """Shizuoka University's skin-contact corpus. `condition` is train or test, by the authors' split."""

    def rows(self) -> Iterator[dict[str, Any]]:
        for name, person, food, recording in read_shizuoka(self.data_dir):
            split = "test" if person in TEST_PEOPLE else "train"
            yield to_row(recording, id=name, subject=person, food=food, condition=split, source="real")
