"""Telling an accelerometer's three axes from other channels that have offsets, in any unit.

The limits were chosen on wrist recordings (half of WISDM's people, and the daily and sports activities)
against simulated and real jaw sensors with offsets of 1 to 300 times their movement.
"""

from typing import NamedTuple

import numpy as np
import scipy

# What 1 g reads as: in g, m/s², mg, mm/s² and a 16-bit converter's counts.
_ONE_G = np.array([1, 9.81, 1000, 9810, 2048, 4096, 8192, 16384])
_WORKING_RATE, _SHORTEST_S = 20, 6
_CENTRED, _STILL = 0.22, 0.02
_SLOW_S, _TILT_LAG_S = 0.8, 3
_STRIDE_FRAME_S, _STRIDE_LAGS_S = 10, (2, 4)


class _Motion(NamedTuple):
    """Three channels as one vector. All but `size` are free of the unit."""

    size: float  # The length of the vector's slow part.
    stretch: float  # How far that length changes in a few seconds, as a share of it.
    tilt: float  # How far its direction changes in that time, in radians, about both axes.
    swing: float  # The fast part along its main direction, as a share of `size`.
    roundness: float  # The fast part's smallest direction over its largest.
    repetition: float  # The fast part's autocorrelation some strides later.
    sway: float  # How much slower the fast part is across the vector than along it, if it bounces along it.
    crosses_zero: bool


def gravity_rows(samples: np.ndarray, sampling_rate: float) -> range | None:
    """Which three adjacent rows of (channels, time) hold acceleration with gravity.

    Takes about half a minute of finite samples. Gives an empty range if none do, and None if the channels
    are too short or too still to show it.
    """
    step = max(1, int(sampling_rate // _WORKING_RATE))
    rate, length = sampling_rate / step, samples.shape[1] // step
    if length < _SHORTEST_S * max(rate, 2):
        return None
    x = samples[:, : length * step].reshape(len(samples), length, step).mean(2, dtype=float)
    # The offset of each three adjacent rows, over their movement. A gyroscope has next to none.
    lifts = np.sqrt(_in_threes(x.mean(1) ** 2) / (_in_threes(x.var(1)) + 1e-300))
    lifts[_in_threes(np.ptp(x, axis=1) == 0) > 0] = np.nan
    swings = []
    for first in np.flatnonzero(lifts > _CENTRED).tolist():
        if first % 3 and (len(x) - first) % 3:  # An IMU's axes come in threes, before or after the rest.
            continue
        motion = _motion(x[first : first + 3], rate)
        beside = [lifts[at] for at in (first - 3, first + 3) if 0 <= at < len(lifts)]
        if _is_gravity(motion, has_gyroscope=any(lift < _CENTRED for lift in beside)):
            return range(first, first + 3)
        swings.append(motion.swing)
    is_still = max(swings) < _STILL if swings else np.isnan(lifts).all()
    return None if is_still else range(0)


def _in_threes(values: np.ndarray) -> np.ndarray:
    return values[:-2].astype(float) + values[1:-1] + values[2:]


def _is_gravity(motion: _Motion, has_gyroscope: bool) -> bool:
    in_g = motion.size / _ONE_G
    if motion.crosses_zero and motion.swing < 0.7 and np.abs(in_g[:2] - 1).min() < 0.015:
        return True
    # One jaw moves its sensors along one line, and as often along their offsets as across them.
    turns = motion.tilt / motion.stretch if motion.tilt > 0.004 and motion.stretch < 0.1 else 0
    if motion.roundness > 0.07 and turns > (2 if has_gyroscope else 4):
        return True
    # A swinging arm adds a pull of its own to gravity, so there it takes a second sign.
    if not (0.1 < motion.swing < 2.5 and motion.roundness > 0.13 and motion.stretch < 0.1 + motion.swing / 6):
        return False
    is_gait = motion.crosses_zero and motion.swing > 0.18 and motion.roundness > 0.21 and motion.tilt > 0.008
    # Under a jogger's swing, the vector's size and direction say little.
    is_walk = motion.swing < 0.7 and (motion.sway > 1.35 or bool(((in_g > 0.95) & (in_g < 1.25)).any()))
    return has_gyroscope or (is_gait and (is_walk or turns > 1.8 or motion.repetition > 0.52))


def _motion(x: np.ndarray, rate: float) -> _Motion:
    slow = scipy.ndimage.gaussian_filter1d(x, _SLOW_S * rate)
    fast, lag = x - slow, round(_TILT_LAG_S * rate)
    lengths = np.linalg.norm(slow, axis=0) + 1e-300
    size, directions = float(np.median(lengths)), slow / lengths
    turned = directions[:, lag:] - directions[:, :-lag]
    tilts = np.median(np.abs(np.linalg.eigh(turned @ turned.T).eigenvectors.T[1:] @ turned), 1)
    swings = np.sqrt(np.linalg.eigvalsh(np.cov(fast)).clip(1e-300))
    return _Motion(
        size=size,
        stretch=float(np.median(np.abs(lengths[lag:] - lengths[:-lag]))) / size + 1e-9,
        tilt=float(np.sqrt(tilts.prod())),
        swing=swings[-1] / size,
        roundness=swings[0] / swings[-1],
        repetition=_repetition(fast, rate),
        sway=_sway(fast, directions, rate),
        crosses_zero=bool((x.mean(1) < 2 * x.std(1)).any()),
    )


def _sway(fast: np.ndarray, directions: np.ndarray, rate: float) -> float:
    """A body bounces with each step, and sways at half that pace."""
    along = (fast * directions).sum(0)
    across = fast - along * directions
    shares = [
        scipy.ndimage.gaussian_filter1d(x, 0.2 * rate).std() / (x.std() + 1e-300) for x in (across, along)
    ]
    return float(shares[0] / (shares[1] + 1e-9)) if along.std() > 1.3 * across.std() else 0.0


def _repetition(fast: np.ndarray, rate: float) -> float:
    """Of the middle channel. Strides keep their beat for many seconds, and chews do not."""
    frame = min(round(_STRIDE_FRAME_S * rate), fast.shape[1])
    frames = np.lib.stride_tricks.sliding_window_view(fast, frame, 1)[:, :: frame // 2]
    correlation = scipy.fft.irfft((np.abs(scipy.fft.rfft(frames, 2 * frame)) ** 2).sum(1))
    lags = np.arange(*(round(lag_s * rate) for lag_s in _STRIDE_LAGS_S))
    return float(
        np.median((correlation[:, lags] / (correlation[:, :1] + 1e-300) / (1 - lags / frame)).max(1))
    )
