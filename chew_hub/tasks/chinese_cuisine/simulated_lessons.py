"""The simulated part of every BiteNet's training: what no study of meals records, and meals to match."""

import numpy as np
from numpy.random import Generator

from chew_hub.models.bite_net import BiteNetConfig
from chew_hub.models.cuisine import CARRIES
from chew_hub.models.modeling import ANY_KIND
from chew_hub.result import OTHER
from chew_hub.simulation.arm import on_another_arm
from chew_hub.simulation.gestures import HABITS, RATE, simulate_gestures
from chew_hub.tasks.chinese_cuisine.crops import Lesson, with_bites

# Against 1 for any other habit. Cutlery varies most, and smoking is most like eating.
_HABIT_WEIGHTS = {"utensil_food": 6, "drink": 1.5, "smoking": 4, "housework": 1.5}
_SCENE_S = 66


def simulated_lessons(rng: Generator, people: int, config: BiteNetConfig) -> list[Lesson]:
    """A scene for each new person. Half of them change their habit twice within it."""
    weights, lessons = np.array([_HABIT_WEIGHTS.get(habit, 1) for habit in HABITS]), []
    for person in range(people):
        habits = rng.choice(list(HABITS), 3 if person % 2 else 1, p=weights / weights.sum()).tolist()
        scene = simulate_gestures(rng, [(habit, _SCENE_S / len(habits)) for habit in habits])
        samples = with_bites(on_another_arm(rng, scene.motion, RATE), scene.bites)
        for habit, first, last in zip(habits, [0, *scene.ends], scene.ends, strict=False):
            label = config.label2id.get(habit if habit in CARRIES else OTHER, ANY_KIND)
            if first < last:
                lessons.append(Lesson(samples, first, last, label, last - first, in_arm_axes=True))
    return lessons
