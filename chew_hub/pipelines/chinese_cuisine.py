"""The chinese-cuisine task: when someone eats, and which food, from a watch and perhaps glasses."""

import re

from chew_hub.models.cuisine import UNKNOWN_FOOD, CuisineConfig
from chew_hub.pipelines.results import Result, Timeline
from chew_hub.pipelines.windows import WindowPipeline


class ChineseCuisinePipeline(WindowPipeline):
    config_class = CuisineConfig

    def describe(self, timeline: Timeline) -> tuple[list[Result], list[Result], Result]:
        config = self.model.config
        foods = [*config.kinds, UNKNOWN_FOOD]
        drinks = [food for food in foods if re.sub(r"[\W_]", "", food.lower()) in config.drinks]
        summary = {
            "eating_s": timeline.seconds(*(food for food in foods if food not in drinks)),
            "drinking_s": timeline.seconds(*drinks),
            "foods": {food: seconds for food in foods if (seconds := timeline.seconds(food))},
        }
        return (
            [dish | {"is_drink": dish["label"] in drinks} for dish in timeline.segments(*foods)],
            [],
            summary,
        )
