"""Whether chinese-cuisine calibration takes show what their labels say."""

from collections.abc import Sequence

import numpy as np
import scipy

from chew_hub.calibration.takes import Take
from chew_hub.models.configuration import WindowClassifierConfig
from chew_hub.recording import Recording
from chew_hub.result import OTHER
from chew_hub.signal.resampling import resample

_RATE_HZ, _POSTURE_S = 20, 0.3
# A trip to the mouth tilts the forearm at least this far and back, and no two come closer than this.
_TRIP_DEGREES, _TRIPS_APART_S = 15.0, 2.5
# In WISDM, dishes have 1 to 17 trips a minute and typing at most 1.3. Brushing and folding shake the wrist
# by 2 m/s², and dishes by 0.5.
_LEAST_TRIPS_PER_MIN, _CLEAR_TRIPS_PER_MIN, _CALM_M_S2 = 0.9, 3.5, 1.0


def doubt_takes(takes: Sequence[Take], config: WindowClassifierConfig) -> str | None:
    """Why the takes cannot be trusted and what to record again, or None.

    A dish needs some trips to the mouth. If the checkpoint finds no eating in it, it needs many calm ones.
    """
    for take in (take for take in takes if take.label != OTHER):
        trips, shake = _trips_and_shake(take.recording)
        is_clear = trips >= _CLEAR_TRIPS_PER_MIN and shake <= _CALM_M_S2
        if not is_clear and not (take.is_found and trips >= _LEAST_TRIPS_PER_MIN):
            return (
                f"{take} does not show the hand carrying food to the mouth. "
                "Record it again for three minutes, eating steadily with the watch on the eating hand"
            )
    return None


def _trips_and_shake(recording: Recording) -> tuple[float, float]:
    """Slow tilts of the watch a minute, about any axis; and the median of its quicker motion, in m/s²."""
    stream = resample(recording.streams.get("watch") or next(iter(recording.streams.values())), _RATE_HZ)
    acceleration = stream.data[[name.startswith("acc") for name in stream.channels]].astype(float)
    acceleration = acceleration[:, np.isfinite(acceleration).all(0)]
    if not acceleration.size:
        return 0.0, 0.0
    posture = scipy.ndimage.gaussian_filter1d(acceleration, _POSTURE_S * _RATE_HZ)
    tilt = posture / (np.linalg.norm(posture, axis=0) + 1e-9)
    tilt -= tilt.mean(1, keepdims=True)
    degrees = np.degrees(np.linalg.eigh(tilt @ tilt.T).eigenvectors[:, -1] @ tilt)
    # The mouth is where the hand is more rarely.
    peaks = scipy.signal.find_peaks(
        degrees * np.sign(np.mean(degrees**3)), prominence=_TRIP_DEGREES, distance=_TRIPS_APART_S * _RATE_HZ
    )[0]
    shake = np.median(np.linalg.norm(acceleration - posture, axis=0))
    return len(peaks) / (len(degrees) / _RATE_HZ / 60), float(shake)
