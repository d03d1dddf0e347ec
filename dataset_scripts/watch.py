"""Turn a folder of labelled watch recordings into a Parquet data set."""

from chew_hub.datasets.export import export_command

export_command("watch", "Watch eating study", "Labelled recordings of people. Keep them private.")
