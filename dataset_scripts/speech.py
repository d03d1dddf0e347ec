"""Turn a folder of transcribed speech into a Parquet data set."""

from chew_hub.datasets.export import export_command

export_command("speech", "Transcribed speech", "The terms of the speech corpus apply.")
