"""One `datasets` builder for each source, all with the same row schema."""

from typing import Any

from datasets import DatasetDict

from chew_hub.datasets.cuisinesense import CuisineSense, SimulatedCuisineSense
from chew_hub.datasets.simulated_earbuds import SimulatedEarbuds
from chew_hub.datasets.simulated_ocosense import SimulatedOcosense
from chew_hub.datasets.study import EarbudStudy, OcosenseStudy, WatchStudy
from chew_hub.datasets.wisdm import Wisdm

BUILDERS = {
    "earbuds": EarbudStudy,
    "simulated-earbuds": SimulatedEarbuds,
    "ocosense": OcosenseStudy,
    "simulated-ocosense": SimulatedOcosense,
    "watch": WatchStudy,
    "wisdm": Wisdm,
    "cuisinesense": CuisineSense,
    "simulated-cuisinesense": SimulatedCuisineSense,
}


def build(name: str, **options: Any) -> DatasetDict:
    if name not in BUILDERS:
        raise ValueError(f"unknown data set {name!r}; expected {', '.join(BUILDERS)}")
    builder = BUILDERS[name](**options)
    builder.download_and_prepare()
    return builder.as_dataset()
