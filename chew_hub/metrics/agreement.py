"""How well two ways of measuring agree: Bland and Altman's limits, and the intraclass correlation."""

from collections.abc import Sequence

import numpy as np
import scipy

_TAIL, _LIMIT_SDS = 0.975, 1.96
_FEWEST = 3


def margin_of_mean(values: Sequence[float] | np.ndarray) -> float:
    """Half the 95% interval of the mean of two or more independent values."""
    return float(scipy.special.stdtrit(len(values) - 1, _TAIL) * np.std(values, ddof=1) / len(values) ** 0.5)


def icc(ratings: np.ndarray) -> tuple[float, float, float] | None:
    """ICC(2,1) of (subjects, raters), for the absolute agreement of single measures, and its 95% interval.

    None with under three subjects, or where they do not differ.
    """
    n, k = ratings.shape
    if n < _FEWEST or not np.ptp(ratings, axis=0).any():
        return None
    if not np.ptp(ratings, axis=1).any():
        return 1.0, 1.0, 1.0
    subjects, raters = k * ratings.mean(1).var(ddof=1), n * ratings.mean(0).var(ddof=1)
    residuals = ratings - ratings.mean(0) - ratings.mean(1, keepdims=True) + ratings.mean()
    error = np.square(residuals).sum() / (n - 1) / (k - 1)
    value = (subjects - error) / (subjects + (k - 1) * error + k * (raters - error) / n)
    # Satterthwaite's degrees of freedom, after Shrout and Fleiss.
    a, b = k * value * raters, (n * (1 + (k - 1) * value) - k * value) * error
    freedom = max(1.0, (a + b) ** 2 / ((a**2 / (k - 1) + b**2 / (n - 1) / (k - 1)) or 1))
    rest = k * raters + (k * n - k - n) * error
    ends = subjects / scipy.special.fdtri(n - 1, freedom, np.array([_TAIL, 1 - _TAIL]))
    low, high = n * (ends - error) / (rest + n * ends)
    return float(value), float(low), float(high)


def agreement(labelled: Sequence[float], found: Sequence[float]) -> dict[str, float | None]:
    """Of independent pairs. A difference is found minus labelled, and what is undefined is None."""
    truth, differences = np.array(labelled, float), np.subtract(found, labelled, dtype=float)
    n, bias = len(truth), float(differences.mean())
    figures: dict[str, float | None] = {
        "n": n,
        "mean_labelled": float(truth.mean()),
        "mean_found": float(np.mean(found)),
        "mean_absolute_error": float(np.abs(differences).mean()),
        "mean_relative_error": float(np.abs(differences[truth > 0] / truth[truth > 0]).mean())
        if truth.any()
        else None,
        "bias": bias,
    }
    figures |= dict.fromkeys(("bias_margin", "sd", "lower_limit", "upper_limit", "limit_margin"))
    if n >= 2:
        sd, margin = float(differences.std(ddof=1)), margin_of_mean(differences)
        figures |= {
            "bias_margin": margin,
            "sd": sd,
            "lower_limit": bias - _LIMIT_SDS * sd,
            "upper_limit": bias + _LIMIT_SDS * sd,
            "limit_margin": margin * (1 + _LIMIT_SDS**2 * n / (2 * n - 2)) ** 0.5,
        }
    return figures | dict(
        zip(("icc", "icc_low", "icc_high"), icc(np.c_[labelled, found]) or [None] * 3, strict=True)
    )
