"""How sure a share of left chewing is, and how long a meal must be to show a preference."""

from typing import NamedTuple

import numpy as np
import scipy

# A wearer holds a side for a mouthful or two. This is assumed until a meal shows otherwise.
_USUAL_HOLD_S = 20.0
_USUAL_HOLD_SWITCHES = 2


def left_share_interval(is_left: np.ndarray, hop_s: float = 1.0, level: float = 0.9) -> tuple[float, float]:
    """An interval for the wearer's habitual share, from the sides of successive windows.

    Neighbouring windows are alike, so this is Wilson's interval on an effective number of windows: their
    count over the integrated autocorrelation time.
    """
    count, share = len(is_left), float(np.mean(is_left))
    switches = np.count_nonzero(np.diff(is_left))
    measured = _autocorrelation_time(is_left) if switches else 0.0
    hold = (switches * measured + _USUAL_HOLD_SWITCHES * _USUAL_HOLD_S / hop_s) / (
        switches + _USUAL_HOLD_SWITCHES
    )
    effective = max(count / hold, min(count, 3.0))
    z2 = scipy.special.ndtri((1 + level) / 2) ** 2
    centre = (share * effective + z2 / 2) / (effective + z2)
    spread = np.sqrt(z2 * (share * (1 - share) * effective + z2 / 4)) / (effective + z2)
    return max(0.0, min(share, float(centre - spread))), min(1.0, max(share, float(centre + spread)))


def _autocorrelation_time(series: np.ndarray) -> float:
    """Summed up to the first lag that is no longer positive."""
    centred = series - series.mean()
    correlation = scipy.fft.irfft(np.abs(scipy.fft.rfft(centred, 2 * len(series))) ** 2)[: len(series)]
    lags = int(np.argmax(correlation <= 0))
    return float(2 * correlation[:lags].sum() / correlation[0] - 1)


class ObservedShare(NamedTuple):
    """The mean and the central 90% of the share seen on one side, from 0 to 1."""

    mean: float
    low: float
    high: float

    @property
    def shows_preference(self) -> bool:
        return not self.low <= 0.5 <= self.high


def simulate_observed_share(
    preference: float,
    minutes: float,
    error_rate: float = 0.046,
    meal_sd: float = 0.05,
    window_s: float = 2.0,
    meals: int = 10_000,
    seed: int = 0,
) -> ObservedShare:
    """CHOMP's Figure 14: the mean and central 90% of the share seen in `minutes` of chewing.

    Each meal's true share is drawn around `preference`, and each window is misread with `error_rate`.
    Like the paper, this treats windows as independent, so real meals need longer.
    """
    windows = round(minutes * 60 / window_s)
    if windows < 1 or not 0 <= preference <= 1 or not 0 <= error_rate <= 1:
        raise ValueError("preference and error_rate are shares from 0 to 1, and minutes must hold a window")
    rng = np.random.default_rng(seed)
    true_share = rng.normal(preference, meal_sd, meals).clip(0, 1)
    seen = rng.binomial(windows, true_share * (1 - error_rate) + (1 - true_share) * error_rate) / windows
    return ObservedShare(float(seen.mean()), *np.quantile(seen, [0.05, 0.95]).tolist())
