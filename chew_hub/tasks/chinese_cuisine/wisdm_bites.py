"""Model-labelled bites for WISDM, which has none: the peaks of the forearm's elevation in a meal."""

import numpy as np
import scipy

RATE = 20
# Radians of reach. A smaller rise is no bite; between the two it is left unlabelled.
_LEAST_RISE, _CLEAR_RISE = 0.1, 0.22
# Radians under the recording's usual reach to the mouth: within the first is a bite, past the second none.
_AT_MOUTH, _SHORT_OF_MOUTH = 0.25, 0.45
# Food comes to the mouth with the palm turning up, which counts as this much elevation.
_SUPINATION_WEIGHT = 0.35
_LONGEST_STAY_S, _MARK_AFTER_ARRIVAL_S, _DOUBT_S = 7.0, 0.5, 1.2


def as_right_wrist(motion: np.ndarray) -> np.ndarray:
    """An Android watch's meal, (6, time), mirrored so that x points to the elbow and y from the thumb."""
    x = -np.sign(np.quantile(motion[0], [0.03, 0.97]).sum()) or 1.0
    y = -np.sign(np.median(motion[1])) or 1.0
    return motion * np.array([x, y, 1, y, x, x * y], motion.dtype)[:, None]


def label_bites(motion: np.ndarray, is_drink: bool) -> tuple[np.ndarray, np.ndarray]:
    """The times of a meal's bites, and the (start, end) of each stretch that is in doubt, in seconds."""
    up = scipy.ndimage.gaussian_filter1d(motion[:3], 0.2 * RATE)
    up /= np.linalg.norm(up, axis=0)
    reach = np.arcsin(-up[0].clip(-1, 1)) - (0 if is_drink else _SUPINATION_WEIGHT) * up[2]
    peaks, found = scipy.signal.find_peaks(
        reach, distance=1.5 * RATE, prominence=_LEAST_RISE, wlen=20 * RATE, width=0, rel_height=0.25
    )
    rise, arrival, leaving = found["prominences"], found["left_ips"] / RATE, found["right_ips"] / RATE
    if not (rise > _CLEAR_RISE).any():
        return np.zeros(0), np.array([[0, len(reach) / RATE]])
    mouth = np.quantile(reach[peaks], 0.6, weights=rise**2, method="inverted_cdf")
    is_near = reach[peaks] > mouth - _SHORT_OF_MOUTH
    is_clear = (
        (rise > max(_CLEAR_RISE, 0.25 * np.quantile(rise[is_near], 0.8)))
        & (reach[peaks] > mouth - _AT_MOUTH)
        & (leaving - arrival < _LONGEST_STAY_S)
    )
    marks = np.minimum(arrival + _MARK_AFTER_ARRIVAL_S, (arrival + leaving) / 2)
    # A wobble while the hand is at the mouth is the same bite.
    within = ((peaks[:, None] / RATE > arrival[is_clear]) & (peaks[:, None] / RATE < leaving[is_clear])).any(
        1
    )
    doubts = np.stack([marks - _DOUBT_S, marks + _DOUBT_S], 1)[is_near & ~is_clear & ~within]
    return marks[is_clear], doubts
