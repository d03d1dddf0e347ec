"""Turn the unpacked WISDM 2019 download into a Parquet data set."""

from chew_hub.datasets.export import export_command

export_command(
    "wisdm",
    "WISDM 2019, watch",
    "By Gary Weiss, Fordham University (UCI data set 507). Resampled to 20 Hz.",
    "cc-by-4.0",
)
