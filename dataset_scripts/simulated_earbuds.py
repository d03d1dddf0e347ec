"""Write the simulated earbud study as a Parquet data set. All of its sound is synthetic."""

from chew_hub.datasets.export import export_command

export_command(
    "simulated-earbuds",
    "Simulated earbud study",
    "Simulated wearers chewing on each side.",
    "apache-2.0",
    reads_files=False,
)
