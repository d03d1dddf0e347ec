"""From a data set of recordings to a data set of labelled windows, ready for Trainer."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import torch
from datasets.arrow_writer import ArrowWriter
from datasets.fingerprint import get_temporary_cache_files_directory
from joblib import Parallel, delayed
from tqdm.auto import tqdm

from chew_hub.models.configuration import MEAL, WindowClassifierConfig
from chew_hub.models.feature_extraction import WindowFeatureExtractor
from chew_hub.models.modeling import ANY_KIND
from chew_hub.recording import Interval, Recording
from chew_hub.training.fitting import column

# CHOMP drops the windows near a swallow or a pause for the next bite, whose timing is never exact.
INTERRUPTIONS = ("swallow", "pause", "bite")
EXCLUSION_S = 1.0
_ORIGIN_COLUMNS = ("id", "subject")
_ARRAYS = {2: datasets.Array2D, 3: datasets.Array3D, 4: datasets.Array4D}

Row = Mapping[str, Any]
Batch = dict[str, np.ndarray]


def window_labels(
    recording: Recording, extractor: WindowFeatureExtractor, whole_label: str | None
) -> np.ndarray:
    """Each window's label, or "" for one to leave out. `whole_label` covers what no interval does."""
    grid, intervals, reached = extractor.grid(recording), list(recording.intervals), 0.0
    if whole_label:
        marked = sorted(interval for interval in intervals if interval.label not in INTERRUPTIONS)
        for start, end, _ in [*marked, Interval(grid.duration_s, grid.duration_s, "")]:
            if start > reached:
                intervals.append(Interval(reached, start, whole_label))
            reached = max(reached, end)
    # A meal is neither chewing throughout nor `other`, so only the labels within it count.
    intervals = [interval for interval in intervals if interval.label != MEAL]
    return grid.labels(intervals, INTERRUPTIONS, EXCLUSION_S, extractor.label_margin_s)


def labelled_windows(
    rows: Callable[[], Iterable[Row]], extractor: WindowFeatureExtractor, config: WindowClassifierConfig
) -> Iterator[Batch]:
    """The usable, labelled windows of one wearer. `rows` gives their recordings, and may be called twice."""
    label_ids = {config.unclear_label: ANY_KIND, **config.label2id}
    fitted = extractor.for_wearer(extractor.prepare(row) for row in rows())
    for row in rows():
        recording = fitted.prepare(row)
        labels = window_labels(recording, fitted, row["label"])
        if unknown := set(labels) - {"", *label_ids}:
            known = ", ".join([*label_ids, *INTERRUPTIONS, MEAL])
            raise ValueError(f"{row['id']} has the label {min(unknown)!r}; expected {known}")
        for span in fitted.spans(recording):
            features = {name: x.numpy() for name, x in fitted.extract(span, torch.device("cpu")).items()}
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


def store_windows(batches: Iterable[Batch], folder: str | Path | None = None) -> datasets.Dataset:
    """Writes the batches to disk, in `folder` or a temporary one, and maps them into memory.

    The column `row` keeps each window's place in the file through any later selection.
    """
    path = str(Path(tempfile.mkdtemp(dir=folder or get_temporary_cache_files_directory())) / "windows.arrow")
    writer, stored = None, 0
    for windows in batches:
        batch = {**windows, "row": stored + np.arange(len(windows["labels"]))}
        stored += len(windows["labels"])
        if writer is None:
            writer = ArrowWriter(
                features=datasets.Features({n: _feature(v) for n, v in batch.items()}), path=path
            )
        writer.write_batch(batch)
    if writer is None:
        raise ValueError("the recordings hold no labelled window")
    writer.finalize()
    return datasets.Dataset.from_file(path).with_format("torch")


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
    return store_windows(tqdm(made, "Simulating wearers", len(seeds)))


def rows_by_subject(study: datasets.Dataset) -> Sequence[datasets.Dataset]:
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

    Per-wearer statistics come from `study` alone, so pass training and test recordings separately.
    """
    wearers = rows_by_subject(study)
    return store_windows(
        (b for rows in wearers for b in labelled_windows(rows.__iter__, extractor, config)), folder
    )
