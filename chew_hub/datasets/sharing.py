"""Data sets that save as a Parquet folder with a card, and go to the Hub as private by default."""

import functools
import inspect
import math
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import datasets
from huggingface_hub import DatasetCard, DatasetCardData, hf_hub_download
from huggingface_hub.errors import EntryNotFoundError

from chew_hub.hub import CARD, WRITTEN_BY, licence_id, upload
from chew_hub.sensors.rows import ROW_FORMAT_VERSION
from chew_hub.writing import new_folder

_SHARD_BYTES = 500e6


def _card_text(splits: Mapping[str, datasets.Dataset], title: str, description: str, name: str) -> str:
    columns: dict[str, set[str]] = {"source": set(), "subject": set()}
    for rows in splits.values():
        for column in columns.keys() & rows.column_names:
            columns[column].update(rows.with_format(None)[column])
    sources = " and ".join(sorted(filter(None, columns["source"])))
    description = description or next(iter(splits.values())).info.description
    return (
        f"\n{WRITTEN_BY}\n\n# {title}\n\n{description}\n\n"
        f"{sum(map(len, splits.values()))} {sources} recordings of "
        f"{len(columns['subject'])} people, in chew_hub's row format, version {ROW_FORMAT_VERSION}. A row is "
        "one recording: `streams` holds each sensor's rate, channels, units and samples, and `intervals` its "
        "labels, in seconds.\n\n"
        f'```python\nimport chew_hub\n\nstudy = chew_hub.load_dataset("{name}")\n```\n'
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
        self,
        folder: str | Path,
        title: str = "Recordings",
        description: str = "",
        licence: str = "",
        name: str = "FOLDER",
    ) -> None:
        """Writes a folder that plain `datasets.load_dataset` opens.

        Args:
            title, description, name: For the card. `name` is what it says to load the data set by.
            licence: A Hub id. By default that of the rows' source, or else `other`.
        """
        splits = self._by_split()
        stated = next(iter(splits.values())).info.license
        licence = licence_id(licence) if licence else licence_id(stated, "other")
        with new_folder(Path(folder)) as partial:
            (partial / "data").mkdir()
            for split, rows in splits.items():
                size = rows.data.nbytes * len(rows) / max(1, len(rows.data))
                count = max(1, min(len(rows), math.ceil(size / _SHARD_BYTES)))
                for index in range(count):
                    file = partial / "data" / f"{split}-{index:05}-of-{count:05}.parquet"
                    rows.shard(count, index).to_parquet(file, batch_size=4)
            metadata = DatasetCardData(pretty_name=title, license=licence, tags=["chew-hub"])
            DatasetCard(
                f"---\n{metadata.to_yaml()}\n---\n{_card_text(splits, title, description, name)}"
            ).save(partial / CARD)

    def push_to_hub(
        self, repo_id: str, *, private: bool | None = None, licence: str = "", **options: Any
    ) -> Any:
        """Uploads that folder, over the same splits. The repository is private unless `private=False`."""
        splits = self._by_split()
        if "split" in options and isinstance(self, datasets.Dataset):
            splits = {options.pop("split"): self}
        with tempfile.TemporaryDirectory() as scratch:
            folder, stale = Path(scratch, "rows"), [f"data/{split}-*" for split in splits]
            RecordingSplits(splits).save_pretrained(folder, repo_id.rpartition("/")[2], "", licence, repo_id)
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


def with_cards_licence(loaded: Any, name: str, options: Mapping[str, Any]) -> Any:
    """What `datasets` loaded from the folder or repository `name`, told the licence that its card states."""
    hub = {key: options[key] for key in ("revision", "token") if key in options}
    with suppress(OSError, ValueError, EntryNotFoundError):  # It need not have a card.
        card = (
            Path(name, CARD)
            if Path(name).is_dir()
            else hf_hub_download(name, CARD, repo_type="dataset", **hub)
        )
        licence = DatasetCard(Path(card).read_text("utf-8")).data.get("license")
        for rows in loaded.values() if isinstance(loaded, dict) else [loaded]:
            rows.info.license = licence if isinstance(licence, str) else ""
    return loaded
