"""Turn a folder of labelled OCOsense recordings into a Parquet data set."""

from chew_hub.datasets.export import export_command

export_command("ocosense", "Glasses chewing study", "Labelled recordings of people. Keep them private.")
