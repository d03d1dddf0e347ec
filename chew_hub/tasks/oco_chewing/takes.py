"""Whether oco-chewing calibration takes show what their labels say."""

from collections.abc import Sequence

import numpy as np

from chew_hub.calibration.rhythm import doubt_chewing, opening
from chew_hub.calibration.takes import Take
from chew_hub.decoding.cycles import TRACE_RATE
from chew_hub.models.configuration import WindowClassifierConfig
from chew_hub.recording import Recording

# Even where the checkpoint finds chewing, a jaw sensor must show more rhythm than talk does.
_LEAST_FOUND_SHARE, _LEAST_STRENGTH = 0.5, 0.33


def doubt_takes(takes: Sequence[Take], config: WindowClassifierConfig) -> str | None:
    """Why the takes cannot be trusted and what to record again, or None."""
    return doubt_chewing(takes, config.chewing_labels, _jaw_traces, _LEAST_FOUND_SHARE, _LEAST_STRENGTH)


def _jaw_traces(recording: Recording) -> np.ndarray:
    """Each jaw channel, and the size of its steps, for a sensor that feels the crunch and not the motion."""
    samples = opening(recording, recording.streams["oco"], TRACE_RATE)
    return np.concatenate([samples[:, 1:], np.abs(np.diff(samples))])
