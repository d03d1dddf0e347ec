"""One `datasets` builder for each source, all with the same row schema."""

from pathlib import Path
from typing import Any

from datasets import load_dataset

from chew_hub.datasets.cuisinesense import CuisineSense, SimulatedCuisineSense
from chew_hub.datasets.daily_sports import DailySports
from chew_hub.datasets.open_sounds import OpenSounds
from chew_hub.datasets.sharing import RecordingSplits, as_recordings, with_cards_licence
from chew_hub.datasets.shizuoka import Shizuoka
from chew_hub.datasets.simulated_earbuds import SimulatedEarbuds
from chew_hub.datasets.simulated_ocosense import SimulatedOcosense
from chew_hub.datasets.simulated_table import SimulatedTable
from chew_hub.datasets.study import AudioStudy, EarbudStudy, OcosenseStudy, SpeechStudy, WatchStudy
from chew_hub.datasets.wisdm import Wisdm

BUILDERS = {
    "earbuds": EarbudStudy,
    "simulated-earbuds": SimulatedEarbuds,
    "ocosense": OcosenseStudy,
    "simulated-ocosense": SimulatedOcosense,
    "audio": AudioStudy,
    "speech": SpeechStudy,
    "shizuoka": Shizuoka,
    "simulated-audio": SimulatedTable,
    "watch": WatchStudy,
    "wisdm": Wisdm,
    "daily-sports": DailySports,
    "open-sounds": OpenSounds,
    "cuisinesense": CuisineSense,
    "simulated-cuisinesense": SimulatedCuisineSense,
}


def build(name: str, **options: Any) -> RecordingSplits:
    """`name` is a builder's, or a saved data set's folder or Hub name."""
    if name not in BUILDERS:
        if "/" not in name and not Path(name).is_dir():
            raise ValueError(
                f"unknown data set {name!r}; expected {', '.join(BUILDERS)}, a folder or a Hub name"
            )
        # Parquet alone: `datasets` would also open a folder of other files, as rows of another schema.
        if Path(name).is_dir() and not any(Path(name).rglob("*.parquet")):
            raise ValueError(
                f"{name} holds no saved data set; for recordings, name a builder and pass data_dir="
            )
        return as_recordings(with_cards_licence(load_dataset(name, **options), name, options))
    builder = BUILDERS[name](**options)
    builder.download_and_prepare()
    return as_recordings(builder.as_dataset())
