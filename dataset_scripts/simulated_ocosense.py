"""Write the simulated glasses study as a Parquet data set."""

from chew_hub.datasets.export import export_command

export_command(
    "simulated-ocosense",
    "Simulated glasses study",
    "Lab takes and free-living days.",
    "apache-2.0",
    reads_files=False,
)
