"""Turn the CuisineSense download into a Parquet data set."""

from chew_hub.datasets.export import export_command

export_command(
    "cuisinesense",
    "CuisineSense",
    "From the Kaggle data set yinjiaxi/original-food-intake-data, whose terms apply.",
)
