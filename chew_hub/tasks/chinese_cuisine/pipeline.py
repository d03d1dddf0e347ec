"""When someone eats, and which food, from windows of a watch and perhaps glasses."""

import re

from chew_hub.decoding.chews import Peak
from chew_hub.decoding.timeline import Timeline
from chew_hub.models.cuisine import UNKNOWN_FOOD, CuisineConfig
from chew_hub.pipelines.window_analysis import WindowAnalysis
from chew_hub.pipelines.windows import WindowPipeline
from chew_hub.recording import Recording
from chew_hub.result import Parts, Segment, Summary
from chew_hub.tasks.chinese_cuisine.takes import doubt_takes


class ChineseCuisineAnalysis(WindowAnalysis):
    """Its segments are runs of one food."""

    def _is_drink(self, food: str) -> bool:
        return re.sub(r"[\W_]", "", food.lower()) in self.config.drinks

    def segments(self, timeline: Timeline, peaks: list[Peak]) -> list[Segment]:
        return [
            {**dish, "is_drink": self._is_drink(dish["label"])} for dish in super().segments(timeline, peaks)
        ]

    def summary(self, recording: Recording, new: Parts) -> Summary:
        foods = [food for food in (*self.config.kinds, UNKNOWN_FOOD) if self.seconds(food)]
        return {
            "eating_s": self.seconds(*(food for food in foods if not self._is_drink(food))),
            "drinking_s": self.seconds(*filter(self._is_drink, foods)),
            "foods": {food: self.seconds(food) for food in foods},
        }


class ChineseCuisinePipeline(WindowPipeline):
    """Finds eating and drinking in wrist motion, and names the food."""

    config_class = CuisineConfig
    analysis_class = ChineseCuisineAnalysis
    doubt_takes = staticmethod(doubt_takes)
