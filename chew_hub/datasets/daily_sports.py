import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from chew_hub.datasets.base import FolderBuilder
from chew_hub.recording import Recording, Stream
from chew_hub.result import OTHER
from chew_hub.sensors.devices import MOTION_CHANNELS
from chew_hub.sensors.rows import to_row

_FILE = re.compile(r"p(\d+)-(a\d+)\.npz")


class DailySports(FolderBuilder):
    """Daily and Sports Activities, wrists only: it has no eating. By Barshan and Altun; CC BY 4.0."""

    def rows(self) -> Iterator[dict[str, Any]]:
        """From files such as p1-a01.npz, whose `x` is the right wrist's six channels and then the left's."""
        takes = [
            (path, name) for path in sorted(self.data_dir.iterdir()) if (name := _FILE.fullmatch(path.name))
        ]
        if not takes:
            raise ValueError(f"{self.data_dir} holds no file such as p1-a01.npz")
        for path, name in takes:
            with np.load(path) as stored:
                wrists, rate = np.split(stored["x"].astype(np.float32), 2), float(stored["sampling_rate"])
            for side, samples in zip(("right", "left"), wrists, strict=True):
                recording = Recording({"watch": Stream(samples, rate, MOTION_CHANNELS)})
                cells = {
                    "subject": f"sports-{name[1]}",
                    "label": OTHER,
                    "condition": name[2],
                    "source": "real",
                }
                yield to_row(recording, id=f"{path.stem}/{side}", **cells)
