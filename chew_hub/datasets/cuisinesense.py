import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from chew_hub.datasets.base import FolderBuilder, RecordingBuilder
from chew_hub.readers.devices.cuisinesense import CuisineSenseReader, read_cuisinesense_take
from chew_hub.readers.registry import from_zero
from chew_hub.sensors.devices import CUISINE_LAYOUT
from chew_hub.sensors.layout import conform
from chew_hub.sensors.rows import to_row
from chew_hub.simulation.cuisine_study import SIMULATED_MARKER, write_cuisine_study


def _rows(folder: Path) -> Iterator[dict[str, Any]]:
    takes = [path.parent.parent for path in sorted(folder.rglob("accData.txt"))]
    if not (takes := list(filter(CuisineSenseReader().matches, takes))):
        raise ValueError(f"{folder} holds no <NN_Food>/<person>/Others/accData.txt")
    for take in takes:
        dish = re.sub(r"^\d+_", "", take.parent.name)
        recording = conform(from_zero(read_cuisinesense_take(take, dish)), CUISINE_LAYOUT)
        source = "simulated" if (take.parent.parent / SIMULATED_MARKER).exists() else "real"
        yield to_row(
            recording, id=take.relative_to(folder).as_posix(), subject=take.name, food=dish, source=source
        )


class CuisineSense(FolderBuilder):
    """The CuisineSense download: people eating Chinese dishes, with a watch and glasses."""

    suffixes = (".csv", ".txt", SIMULATED_MARKER.lower())

    def rows(self) -> Iterator[dict[str, Any]]:
        return _rows(self.data_dir)


class SimulatedCuisineSense(RecordingBuilder):
    """Simulated people eating 11 dishes, written in the CuisineSense layout and read back."""

    def __init__(
        self, subjects: int = 6, duration_s: float = 120.0, seed: int = 0, cache_dir: str | Path | None = None
    ) -> None:
        self.settings = subjects, duration_s, seed
        super().__init__(None, self.settings, cache_dir)

    def rows(self) -> Iterator[dict[str, Any]]:
        with tempfile.TemporaryDirectory() as folder:
            write_cuisine_study(Path(folder), *self.settings)
            yield from _rows(Path(folder))
