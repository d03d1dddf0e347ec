"""Data sets that save as a Parquet folder with a card, and go to the Hub as private by default."""

import functools
import inspect
import math
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import datasets
from huggingface_hub import DatasetCard, DatasetCardData

from chew_hub.hub import CARD, WRITTEN_BY, upload
from chew_hub.sensors.rows import ROW_FORMAT_VERSION
from chew_hub.writing import new_folder

_SHARD_BYTES = 500e6


def _card_text(splits: Mapping[str, datasets.Dataset], title: str, description: str) -> str:
    columns: dict[str, set[str]] = {"source": set(), "subject": set()}
    for rows in splits.values():
        for name in columns.keys() & rows.column_names:
            columns[name].update(rows.with_format(None)[name])
    sources = " and ".join(sorted(filter(None, columns["source"])))
    description = description or next(iter(splits.values())).info.description
    return (
        f"\n{WRITTEN_BY}\n\n# {title}\n\n{description}\n\n"
        f"{sum(map(len, splits.values()))} {sources} recordings of "
        f"{len(columns['subject'])} people, in chew_hub's row format, version {ROW_FORMAT_VERSION}. A row is "
        "one recording: `streams` holds each sensor's rate, channels, units and samples, and `intervals` its "
        "labels, in seconds.\n"
    )


def _keeping_kind(method: Callable[..., Any]) -> Callable[..., Any]:
    return functools.wraps(method)(lambda *args, **kwargs: as_recordings(method(*args, **kwargs)))


class _Sharing:
    def __init_subclass__(cls) -> None:
        """`datasets` gives plain data sets from its methods, which would be pushed as public."""
        for name, method in inspect.getmembers(cls.__bases__[-1], inspect.isfunction):
            is_static = isinstance(inspect.getattr_static(cls, name), staticmethod)
            if not (name.startswith("_") or is_static or hasattr(_Sharing, name)):
                setattr(cls, name, _keeping_kind(method))

    def _by_split(self) -> Mapping[str, datasets.Dataset]:
        return self if isinstance(self, datasets.DatasetDict) else {"train": self}

    def save_pretrained(
        self, folder: str | Path, title: str = "Recordings", description: str = "", licence: str = "other"
    ) -> None:
        """Writes a folder that plain `datasets.load_dataset` opens."""
        splits = self._by_split()
        with new_folder(Path(folder)) as partial:
            (partial / "data").mkdir()
            for split, rows in splits.items():
                size = rows.data.nbytes * len(rows) / max(1, len(rows.data))
                count = max(1, min(len(rows), math.ceil(size / _SHARD_BYTES)))
                for index in range(count):
                    file = partial / "data" / f"{split}-{index:05}-of-{count:05}.parquet"
                    rows.shard(count, index).to_parquet(file, batch_size=4)
            metadata = DatasetCardData(pretty_name=title, license=licence, tags=["chew-hub"])
            DatasetCard(f"---\n{metadata.to_yaml()}\n---\n{_card_text(splits, title, description)}").save(
                partial / CARD
            )

    def push_to_hub(self, repo_id: str, *, private: bool | None = None, **options: Any) -> Any:
        """Uploads that folder, over the same splits. The repository is private unless `private=False`."""
        splits = self._by_split()
        if "split" in options and isinstance(self, datasets.Dataset):
            splits = {options.pop("split"): self}
        with tempfile.TemporaryDirectory() as scratch:
            folder, stale = Path(scratch, "rows"), [f"data/{split}-*" for split in splits]
            RecordingSplits(splits).save_pretrained(folder, repo_id.rpartition("/")[2])
            return upload(folder, repo_id, "dataset", private, delete_patterns=stale, **options)


class Recordings(_Sharing, datasets.Dataset):
    """One split. What its methods give, such as a filtered copy, is as careful."""


class RecordingSplits(_Sharing, datasets.DatasetDict):
    """Splits by name, each a `Recordings`."""


def as_recordings(value: Any) -> Any:
    """A data set, or its splits, as our own kind over the same rows. Anything else is left as it is."""
    if type(value) is datasets.Dataset:
        # As `copy.copy` would make it. The constructor cannot be given a selection without copying the rows.
        return Recordings.__new__(Recordings).__setstate__(vars(value))
    if type(value) is datasets.DatasetDict:
        return RecordingSplits({split: as_recordings(rows) for split, rows in value.items()})
    return value
