"""The row schema, and the builder that every source extends."""

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import datasets
import joblib
from datasets import List, Value

from chew_hub.digests import code_digest, digest_of
from chew_hub.readers.formats.sound import SOUND_SUFFIXES
from chew_hub.sensors.rows import ROW_FORMAT_VERSION, TEXT_COLUMNS
from chew_hub.writing import own_outputs

_TEXT, _SECONDS = Value("string"), Value("float64")
ROW_FEATURES = datasets.Features(
    {
        "format_version": Value("int32"),
        **dict.fromkeys(TEXT_COLUMNS, _TEXT),
        "streams": List(
            {
                "name": _TEXT,
                "sampling_rate": Value("float64"),
                "start_s": _SECONDS,
                "channels": List(_TEXT),
                "units": List(_TEXT),
                "samples": List(List(Value("float32"))),
            }
        ),
        "intervals": List({"start": _SECONDS, "end": _SECONDS, "label": _TEXT}),
        "start_time": _TEXT,
        "alignment": {"offset_s": _SECONDS, "method": _TEXT},
        "notes": List(_TEXT),
    }
)


def _state(files: Iterable[Path]) -> list[tuple[str, int, int]]:
    return sorted((str(p), p.stat().st_size, p.stat().st_mtime_ns) for p in files if p.exists())


@lru_cache(maxsize=1)  # `train` and its folds both ask.
def digest(study: datasets.Dataset) -> str:
    """Of what the rows hold, however they were selected."""
    return joblib.hash([joblib.hash(row, coerce_mmap=True) for row in study.with_format("numpy")])


class RecordingBuilder(datasets.GeneratorBasedBuilder):
    """Subclasses implement `rows`. There is one split, `train`: split by `subject` yourself, or use folds."""

    VERSION = datasets.Version(f"{ROW_FORMAT_VERSION}.0.0")
    DEFAULT_WRITER_BATCH_SIZE = 4
    # The Hub's id of its data's licence, where that is known.
    licence = ""
    # Of the files in its folder, the endings of those that it may read.
    suffixes: tuple[str, ...] = (*SOUND_SUFFIXES, ".csv", ".txt", ".npz")

    def __init__(self, folder: str | Path | None, settings: Any, cache_dir: str | Path | None) -> None:
        self.folder = Path(folder).resolve() if folder is not None else None
        if self.folder and not self.folder.is_dir():
            raise FileNotFoundError(f"{folder} is not a folder")
        own = (type(self).__name__, code_digest(type(self).__module__), joblib.hash(settings))
        name = digest_of(*own, self.folder, _state(self.files()))[:16]
        super().__init__(cache_dir=cache_dir and str(cache_dir), config_name=name)

    def files(self) -> Iterator[Path]:
        """Those that its rows rest on. A change to any other leaves the cache as it is."""
        for root, folders, names in os.walk(self.folder, followlinks=True) if self.folder else ():
            ours = {path.name for path in own_outputs(Path(root))}
            folders[:] = [name for name in folders if name not in ours and not name.startswith(".")]
            yield from (Path(root, n) for n in names if n not in ours and n.lower().endswith(self.suffixes))

    def rows(self) -> Iterator[dict[str, Any]]:
        raise NotImplementedError

    def download_and_prepare(self, *args: Any, **kwargs: Any) -> None:
        try:
            super().download_and_prepare(*args, **kwargs)
        except datasets.exceptions.DatasetGenerationError as error:
            raise error.__cause__ or error from None  # The cause names the file and the line.

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(
            description=self.__doc__ or "", features=ROW_FEATURES, license=self.licence
        )

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(name="train")]

    def _generate_examples(self, **kwargs: Any) -> Iterator[tuple[int, dict[str, Any]]]:
        return enumerate(self.rows())


class FolderBuilder(RecordingBuilder):
    """A source that is a folder of files, and has no other setting."""

    def __init__(self, data_dir: str | Path, cache_dir: str | Path | None = None) -> None:
        super().__init__(data_dir, None, cache_dir)
        self.data_dir = Path(data_dir)
