"""Write the synthetic meals as a Parquet data set."""

from chew_hub.datasets.export import export_command

export_command(
    "simulated-audio",
    "Simulated meal sounds",
    "Synthetic sound. No person was recorded.",
    "apache-2.0",
    reads_files=False,
)
