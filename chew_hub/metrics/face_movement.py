"""The glasses paper's statistics: how much the cheeks and temples move in each activity."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import scipy

from chew_hub.recording import Stream
from chew_hub.sensors.devices import OCO_LAYOUT, millimetres_per_unit
from chew_hub.sensors.inputs import as_recording
from chew_hub.signal.resampling import resample

_RATE, _SMOOTHING = 50, 15
PLACES = ("cheek", "temple")


def _movement_mm(stream: Stream, place: str) -> np.ndarray:
    """Left plus right vector magnitude in each sample, through a 0.3 s rolling median."""
    channels = dict(
        zip(stream.channels, resample(stream, _RATE).data * millimetres_per_unit(stream), strict=True)
    )
    if absent := {f"{side}_{place}_{axis}" for side in ("left", "right") for axis in "xy"} - channels.keys():
        raise ValueError(f"the movement statistics need the channel {min(absent)}")
    total = sum(
        np.hypot(channels[f"{side}_{place}_x"], channels[f"{side}_{place}_y"]) for side in ("left", "right")
    )
    return pd.Series(total).rolling(_SMOOTHING, center=True).median().dropna().to_numpy()


def movement_statistics(
    study: Iterable[Mapping[str, Any]], conditions: Sequence[str] = ("eating", "talking", "clenching")
) -> dict[str, Any]:
    """For cheek and temple: each person's mean, their median, and a Wilcoxon test of each pair of conditions.

    Only people recorded in every condition count. P values are Bonferroni-corrected over a place's pairs.
    """
    samples: dict[tuple[str, str, str], list[np.ndarray]] = defaultdict(list)
    for row in study:
        if row["condition"] in conditions:
            stream = as_recording(row, OCO_LAYOUT).streams["oco"]
            for place in PLACES:
                samples[place, row["subject"], row["condition"]].append(_movement_mm(stream, place))
    people = sorted({p for _, p, _ in samples if all((PLACES[0], p, c) in samples for c in conditions)})
    if len(people) < 2:
        raise ValueError(f"the tests need two people or more with every condition of {', '.join(conditions)}")
    pairs, statistics = list(combinations(conditions, 2)), {}
    for place in PLACES:
        means = {c: [float(np.concatenate(samples[place, p, c]).mean()) for p in people] for c in conditions}
        tests = {f"{a} vs {b}": float(scipy.stats.wilcoxon(means[a], means[b]).pvalue) for a, b in pairs}
        statistics[place] = {
            "mean_mm": {c: dict(zip(people, values, strict=True)) for c, values in means.items()},
            "median_mm": {c: float(np.median(values)) for c, values in means.items()},
            "p": {pair: min(1.0, p * len(pairs)) for pair, p in tests.items()},
        }
    return statistics
