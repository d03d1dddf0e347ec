"""From each window's scores to its label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from chew_hub.result import MISSING, OTHER
from chew_hub.signal.gaps import runs, true_runs
from chew_hub.signal.hmm import viterbi


class WindowScores(NamedTuple):
    """What a model makes of each window. A window is `other`, or active and of some kind: a side, a food."""

    usable: np.ndarray  # (windows,) whether there was anything to judge it by
    gate: np.ndarray  # (windows,) log-odds of active against other
    kinds: np.ndarray  # (windows, kinds) logits
    kind_known: np.ndarray  # (windows,) whether those say anything


@dataclass(kw_only=True, repr=False)
class WindowSettings:
    """How `decode` labels windows.

    Args:
        gate_threshold: The probability above which a window is active.
        kind_threshold: The probability from which a kind is named.
        neighbour_weight: How much each adjacent window counts towards a window's label, from 0 to 1.
        gate_offset: Log-odds added to the gate, where training saw more activity than a day holds.
        gate_floor: The lowest log-odds that one window counts for. Raise it where activity has pauses.
        surest_logit: The most log-odds that it counts for, so that it cannot outvote both its neighbours.
        gate_switch_cost, kind_switch_cost: The log-odds of evidence that a change of label must be worth.
            Above 0, labels come in runs, and a run's kind is named or not as a whole.
        majority_windows: Where most of so many windows in a row are active, each of those counts for as much
            as `gate_floor` counts against it, so that runs never erase them. 0 turns this off.
        longest_pause_windows: In a run, so many windows in a row of unknown kind take the run's.
        live_windows, live_run_windows: Live, how many windows are seen after one and before it, before its
            label is final: without runs, and with them.
        live_peak_slack_s, live_same_peak: Live, how far a chew's peak may move as more is seen; and the share
            of its period within which it is the one already told.
    """

    gate_threshold: float = 0.5
    kind_threshold: float = 0.5
    neighbour_weight: float = 0.0
    gate_offset: float = 0.0
    gate_floor: float = -6.0
    surest_logit: float = 6.0
    gate_switch_cost: float = 0.0
    kind_switch_cost: float = 0.0
    majority_windows: int = 0
    longest_pause_windows: int = 12
    live_windows: Sequence[int] = (2, 20)
    live_run_windows: Sequence[int] = (24, 120)
    live_peak_slack_s: float = 0.3
    live_same_peak: float = 0.55

    @property
    def ahead_and_behind(self) -> Sequence[int]:
        """The windows around one that its live label rests on."""
        return self.live_run_windows if self.gate_switch_cost or self.kind_switch_cost else self.live_windows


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


def _probabilities(scores: WindowScores, settings: WindowSettings) -> tuple[np.ndarray, np.ndarray]:
    """Of activity; and of each kind given that, which are zeros where a window's kind is not told."""
    gate = (scores.gate + settings.gate_offset).clip(settings.gate_floor, settings.surest_logit)
    if settings.majority_windows:
        votes = np.where(scores.usable, np.sign(gate), 0)
        margins = scipy.ndimage.convolve1d(votes, np.ones(settings.majority_windows))
        is_backed = scipy.ndimage.maximum_filter1d(margins, settings.majority_windows) > 0
        gate = np.where(is_backed & (gate > 0), gate.clip(min=-settings.gate_floor), gate)
    gate = _smoothed(gate[:, None], scores.usable, settings.neighbour_weight)
    active = np.zeros(len(gate))
    active[scores.usable] = _in_runs(gate[scores.usable] * [0, 1], settings.gate_switch_cost)[:, 1]
    is_active = active > settings.gate_threshold
    known = is_active & scores.kind_known
    logits = (scores.kinds - scores.kinds.max(1, keepdims=True)).clip(-settings.surest_logit)
    logits, kinds = _smoothed(logits, known, settings.neighbour_weight), np.zeros(logits.shape)
    told = known.copy()
    if settings.kind_switch_cost:  # A short pause takes the kind of its run.
        for first, last in true_runs(is_active & ~known):
            told[first:last] = last - first <= settings.longest_pause_windows
    for first, last in true_runs(told):
        if known[first:last].any():
            kinds[first:last] = _in_runs(logits[first:last], settings.kind_switch_cost)
    return active, kinds


def decode(
    scores: WindowScores, settings: WindowSettings, kind_names: Sequence[str], unclear_label: str
) -> tuple[np.ndarray, np.ndarray]:
    """Each window's label and its probability. An active window of no clear kind gets `unclear_label`."""
    active, kinds = _probabilities(scores, settings)
    is_clear = kinds.max(1) > settings.kind_threshold
    cases = [~scores.usable, is_clear, active > settings.gate_threshold]
    named = np.array(kind_names)[kinds.argmax(1)]
    labels = np.select(cases, [MISSING, named, unclear_label], OTHER)
    return labels, np.select(cases, [0.0, active * kinds.max(1), active], 1 - active)


def label_probabilities(scores: WindowScores, settings: WindowSettings) -> np.ndarray:
    """(windows, kinds and other), by which `decode` chooses. Kinds that cannot be told apart share alike."""
    active, kinds = _probabilities(scores, settings)
    untold = scipy.special.softmax(np.where(scores.kind_known[:, None], scores.kinds, 0), axis=1)
    return np.c_[active[:, None] * np.where(kinds.any(1, keepdims=True), kinds, untold), 1 - active]
