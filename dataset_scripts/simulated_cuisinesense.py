"""Write the simulated cuisine study as a Parquet data set."""

from chew_hub.datasets.export import export_command

export_command(
    "simulated-cuisinesense",
    "Simulated cuisine study",
    "Eleven simulated dishes.",
    "apache-2.0",
    reads_files=False,
)
