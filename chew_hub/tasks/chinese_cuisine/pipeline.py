"""The chinese-cuisine task: when someone eats, and which food, from a watch and perhaps glasses."""

import re

from chew_hub.decoding.chews import Chew
from chew_hub.models.cuisine import UNKNOWN_FOOD, CuisineConfig
from chew_hub.pipelines.windows import WindowPipeline
from chew_hub.recording import Recording
from chew_hub.result import Result, Timeline, Totals


class ChineseCuisinePipeline(WindowPipeline):
    config_class = CuisineConfig

    def _is_drink(self, food: str) -> bool:
        return re.sub(r"[\W_]", "", food.lower()) in self.model.config.drinks

    def segments(self, timeline: Timeline, chews: list[Chew]) -> list[Result]:
        dishes = timeline.segments(*self.model.config.kinds, UNKNOWN_FOOD)
        return [dish | {"is_drink": self._is_drink(dish["label"])} for dish in dishes]

    def summary(self, recording: Recording, totals: Totals) -> Result:
        foods = [food for food in (*self.model.config.kinds, UNKNOWN_FOOD) if totals.seconds(food)]
        return {
            "eating_s": totals.seconds(*(food for food in foods if not self._is_drink(food))),
            "drinking_s": totals.seconds(*filter(self._is_drink, foods)),
            "foods": {food: totals.seconds(food) for food in foods},
        }
