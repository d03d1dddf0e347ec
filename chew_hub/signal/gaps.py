"""Finding and bridging stretches of absent samples."""

from itertools import pairwise

import numpy as np


def runs(values: np.ndarray) -> list[tuple[int, int]]:
    """The half-open index range of each run of equal values."""
    if not len(values):
        return []
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return list(pairwise(edges))


def true_runs(flags: np.ndarray) -> list[tuple[int, int]]:
    """The half-open index range of each run of True."""
    return [(first, last) for first, last in runs(flags) if flags[first]]


def bridge(block: np.ndarray) -> np.ndarray | None:
    """Fills non-finite samples of (channels, time) in place with straight lines, so that filters can run.

    Returns where they were, or None if there were none.
    """
    finite = np.isfinite(block)
    if finite.all():
        return None
    absent = ~finite
    for row, holes in zip(block, absent, strict=True):
        if holes.all():
            row.fill(0)
        elif holes.any():
            changes = np.flatnonzero(holes[1:] != holes[:-1])
            shores = changes + holes[changes]
            row[holes] = np.interp(np.flatnonzero(holes), shores, row[shores])
    return absent
