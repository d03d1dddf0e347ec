"""Turn a folder of sound with label files into a Parquet data set."""

from chew_hub.datasets.export import export_command

export_command("audio", "Eating sounds", "Labelled recordings of people. Keep them private.")
