"""From a data set of recordings to a data set of labelled windows, ready for Trainer."""

import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import datasets
import joblib
import numpy as np
from datasets.arrow_writer import ArrowWriter
from datasets.fingerprint import generate_random_fingerprint, get_temporary_cache_files_directory
from joblib import Parallel, delayed
from tqdm.auto import tqdm

from chew_hub.datasets.base import digest
from chew_hub.digests import code_digest
from chew_hub.models.configuration import WindowClassifierConfig
from chew_hub.models.feature_extraction import WindowFeatureExtractor
from chew_hub.models.modeling import ANY_KIND
from chew_hub.models.window_labels import INTERRUPTIONS, window_labels
from chew_hub.recording import Recording
from chew_hub.result import MEAL
from chew_hub.training.fitting import column
from chew_hub.writing import atomically

_ORIGIN_COLUMNS = ("id", "subject")
_ARRAYS = {2: datasets.Array2D, 3: datasets.Array3D, 4: datasets.Array4D}

Row = Mapping[str, Any]
Extractor = TypeVar("Extractor", bound=WindowFeatureExtractor)
Batch = dict[str, np.ndarray]


def labelled_recordings(
    rows: Callable[[], Iterable[Row]], extractor: Extractor
) -> Iterator[tuple[Row, Extractor, Recording, np.ndarray]]:
    """One wearer's rows, each with the extractor for that wearer, the recording and its windows' labels.

    `rows` may be called twice.
    """
    fitted = extractor.for_wearer(extractor.prepare(row) for row in rows())
    for row in rows():
        try:
            recording = fitted.prepare(row)
        except ValueError as error:
            raise ValueError(f"{row['id']}: {error}") from error
        if not row["label"] and not recording.intervals:
            warnings.warn(f"{row['id']} has no label and no label file, so it is left out", stacklevel=2)
        yield row, fitted, recording, window_labels(recording, fitted, row["label"])


def labelled_windows(
    rows: Callable[[], Iterable[Row]], extractor: WindowFeatureExtractor, config: WindowClassifierConfig
) -> Iterator[Batch]:
    """The usable, labelled windows of one wearer."""
    label_ids = {config.unclear_label: ANY_KIND, **config.label2id}
    for row, fitted, recording, labels in labelled_recordings(rows, extractor):
        if unknown := set(labels) - {"", *label_ids}:
            known = ", ".join([*label_ids, *INTERRUPTIONS, MEAL])
            raise ValueError(f"{row['id']} has the label {str(min(unknown))!r}; expected {known}")
        for span in fitted.spans(recording):
            features = {name: x.numpy() for name, x in fitted.extract_whole(span).items()}
            features |= fitted.targets(span)
            kept = features["usable"] & (labels[span.windows] != "")
            if kept.any():
                yield {
                    **{name: values[kept] for name, values in features.items()},
                    "labels": np.array([label_ids[label] for label in labels[span.windows][kept]]),
                    **{name: np.full(kept.sum(), str(row[name])) for name in _ORIGIN_COLUMNS},
                }


def _feature(values: np.ndarray) -> Any:
    dtype = "string" if values.dtype.kind == "U" else values.dtype.name
    if values.ndim > 2:
        return _ARRAYS[values.ndim - 1](values.shape[1:], dtype)
    return datasets.Value(dtype) if values.ndim == 1 else datasets.List(datasets.Value(dtype))


def _write(batches: Iterable[Batch], path: Path) -> None:
    """An empty file if there are no batches."""
    with atomically(path) as partial:
        partial.touch()
        writer = None
        for batch in batches:
            if writer is None:
                features = datasets.Features({name: _feature(values) for name, values in batch.items()})
                writer = ArrowWriter(features=features, path=str(partial))
            writer.write_batch(batch)
        if writer is not None:
            writer.finalize()


def _mapped(paths: Iterable[Path]) -> datasets.Dataset:
    """The column `row` keeps each window's place through any later selection."""
    parts = [datasets.Dataset.from_file(str(path)) for path in paths if path.stat().st_size]
    if not parts:
        raise ValueError("the recordings hold no labelled window")
    windows = datasets.concatenate_datasets(parts)
    return windows.add_column(
        "row", np.arange(len(windows)), new_fingerprint=generate_random_fingerprint()
    ).with_format("torch")


def simulated_windows(
    rows_of: Callable[[int], Iterable[Row]],
    seeds: range,
    extractor: WindowFeatureExtractor,
    config: WindowClassifierConfig,
) -> datasets.Dataset:
    """The labelled windows of one simulated wearer for each seed, made on all cores."""

    def windows_of(seed: int) -> Batch:
        batches = list(labelled_windows(lambda: rows_of(seed), extractor, config))
        return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}

    made = Parallel(n_jobs=-1, return_as="generator")(map(delayed(windows_of), seeds))
    path = Path(tempfile.mkdtemp(dir=get_temporary_cache_files_directory())) / "windows.arrow"
    _write(tqdm(made, "Simulating wearers", len(seeds)), path)
    return _mapped([path])


def rows_by_subject(study: datasets.Dataset) -> Sequence[datasets.Dataset]:
    """Each person's rows."""
    subjects = column(study, "subject")
    return [
        study.select(np.flatnonzero(subjects == name)).with_format("numpy") for name in np.unique(subjects)
    ]


def window_dataset(
    study: datasets.Dataset,
    extractor: WindowFeatureExtractor,
    config: WindowClassifierConfig,
    folder: str | Path | None = None,
) -> datasets.Dataset:
    """The study's labelled windows, with the model's inputs, `labels`, `id` and `subject`.

    Per-wearer statistics come from `study` alone, so pass training and test recordings separately. Each
    person's windows are cached, in `folder` or beside the `datasets` cache, and mapped from there.
    """
    cache = Path(folder or Path(datasets.config.HF_DATASETS_CACHE, "chew_hub_windows"))
    code = code_digest(__name__, type(extractor).__module__)
    settings = (extractor.to_json_string(), config.labels, config.unclear_label, code)
    paths = []
    for rows in tqdm(rows_by_subject(study), "Features", unit="person", delay=2):
        paths.append(cache / f"{joblib.hash((settings, digest(rows)))}.arrow")
        if not paths[-1].exists():
            _write(labelled_windows(rows.__iter__, extractor, config), paths[-1])
    return _mapped(paths)
