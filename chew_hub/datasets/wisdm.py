from collections.abc import Iterator
from typing import Any

from chew_hub.datasets.base import FolderBuilder
from chew_hub.readers.studies.wisdm import ACTIVITIES, FOODS, read_wisdm
from chew_hub.sensors.rows import to_row


class Wisdm(FolderBuilder):
    """WISDM 2019, watch only: five foods and 13 other activities. By Gary Weiss; CC BY 4.0."""

    licence = "cc-by-4.0"

    def rows(self) -> Iterator[dict[str, Any]]:
        for person, code, recording in read_wisdm(self.data_dir):
            labels = {
                "label": FOODS.get(code, "other"),
                "food": FOODS.get(code),
                "condition": ACTIVITIES[code],
            }
            yield to_row(recording, id=f"{person}/{code}", subject=person, source="real", **labels)
