"""Bites from a track of their probability, and the meals that runs of food make up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from chew_hub.decoding.chews import Peak
from chew_hub.decoding.cycles import TRACE_RATE
from chew_hub.decoding.timeline import Timeline
from chew_hub.marks import cells_at
from chew_hub.result import MISSING, OTHER

# A model learns a bite as a bump of about this many seconds each way.
_BUMP_S = 0.45


@dataclass(kw_only=True, repr=False)
class BiteSettings:
    """How `find_bites` reads a track.

    Args:
        bite_threshold: The probability that a peak must reach.
        bite_prominence: The share of that by which the track must dip between two bites.
        bite_gap_s: The least time from one bite to the next.
        bite_length_s: Of an event, which is centred on the hand's arrival at the mouth.
    """

    bite_threshold: float = 0.3
    bite_prominence: float = 0.5
    bite_gap_s: float = 2.0
    bite_length_s: float = 1.0


def bite_targets(times: np.ndarray, marks: Sequence[float] | np.ndarray) -> np.ndarray:
    """The track that a model is taught at `times`, for bites at `marks`. Both are in seconds."""
    ordered = np.concatenate([[-np.inf], np.sort(marks), [np.inf]])
    after = np.searchsorted(ordered, times)
    away = np.minimum(times - ordered[after - 1], ordered[after] - times) / _BUMP_S
    return np.exp(-0.5 * away.clip(max=3) ** 4).astype(np.float32)


def find_bites(timeline: Timeline, track: np.ndarray, settings: BiteSettings) -> list[Peak]:
    """The peaks of `track`, at TRACE_RATE from the timeline's start, that lie in its windows of food."""
    grid, gap_s = timeline.grid, settings.bite_gap_s
    peaks, found = scipy.signal.find_peaks(
        track,
        height=settings.bite_threshold,
        distance=max(1, gap_s * TRACE_RATE),
        prominence=settings.bite_prominence * settings.bite_threshold,
        wlen=round(grid.window_s * TRACE_RATE),
    )
    times, edges = grid.first * grid.hop_s + peaks / TRACE_RATE, grid.edges
    labels = timeline.labels[cells_at(edges, times)]
    kept = ~np.isin(labels, [OTHER, MISSING]) & (times < edges[-1])
    halves = np.minimum(settings.bite_length_s / 2, np.minimum(times, grid.duration_s - times))
    columns = (times, halves, np.full(len(times), gap_s), found["peak_heights"], labels)
    return list(map(Peak._make, zip(*(column[kept].tolist() for column in columns), strict=True)))
