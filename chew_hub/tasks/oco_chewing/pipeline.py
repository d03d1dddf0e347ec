"""The oco-chewing task: chews, chewing rate and meals, from jaw motion."""

from itertools import pairwise

import numpy as np

from chew_hub.decoding.chews import (
    Chew,
    chewing_measures,
    chews_within,
    find_chews,
    motion_trace,
    with_chew_counts,
)
from chew_hub.decoding.cycles import Cycles, find_cycles, principal_motion
from chew_hub.decoding.paper_cycles import paper_cycles
from chew_hub.models.configuration import CHEWING, MEAL, MISSING
from chew_hub.models.feature_extraction import Span
from chew_hub.models.jaw import JawConfig
from chew_hub.pipelines.windows import WindowPipeline
from chew_hub.recording import Recording
from chew_hub.result import Result, Timeline, Totals, ratio, rounded, stretch
from chew_hub.signal.gaps import true_runs
from chew_hub.signal.hmm import viterbi

_LONGEST_GAP_S = 60
# Live, the hidden Markov model is given this long to carry a meal across a pause.
_LONGEST_BRIDGE_S = 120


class OcoChewingPipeline(WindowPipeline):
    config_class = JawConfig
    live_step = 4

    def trace(self, span: Span) -> dict[str, np.ndarray]:
        excerpt = span.excerpts["oco"]
        return {
            "oco": motion_trace(
                excerpt.samples[:, excerpt.inside], self.feature_extractor.sampling_rates["oco"]
            )
        }

    def chews(self, timeline: Timeline) -> list[Chew]:
        config = self.model.config

        def cycles_in(part: slice) -> Cycles:
            trace = timeline.traces["oco"][:, part]
            return (
                paper_cycles(trace)
                if config.chew_counter == "paper"
                else find_cycles(principal_motion(trace))
            )

        return find_chews(timeline, config.chewing_labels, cycles_in)

    def segments(self, timeline: Timeline, chews: list[Chew]) -> list[Result]:
        config = self.model.config
        bouts = with_chew_counts(timeline.segments(*config.chewing_labels, joined_as=CHEWING), chews)
        meals = _meals(timeline, bouts, config)
        for meal, own in zip(meals, chews_within(meals, chews), strict=True):
            meal["dominant_rate_hz"] = rounded(1 / np.median([chew.period for chew in own])) if own else None
        return meals

    @property
    def settling_s(self) -> float:
        return self.model.config.meal_pause_s + _LONGEST_BRIDGE_S

    def summary(self, recording: Recording, totals: Totals) -> Result:
        return {
            "eating_s": rounded(totals.in_meals_s),
            **chewing_measures(totals, self.model.config.chewing_labels),
        }


def _meals(timeline: Timeline, bouts: list[Result], config: JawConfig) -> list[Result]:
    """Bouts join where the hidden Markov model stays in its eating state, or the pause is short."""
    is_chewing, is_missing = np.isin(timeline.labels, config.chewing_labels), timeline.labels == MISSING
    evidence = np.log(config.meal_emissions).T[is_chewing.astype(int)] * ~is_missing[:, None]
    eating = viterbi(evidence, np.log(config.meal_transitions)) == 1
    edges = timeline.grid.edges
    missing_before = np.concatenate([[0], np.cumsum(np.diff(edges) * is_missing)])
    spans = true_runs(is_chewing)
    groups = [[0]] if spans else []
    for index, ((_, reached), (first, _)) in enumerate(pairwise(spans), 1):
        # The model has nothing to go on in a gap, and must not carry a meal across a long one.
        is_seen = missing_before[first] - missing_before[reached] <= _LONGEST_GAP_S
        if (is_seen and eating[reached:first].all()) or edges[first] - edges[reached] <= config.meal_pause_s:
            groups[-1].append(index)
        else:
            groups.append([index])
    meals = []
    for group in groups:
        own, (first, last) = [bouts[index] for index in group], (spans[group[0]][0], spans[group[-1]][1])
        chewing_s, count = (
            sum(bout["end"] - bout["start"] for bout in own),
            sum(bout["chew_count"] for bout in own),
        )
        if eating[first:last].any() and chewing_s >= config.meal_min_chewing_s:
            measures = {
                "duration_s": rounded(edges[last] - edges[first]),
                "missing_s": rounded(missing_before[last] - missing_before[first]),
                "chewing_s": rounded(chewing_s),
                "chew_count": count,
                "chewing_rate_hz": ratio(count, chewing_s),
                "bout_count": len(own),
            }
            meals.append(stretch(edges[first], edges[last], MEAL, **measures, bouts=own))
    return meals
