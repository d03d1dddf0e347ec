"""Hidden Markov models: counting their probabilities, and decoding."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np


def count_probabilities(pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> list[list[float]]:
    """[a][b]: the share of b given a, over paired boolean arrays. One of each is added, so none is zero."""
    counts = np.ones(4) + sum(np.bincount(2 * given + seen, minlength=4) for given, seen in pairs)
    return (counts.reshape(2, 2) / counts.reshape(2, 2).sum(1, keepdims=True)).tolist()


def viterbi(log_likelihoods: np.ndarray, log_transitions: np.ndarray) -> np.ndarray:
    """The likeliest states for (steps, states) evidence and [from, to] transitions, from even odds."""
    best = np.array(log_likelihoods, float)
    for previous, current in pairwise(best):
        current += (previous[:, None] + log_transitions).max(0)
    came_from = (best[:-1, :, None] + log_transitions).argmax(1).tolist()
    states = best[-1:].argmax(1).tolist()
    for origins in reversed(came_from):
        states.append(origins[states[-1]])
    return np.array(states[::-1], int)
