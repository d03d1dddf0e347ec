"""The command line of the scripts in dataset_scripts/."""

import argparse
from pathlib import Path

from chew_hub.datasets import build
from chew_hub.writing import refuse_to_overwrite


def export_command(
    name: str, title: str, description: str, licence: str = "other", reads_files: bool = True
) -> None:
    """Saves the builder `name`'s rows with a card. Without `reads_files`, it simulates them."""
    parser = argparse.ArgumentParser(description=f"{title}: write a Parquet folder with a card.")
    if reads_files:
        parser.add_argument("data_dir", type=Path)
    else:
        parser.add_argument("--subjects", type=int, default=8)
    parser.add_argument("out", type=Path)
    options = vars(parser.parse_args())
    try:
        refuse_to_overwrite(out := options.pop("out"))
        build(name, **options).save_pretrained(out, title, description, licence)
    except (ValueError, OSError) as error:
        parser.exit(1, f"{error}\n")
