"""Cutting a study into folds."""

from collections.abc import Iterator
from typing import Any

import datasets
import numpy as np

from chew_hub.sensors.rows import from_row
from chew_hub.training.fitting import column
from chew_hub.training.windows import INTERRUPTIONS, Row

WITHIN_PERSON = "within-person"


def leave_one_out(
    study: datasets.Dataset, by: str, folds: int | None = None
) -> Iterator[tuple[str, datasets.Dataset, datasets.Dataset]]:
    """(name, train, test) for each value of the column `by`, or for `folds` groups of them.

    Recordings without a value, such as those without food, are dealt out among the folds.
    """
    values = column(study, by).astype(object)
    blank = np.array([not value for value in values])
    names = sorted(set(values[~blank]))
    folds = len(names) if folds is None else folds
    if not 2 <= folds <= len(names):
        raise ValueError(f"cannot make {max(folds, 2)} folds by {by}: the study has {len(names)}")
    values[blank] = np.random.default_rng(0).permutation(np.resize(names, blank.sum()))
    for fold in range(folds):
        tested = np.isin(values, names[fold::folds])
        yield (
            "+".join(names[fold::folds]),
            study.select(np.flatnonzero(~tested)),
            study.select(np.flatnonzero(tested)),
        )


def within_person(study: datasets.Dataset) -> tuple[str, datasets.Dataset, datasets.Dataset]:
    """CuisineSense's split: the middle ninth of each recording is the test, so nobody in it is new."""

    def hiding(*ninths: tuple[int, int]) -> datasets.Dataset:
        def hide(row: Row) -> dict[str, Any]:
            ninth_s = from_row(row).duration_s / 9
            hidden = [
                {"start": a * ninth_s, "end": b * ninth_s, "label": INTERRUPTIONS[0]} for a, b in ninths
            ]
            return {"intervals": [*row["intervals"], *hidden]}

        return study.map(hide, features=study.features, writer_batch_size=4)

    return WITHIN_PERSON, hiding((4, 5)), hiding((0, 4), (5, 9))
