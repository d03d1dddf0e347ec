"""From a recording's encoded windows to their labels and scores."""

from typing import NamedTuple

import numpy as np
import scipy

from chew_hub.models.configuration import MISSING, OTHER, WindowClassifierConfig
from chew_hub.models.modeling import Encoding

# No window is so sure that it can outvote both of its neighbours.
_SUREST_LOGIT = 6.0


class Evidence(NamedTuple):
    """What is kept of each window: a few numbers, however long the recording."""

    usable: np.ndarray
    gate: np.ndarray
    kinds: np.ndarray
    kind_known: np.ndarray

    @classmethod
    def of(cls, encoding: Encoding, usable: np.ndarray) -> "Evidence":
        gate, kinds = (values.float().cpu().numpy() for values in (encoding.gate, encoding.kinds))
        return cls(usable, gate, kinds, encoding.cue_mask.any(1).cpu().numpy())


def _smoothed(values: np.ndarray, counted: np.ndarray, neighbour_weight: float) -> np.ndarray:
    kernel = [neighbour_weight, 1, neighbour_weight]
    weights = counted.astype(float)[:, None]
    total = scipy.ndimage.convolve1d(np.where(weights, values, 0), kernel, axis=0, mode="constant")
    return total / scipy.ndimage.convolve1d(weights, kernel, axis=0, mode="constant").clip(1e-9)


def decode(evidence: Evidence, config: WindowClassifierConfig) -> tuple[np.ndarray, np.ndarray]:
    """Each window's label, and that label's probability (0 for `missing`)."""
    gate = evidence.gate.clip(-_SUREST_LOGIT, _SUREST_LOGIT)[:, None]
    active = scipy.special.expit(_smoothed(gate, evidence.usable, config.neighbour_weight)[:, 0])
    is_active = evidence.usable & (active > 0.5)
    known = is_active & evidence.kind_known
    kinds = (evidence.kinds - evidence.kinds.max(1, keepdims=True)).clip(-_SUREST_LOGIT)
    kinds = scipy.special.softmax(_smoothed(kinds, known, config.neighbour_weight), axis=1)
    is_clear = known & (kinds.max(1) > config.kind_threshold)
    cases = [~evidence.usable, is_clear, is_active]
    named = np.array(config.kinds)[kinds.argmax(1)]
    labels = np.select(cases, [MISSING, named, config.unclear_label], OTHER)
    return labels, np.select(cases, [0.0, active * kinds.max(1), active], 1 - active)
