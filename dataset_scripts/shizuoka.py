"""Turn the Shizuoka skin-contact microphone corpus into a Parquet data set."""

from chew_hub.datasets.export import export_command

export_command("shizuoka", "Skin-contact eating sounds", "From Shizuoka University, whose terms apply.")
