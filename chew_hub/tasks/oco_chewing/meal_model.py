"""Fitting and scoring the hidden Markov model that joins chewing windows into meals."""

from collections.abc import Iterable

import numpy as np

from chew_hub.models.feature_extraction import WindowFeatureExtractor
from chew_hub.models.modeling import WindowClassifier
from chew_hub.recording import Recording
from chew_hub.result import CHEWING, MEAL, MISSING
from chew_hub.signal.hmm import count_probabilities
from chew_hub.signal.windows import WindowGrid
from chew_hub.task import pipeline_for


def within(grid: WindowGrid, stretches: Iterable[tuple[float, float]]) -> np.ndarray:
    """Whether each window's middle lies in one of the stretches."""
    inside = np.zeros(len(grid), bool)
    for bounds in stretches:
        inside[slice(*np.searchsorted(grid.starts + grid.window_s / 2, bounds))] = True
    return inside


def in_meals(recording: Recording, extractor: WindowFeatureExtractor) -> np.ndarray:
    """Whether each window's middle lies under a `meal` label."""
    return within(extractor.grid(recording), (i[:2] for i in recording.intervals if i.label == MEAL))


def fit_meal_model(
    model: WindowClassifier, extractor: WindowFeatureExtractor, days: Iterable[Recording]
) -> None:
    """Counts transitions from meal labels and emissions from the network, which must not know `days`."""
    pipe, moves, sightings = pipeline_for(model, extractor), [], []
    for day in days:
        eating = in_meals(day, extractor)
        labels = pipe.label_windows(day)
        moves.append((eating[:-1], eating[1:]))
        sightings.append((eating[labels != MISSING], labels[labels != MISSING] == CHEWING))
    if moves:
        model.config.meal_transitions = count_probabilities(moves)
        model.config.meal_emissions = count_probabilities(sightings)
