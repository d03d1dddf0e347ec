"""From a recording's encoded windows to their labels and scores."""

from typing import NamedTuple

import numpy as np
import scipy

from chew_hub.models.configuration import MISSING, OTHER, WindowClassifierConfig
from chew_hub.models.modeling import Encoding
from chew_hub.signal.gaps import runs, true_runs
from chew_hub.signal.hmm import viterbi

# No window is so sure that it can outvote both of its neighbours.
_SUREST_LOGIT = 6.0
_LONGEST_PAUSE = 12  # Windows.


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


def _in_runs(logits: np.ndarray, switch_cost: float) -> np.ndarray:
    """Probabilities, from each window's logits averaged over its run of one likeliest class."""
    logits = logits.copy()
    if switch_cost and len(logits):
        for first, last in runs(viterbi(logits, switch_cost * (np.eye(logits.shape[1]) - 1))):
            logits[first:last] = logits[first:last].mean(0)
    return scipy.special.softmax(logits, axis=1)


def decode(evidence: Evidence, config: WindowClassifierConfig) -> tuple[np.ndarray, np.ndarray]:
    """Each window's label, and that label's probability (0 for `missing`)."""
    gate = (evidence.gate + config.gate_offset).clip(config.gate_floor, _SUREST_LOGIT)
    gate = _smoothed(gate[:, None], evidence.usable, config.neighbour_weight)
    active = np.zeros(len(gate))
    active[evidence.usable] = _in_runs(gate[evidence.usable] * [0, 1], config.gate_switch_cost)[:, 1]
    is_active = active > 0.5
    known = is_active & evidence.kind_known
    logits = (evidence.kinds - evidence.kinds.max(1, keepdims=True)).clip(-_SUREST_LOGIT)
    logits, kinds = _smoothed(logits, known, config.neighbour_weight), np.zeros(logits.shape)
    told = known.copy()
    if config.kind_switch_cost:  # A short pause takes the kind of its run.
        for first, last in true_runs(is_active & ~known):
            told[first:last] = last - first <= _LONGEST_PAUSE
    for first, last in true_runs(told):
        if known[first:last].any():
            kinds[first:last] = _in_runs(logits[first:last], config.kind_switch_cost)
    is_clear = kinds.max(1) > config.kind_threshold
    cases = [~evidence.usable, is_clear, is_active]
    named = np.array(config.kinds)[kinds.argmax(1)]
    labels = np.select(cases, [MISSING, named, config.unclear_label], OTHER)
    return labels, np.select(cases, [0.0, active * kinds.max(1), active], 1 - active)
