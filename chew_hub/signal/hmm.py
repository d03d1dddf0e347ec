"""A two-state hidden Markov model over yes-or-no observations."""

from collections.abc import Iterable, Sequence

import numpy as np

Matrix = Sequence[Sequence[float]]


def count_probabilities(pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> list[list[float]]:
    """[a][b]: the share of b given a, over paired boolean arrays. One of each is added, so none is zero."""
    counts = np.ones(4) + sum(np.bincount(2 * given + seen, minlength=4) for given, seen in pairs)
    return (counts.reshape(2, 2) / counts.reshape(2, 2).sum(1, keepdims=True)).tolist()


def viterbi(observed: np.ndarray, known: np.ndarray, transitions: Matrix, emissions: Matrix) -> np.ndarray:
    """The likeliest states, from even odds at the start. Where `known` is false there is no observation."""
    (stay_off, turn_on), (turn_off, stay_on) = np.log(transitions).tolist()
    off, on = np.log(emissions)
    evidence = ((on - off)[observed.astype(int)] * known).tolist()
    # With two states, only the lead of the best path ending "on" over the best ending "off" matters.
    leads, lead = [], 0.0
    for step in evidence:
        leads.append(lead := lead + step)
        lead = max(turn_on, lead + stay_on) - max(stay_off, lead + turn_off)
    states, threshold = [], 0.0
    for lead in reversed(leads):
        states.append(lead > threshold)
        threshold = turn_on - stay_on if states[-1] else stay_off - turn_off
    return np.array(states[::-1], bool)
