"""A simulated wearer for `chew-hub demo`."""

import numpy as np

from chew_hub.pipelines.base import RecordingPipeline
from chew_hub.simulation import (
    simulate_table,
)
from chew_hub.task import Demo


def demo(pipe: RecordingPipeline, seed: int) -> Demo:
    """Two minutes at a table."""
    print("Analysing two minutes of a synthetic meal. Its talk has no words, so it is not transcribed.")
    result = pipe(recording := simulate_table(np.random.default_rng(seed), 120), transcribe=False)
    labels = [interval.label for interval in recording.intervals]
    rows = [
        (f"{name}s", result["summary"][f"{name}_count"], labels.count(name)) for name in ("chew", "swallow")
    ]
    return Demo(recording, result, rows)
