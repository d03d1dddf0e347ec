"""Writing a data set as a Parquet folder with a card, which plain `datasets.load_dataset` opens."""

import argparse
from pathlib import Path

import datasets
from huggingface_hub import DatasetCard, DatasetCardData

from chew_hub.datasets import build
from chew_hub.readers.rows import ROW_FORMAT_VERSION


def save_parquet(
    study: datasets.Dataset, folder: Path, title: str, description: str, licence: str = "other"
) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise FileExistsError(f"{folder} already exists and is not empty")
    (folder / "data").mkdir(parents=True)
    study.to_parquet(folder / "data" / "train-00000-of-00001.parquet", batch_size=4)
    configs = [{"config_name": "default", "data_files": [{"split": "train", "path": "data/train-*"}]}]
    metadata = DatasetCardData(pretty_name=title, license=licence, tags=["chew-hub"], configs=configs)
    sources, people = " and ".join(study.unique("source")), len(study.unique("subject"))
    DatasetCard(
        f"---\n{metadata.to_yaml()}\n---\n\n# {title}\n\n{description}\n\n"
        f"{len(study)} {sources} recordings of {people} people, in chew_hub's row format, version "
        f"{ROW_FORMAT_VERSION}. A row is one recording: `streams` holds each sensor's rate, channels, units "
        "and samples, and `intervals` its labels, in seconds.\n"
    ).save(folder / "README.md")


def export_command(
    name: str, title: str, description: str, licence: str = "other", reads_files: bool = True
) -> None:
    """The whole of a script in dataset_scripts/."""
    parser = argparse.ArgumentParser(description=f"{title}: write a Parquet folder with a card.")
    if reads_files:
        parser.add_argument("data_dir", type=Path)
    else:
        parser.add_argument("--subjects", type=int, default=8)
    parser.add_argument("out", type=Path)
    options = vars(parser.parse_args())
    out = options.pop("out")
    try:
        save_parquet(build(name, **options)["train"], out, title, description, licence)
    except (ValueError, OSError) as error:
        parser.exit(1, f"{error}\n")
