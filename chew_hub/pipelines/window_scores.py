"""The scores and traces of the windows that decoding still needs: a few numbers for each."""

from typing import NamedTuple

import numpy as np

from chew_hub.decoding.windows import WindowScores


class ScoredSpan(NamedTuple):
    """Consecutive windows. `traces` have time on their last axis, from the first one's start."""

    windows: range
    scores: WindowScores
    traces: dict[str, np.ndarray]


def joined_from(first: int, spans: list[ScoredSpan], samples_per_hop: int) -> ScoredSpan:
    """The spans as one, without the windows before `first`."""
    skipped, columns = first - spans[0].windows.start, zip(*(span.scores for span in spans), strict=True)
    traces = {}
    for name, last in spans[-1].traces.items():
        # Spans overlap, so all but the last stop where the next begins.
        earlier = [span.traces[name][..., : len(span.windows) * samples_per_hop] for span in spans[:-1]]
        traces[name] = np.concatenate([*earlier, last], -1)[..., skipped * samples_per_hop :]
    scores = WindowScores._make(np.concatenate(column)[skipped:] for column in columns)
    return ScoredSpan(range(first, spans[-1].windows.stop), scores, traces)
