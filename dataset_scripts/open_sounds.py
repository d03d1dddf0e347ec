"""Turn the folder of open sounds into a Parquet data set."""

from chew_hub.datasets.export import export_command
from chew_hub.simulation.sounds import CREDIT

export_command(
    "open-sounds", "Open speech and mouth sounds", f"Each clip has its own licence. Credit: {CREDIT}."
)
