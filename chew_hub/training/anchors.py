"""What a checkpoint keeps of its training data, so that two minutes are enough to calibrate it."""

import datasets
import numpy as np
import pandas as pd
import torch

from chew_hub.models.calibratable import CalibratableClassifier
from chew_hub.training.fitting import column, encode_windows

_STRETCH_WINDOWS = 8


def store_anchors(model: CalibratableClassifier, windows: datasets.Dataset, seed: int) -> None:
    """Keeps the features of some windows, so that classes a wearer does not record stay as they are."""
    rng = np.random.default_rng(seed)
    chosen = windows.select(rng.choice(len(windows), model.config.num_anchors, replace=True))
    anchors = encode_windows(model, chosen)
    model.calibration.anchor_embedding.copy_(anchors.embedding)
    model.calibration.anchor_gate.copy_(anchors.gate)


def store_take_covariance(model: CalibratableClassifier, windows: datasets.Dataset) -> None:
    """Measures how cues differ between takes of one wearer and kind, for calibration to discount."""
    windows = windows.select(
        np.flatnonzero(np.isin(column(windows, "labels"), range(len(model.config.kinds))))
    )
    origin = [column(windows, name) for name in ("subject", "labels", "id")]
    recordings = pd.Series(origin[2]).groupby(origin[:2]).nunique()
    if recordings.max() == 1:  # With one recording of each kind, short stretches stand in for takes.
        origin[2] = column(windows, "row") // _STRETCH_WINDOWS
    encoding = encode_windows(model, windows)
    cues, mask = encoding.cues.numpy(), encoding.cue_mask.numpy()
    for group, covariance in enumerate(model.calibration.take_covariance):
        takes = pd.DataFrame(cues[:, group], index=origin)[mask[:, group]].groupby(level=[0, 1, 2]).mean()
        by_kind = takes.groupby(level=[0, 1])
        deviations = (takes - by_kind.transform("mean")).to_numpy()
        covariance.copy_(torch.tensor(deviations.T @ deviations / max(1, len(takes) - by_kind.ngroups)))
