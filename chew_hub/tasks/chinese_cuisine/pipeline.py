"""When someone eats, how fast, and which food, from windows of a wrist and perhaps glasses."""

import copy
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from chew_hub.decoding.bites import find_bites
from chew_hub.decoding.chews import Peak, motion_trace, peaks_within
from chew_hub.decoding.cycles import TRACE_RATE
from chew_hub.decoding.timeline import Timeline
from chew_hub.decoding.windows import WindowScores, decode
from chew_hub.models.cuisine import DRINK, UNKNOWN_FOOD, CuisineConfig
from chew_hub.models.feature_extraction import Features, Span
from chew_hub.pipelines.base import Option
from chew_hub.pipelines.corrections import Marked, Vocabulary
from chew_hub.pipelines.window_analysis import WindowAnalysis
from chew_hub.pipelines.windows import WindowPipeline
from chew_hub.readers.studies.wisdm import ACTIVITIES, FOODS
from chew_hub.recording import Recording
from chew_hub.result import (
    BITE,
    OTHER,
    Event,
    Parts,
    Result,
    Segment,
    Stretch,
    Summary,
    Window,
    ratio,
    rounded,
)
from chew_hub.tasks.chinese_cuisine.menu import Menu, menu_items
from chew_hub.tasks.chinese_cuisine.takes import doubt_takes

# Those by which a window's label rests on its neighbours.
_JOINING_SETTINGS = ("neighbour_weight", "gate_switch_cost", "kind_switch_cost", "majority_windows")
# What coders mark besides meals. Any other name is taken for a dish.
_NO_DISHES = {
    *ACTIVITIES.values(),
    "smoking",
    "vaping",
    "talking",
    "speech",
    "phone",
    "rest",
    "resting",
    "idle",
}
_NO_DISHES = (_NO_DISHES | {"scratching", "cooking", "reading", "none", "not eating", "non-eating"}) - {
    *FOODS.values()
}


class ChineseCuisineAnalysis(WindowAnalysis):
    """Its events are bites, and its segments runs of one food. The summary joins those into meals."""

    def __init__(
        self,
        *args: Any,
        candidate_labels: str | Iterable[str] | None = None,
        per_window: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self._scorer = self.model if candidate_labels is None else Menu(self.model, candidate_labels)
        self.config, self._meals = self._scorer.config, list[dict[str, Any]]()
        self._per_window = per_window

    def score(self, features: Features) -> tuple[WindowScores, torch.Tensor | None]:
        return self._scorer.score(features)

    def trace(self, span: Span, features: Features) -> dict[str, np.ndarray]:
        """Each window gives its first hop of the track, so batches make no difference; the last gives all."""
        if not self.config.knows_bites:
            return {}
        extractor, tracks = self.extractor, features["tracks"][:, 0].cpu().numpy()
        frame_rate = round(tracks.shape[1] / (extractor.window_s + 2 * extractor.context_s))
        start, hop, size = (
            round(s * TRACE_RATE) for s in (extractor.context_s, extractor.hop_s, extractor.window_s)
        )
        inside = motion_trace(tracks, frame_rate)[:, start : start + size]
        return {BITE: np.concatenate([inside[:-1, :hop].ravel(), inside[-1]])}

    def peaks(self, recording: Recording, timeline: Timeline) -> list[Peak]:
        return find_bites(timeline, timeline.traces[BITE], self.config) if self.config.knows_bites else []

    def event(self, peak: Peak) -> Event:
        return peak.event(BITE)

    def with_scores(self, windows: list[Window], among: slice) -> list[Window]:
        if self._per_window:
            alone, config = copy.copy(self.settings), self.config
            alone.update(dict.fromkeys(_JOINING_SETTINGS, 0))
            labels, scores = decode(self.decoded_scores, alone, config.kinds, config.unclear_label)
            for window, label, score in zip(windows, labels[among].tolist(), scores[among], strict=True):
                window["own_label"], window["own_score"] = label, rounded(score)
        return super().with_scores(windows, among)

    @property
    def vocabulary(self) -> Vocabulary:
        synonyms = {"eating": UNKNOWN_FOOD, "drinking": DRINK}
        return replace(
            super().vocabulary, events=[BITE], takes_new_runs=True, synonyms=synonyms, refused=_NO_DISHES
        )

    def replay(self, result: Result, marked: Marked) -> tuple[Parts, list[Stretch]]:
        self.use_labels([*self.config.kinds, *self.vocabulary.new_in(marked.runs), OTHER])
        self.config.knows_bites |= bool(marked.events)
        return super().replay(result, marked)

    def _is_drink(self, food: str) -> bool:
        return re.sub(r"[\W_]", "", food.lower()) in self.config.drinks

    def _speed(self, count: int, seconds: float) -> Any:
        known = self.config.knows_bites
        return {"bite_count": count if known else None, "bites_per_min": ratio(60 * count, seconds * known)}

    def segments(self, timeline: Timeline, peaks: list[Peak]) -> list[Segment]:
        dishes: list[Any] = super().segments(timeline, peaks)
        return [
            dish
            | {"is_drink": self._is_drink(dish["label"])}
            | self._speed(len(own), dish["end"] - dish["start"])
            for dish, own in zip(dishes, peaks_within(dishes, peaks), strict=True)
        ]

    def _add_to_meal(self, dish: Segment) -> None:
        """Meals are replaced and never changed, as earlier live summaries hold them."""
        meal = {"start": dish["start"], "end": 0, "eating_s": 0, "drinking_s": 0, "bite_count": 0}
        if self._meals and dish["start"] - self._meals[-1]["end"] <= self.config.meal_pause_s:
            meal = dict(self._meals.pop())
        key = "drinking_s" if dish["is_drink"] else "eating_s"
        meal |= {"end": dish["end"], key: rounded(meal[key] + dish["end"] - dish["start"])}
        count = int(meal["bite_count"] or 0) + (dish["bite_count"] or 0)
        self._meals.append(meal | self._speed(count, meal["eating_s"] + meal["drinking_s"]))

    def summary(self, recording: Recording, new: Parts) -> Summary:
        for dish in new["segments"]:
            self._add_to_meal(dish)
        foods = {
            food: self.seconds(food) for food in (*self.config.kinds, UNKNOWN_FOOD) if self.seconds(food)
        }
        return {
            "eating_s": self.seconds(*(food for food in foods if not self._is_drink(food))),
            "drinking_s": self.seconds(*filter(self._is_drink, foods)),
            **self._speed(self.event_counts[BITE], self.seconds(*foods)),
            "foods": foods,
            "meals": list(self._meals),
        }


class ChineseCuisinePipeline(WindowPipeline):
    """Finds eating, drinking and bites in wrist motion. Takes options of its own, when it is made or called.

    Args:
        candidate_labels: A menu to name dishes from.
        per_window: A window's label and score are its whole run's. With True, it also gets `own_label` and
            `own_score`, which rest on it alone.
    """

    config_class = CuisineConfig
    analysis_class = ChineseCuisineAnalysis
    doubt_takes = staticmethod(doubt_takes)
    own_options = (
        Option("candidate_labels", "--menu", "the dishes served, joined by commas", menu_items),
        Option("per_window"),
    )
