"""From a recording's labelled intervals to the label of each window, for training and for scoring."""

import numpy as np

from chew_hub.marks import is_chew
from chew_hub.models.feature_extraction import WindowFeatureExtractor
from chew_hub.recording import Interval, Recording
from chew_hub.result import BITE, MEAL, MISSING, PAUSE, SWALLOW

# CHOMP drops the windows near a swallow or a pause for the next bite, whose timing is never exact.
INTERRUPTIONS = (SWALLOW, PAUSE, BITE, MISSING)
EXCLUSION_S = 1.0


def window_labels(
    recording: Recording, extractor: WindowFeatureExtractor, whole_label: str | None
) -> np.ndarray:
    """Each window's label, or "" for one to leave out. `whole_label` covers what no interval does."""
    grid, reached = extractor.grid(recording), 0.0
    intervals = [interval for interval in recording.intervals if not is_chew(interval)]
    if whole_label:
        marked = sorted(interval for interval in intervals if interval.label not in INTERRUPTIONS)
        for start, end, _ in [*marked, Interval(grid.duration_s, grid.duration_s, "")]:
            if start > reached:
                intervals.append(Interval(reached, start, whole_label))
            reached = max(reached, end)
    # A meal is neither chewing throughout nor `other`, so only the labels within it count.
    intervals = [interval for interval in intervals if interval.label not in (MEAL, *extractor.marks)]
    margin_s = min(extractor.label_margin_s, extractor.window_s / 3)
    return grid.labels(intervals, INTERRUPTIONS, EXCLUSION_S, margin_s)
