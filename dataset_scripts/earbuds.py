"""Turn a folder of labelled earbud recordings into a Parquet data set."""

from chew_hub.datasets.export import export_command

export_command("earbuds", "Earbud chewing study", "Labelled earbud recordings of people. Keep them private.")
