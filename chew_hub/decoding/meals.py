"""From bouts of chewing to meals."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from chew_hub.decoding.chews import Peak, peaks_within, with_chew_counts
from chew_hub.decoding.timeline import Timeline
from chew_hub.result import CHEWING, MEAL, MISSING, Segment, ratio, rounded, stretch
from chew_hub.signal.gaps import true_runs
from chew_hub.signal.hmm import viterbi


@dataclass(kw_only=True, repr=False)
class MealSettings:
    """How `find_meals` joins bouts. States and observations are ordered not eating, eating.

    Args:
        meal_transitions: The hidden Markov model's probabilities from one window to the next.
        meal_emissions: How often each state's windows are labelled other and chewing. Training counts both
            from meal labels. The defaults are a 15-minute meal every three hours, chewing through 60% of it.
        meal_pause_s: Eating no further apart than this is one meal. 0 in the glasses paper.
        meal_min_chewing_s: With less chewing, it is no meal. 0 in that paper.
        meal_longest_gap_s: The model has nothing to go on in a gap, and carries no meal across a longer one.
        meal_live_bridge_s: Live, how long after the pause the model may still carry a meal on.
    """

    meal_transitions: Sequence[Sequence[float]] = ((0.9999, 0.0001), (0.0011, 0.9989))
    meal_emissions: Sequence[Sequence[float]] = ((0.98, 0.02), (0.4, 0.6))
    meal_pause_s: float = 90.0
    meal_min_chewing_s: float = 20.0
    meal_longest_gap_s: float = 60.0
    meal_live_bridge_s: float = 120.0


def find_meals(
    timeline: Timeline, labels: Sequence[str], chews: Sequence[Peak], settings: MealSettings
) -> list[Segment]:
    """Runs of the chewing `labels` join where the model stays in its eating state, or the pause is short."""
    is_chewing, is_missing = np.isin(timeline.labels, labels), timeline.labels == MISSING
    if not (spans := true_runs(is_chewing)):
        return []
    evidence = np.log(settings.meal_emissions).T[is_chewing.astype(int)] * ~is_missing[:, None]
    eating, edges = viterbi(evidence, np.log(settings.meal_transitions)) == 1, timeline.edges
    missing_before, chewing_before = (_time_before(timeline, own) for own in (is_missing, is_chewing))
    openings = [0]
    for index, ((_, reached), (first, _)) in enumerate(pairwise(spans), 1):
        is_seen = missing_before[first] - missing_before[reached] <= settings.meal_longest_gap_s
        is_short = edges[first] - edges[reached] <= settings.meal_pause_s
        if not (is_short or (is_seen and eating[reached:first].all())):
            openings.append(index)
    joined = ((spans[opening][0], spans[stop - 1][1]) for opening, stop in pairwise([*openings, len(spans)]))
    meals = [
        (first, last)
        for first, last in joined
        if eating[first:last].any()
        and rounded(chewing_before[last] - chewing_before[first]) >= settings.meal_min_chewing_s
    ]
    return meals_at(timeline, meals, labels, chews)


def _time_before(timeline: Timeline, flags: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(np.diff(timeline.edges) * flags)])


def meals_at(
    timeline: Timeline, spans: Sequence[tuple[int, int]], labels: Sequence[str], chews: Sequence[Peak]
) -> list[Segment]:
    """With their measures, the meals from each first to each last of the timeline's edges."""
    edges, missing_before = timeline.edges, _time_before(timeline, timeline.labels == MISSING)
    bounds, meals = [stretch(edges[first], edges[last], MEAL) for first, last in spans], list[Segment]()
    for (first, last), meal, inside in zip(spans, bounds, peaks_within(bounds, chews), strict=True):
        own = Timeline(
            timeline.grid,
            timeline.labels[first:last],
            timeline.scores[first:last],
            cuts=edges[first : last + 1],
        )
        bouts = with_chew_counts(own.segments(*labels, joined_as=CHEWING), inside)
        chewing_s = sum(bout["end"] - bout["start"] for bout in bouts)
        meals.append(
            {
                **meal,
                "duration_s": rounded(edges[last] - edges[first]),
                "missing_s": rounded(missing_before[last] - missing_before[first]),
                "chewing_s": rounded(chewing_s),
                "chew_count": len(inside),
                "chewing_rate_hz": ratio(sum(bout["chew_count"] for bout in bouts), chewing_s),
                "bout_count": len(bouts),
                "bouts": bouts,
                "dominant_rate_hz": ratio(1, np.median([chew.period for chew in inside])) if inside else None,
            }
        )
    return meals
