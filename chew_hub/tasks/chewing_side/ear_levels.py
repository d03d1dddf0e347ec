"""How much louder a wearer's chews are at one ear, and whether that changes with the side.

Levels are the left ear's over the right's, in dB, so the food drops out. The quiet between the chews is
subtracted from them, so the room drops out too. What is left can still change with an earbud's fit and gain.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from chew_hub.models.earbuds import PARTS
from chew_hub.recording import Recording
from chew_hub.sensors.devices import EARBUD_LAYOUT
from chew_hub.signal.gaps import bridge
from chew_hub.signal.resampling import resample

# Stream -> the rate it is read at, and the edges of its bands, in Hz.
BANDS = {"mic": (8000, (90, 180, 360, 720, 1440, 2500, 3700)), "bone": (1600, (60, 120, 240, 420, 740))}
_FRAMES_PER_S, _LONGEST_READ_S, _BLOCKS = 25, 120, 10
# Quantiles of the frames' loudness.
_FLOOR, _QUIET, _LOUD, _LOUDEST = 0.1, 0.35, 0.6, 0.85
# Above this coherence between the ears, the quiet comes from the head or the room, and shows no gain.
_SHARED_QUIET = 0.2

# Standard deviations from one wearing to the next, in dB: the simulated earbuds', with a margin on the seal.
_SEAL_DB = {"mic": 4.0, "bone": 1.0}
_LEVEL_DB, _TILT_DB, _RIPPLE_DB, _FOOD_PLACE_DB, _GAIN_DB = 1.1, 0.2, 0.8, 0.6, 4.5
_SEAL_CORNER_HZ, _RIPPLE_OCTAVES = 200, 0.6
# What a change of side may do, in dB: to all bands, and to single ones.
_SIDE_LEVEL_DB, _SIDE_RIPPLES_DB = 8.0, (0.0, 3.0)
# Takes whose levels differ by under this chi-square per band may be one wearing.
_ONE_WEARING = 0.4


class EarLevels(NamedTuple):
    """One take through one sensor. Each field is (parts, bands); a microphone's parts are inner and outer."""

    chews: np.ndarray  # dB, left over right
    variance: np.ndarray  # of `chews`, in dB²
    quiet: np.ndarray  # dB, left over right
    coherence: np.ndarray  # of the two ears in the quiet, from 0 to 1


class SideChange(NamedTuple):
    """How the left takes differ from the right ones."""

    log_odds: float  # of a change of side against reseated earbuds alone
    noise_db: float  # how far the quiet differs beyond a change of gain, which is small and even


def side_change(left: Sequence[Recording], right: Sequence[Recording]) -> SideChange | None:
    """From every sound sensor that works in both ears in all takes, or None if there is none."""
    changes = []
    for name in BANDS:
        takes = [_paired_spectra(take, name) for take in (*left, *right)]
        if parts := sorted(set.intersection(*map(set, takes))):
            levels = [_ear_levels(np.stack([take[part] for part in parts], 1), name) for take in takes]
            changes.append(_compare(levels[: len(left)], levels[len(left) :], name))
    if not changes:
        return None
    return SideChange(sum(change.log_odds for change in changes), max(change.noise_db for change in changes))


def _paired_spectra(take: Recording, name: str) -> dict[int, np.ndarray]:
    """Part -> (ears, axes, frames, bins), for the parts that both ears have, less frames with a gap."""
    if name not in take.streams:
        return {}
    rate, layout = BANDS[name][0], EARBUD_LAYOUT[name].channels
    stream, hop = resample(take.streams[name], rate), rate // _FRAMES_PER_S
    read = stream.read(0, min(stream.length, _LONGEST_READ_S * rate))
    absent = bridge(read)
    samples = np.zeros((len(layout), read.shape[1]), np.float32)
    samples[[layout.index(channel) for channel in stream.channels]] = read
    frames = np.lib.stride_tricks.sliding_window_view(samples, 2 * hop, 1)[:, ::hop]
    if absent is not None:
        frames = frames[
            :,
            ~scipy.ndimage.maximum_filter1d(absent[~absent.all(1)].any(0), 2 * hop)[hop::hop][
                : frames.shape[1]
            ],
        ]
    frames = frames.reshape(2, PARTS[name], -1, *frames.shape[1:])
    is_live = np.ptp(frames, axis=4).any(2).all(0)
    taper = np.hanning(2 * hop).astype(np.float32)
    parts = np.flatnonzero(is_live.sum(1) > max(is_live.shape[1] / 2, 10 * _BLOCKS))
    heard = frames[:, :, :, is_live[parts].all(0)]
    spectra = scipy.fft.rfft((heard - heard.mean(4, keepdims=True)) * taper)
    return {int(part): spectra[:, part] for part in parts}


def _ear_levels(spectra: np.ndarray, name: str) -> EarLevels:
    """`spectra` is (ears, parts, axes, frames, bins)."""
    edges = np.rint(np.array(BANDS[name][1]) * 2 / _FRAMES_PER_S).astype(int)

    def in_bands(bins: np.ndarray) -> np.ndarray:
        return np.add.reduceat(bins, edges, -1)[..., :-1] / np.diff(edges)

    squares = np.abs(spectra).astype(float) ** 2 + 1e-60
    power = in_bands(squares.sum(2)).swapaxes(2, 3)
    floor = np.quantile(power, _FLOOR, axis=3, keepdims=True)
    # A chew reaches both ears; a clatter beside one does not.
    loudness = np.exp(np.log(power / floor)[:, 0].mean(1).min(0))
    quiet_below, loud_from, loudest = np.quantile(loudness, [_QUIET, _LOUD, _LOUDEST])
    is_quiet = loudness <= quiet_below
    # Each tenth of the take is left out in turn, to see how steady the levels are.
    kept = (np.arange(len(loudness)) * _BLOCKS // len(loudness))[:, None] != np.arange(_BLOCKS)
    loud, quiet = (
        power @ (weights[:, None] * kept) / (weights @ kept + 1e-30)
        for weights in ((loudness >= loud_from) / np.maximum(loudness, loudest), is_quiet * 1.0)
    )
    chews = _left_over_right(np.maximum(loud - quiet, 0.05 * quiet))
    faintness = 1 / np.maximum((loud.mean(3) / quiet.mean(3)).min(0) - 1, 0.05)
    left, right = spectra[:, :, :, is_quiet].astype(complex)
    shared = np.abs(np.einsum("patb,pctb->pacb", left, right.conj())) ** 2
    own = squares[:, :, :, is_quiet].sum((2, 3))
    return EarLevels(
        chews.mean(2),
        (_BLOCKS - 1) * chews.var(2) + faintness**2,
        _left_over_right(floor[..., 0]),
        in_bands(shared.sum((1, 2)) / own.prod(0)),
    )


def _left_over_right(power: np.ndarray) -> np.ndarray:
    return 10 * np.diff(np.log10(power[::-1] + 1e-60), axis=0)[0]


def _compare(left: list[EarLevels], right: list[EarLevels], name: str) -> SideChange:
    sides = [EarLevels(*map(np.stack, zip(*side, strict=True))) for side in (left, right)]
    chews = sides[0].chews.mean(0) - sides[1].chews.mean(0)
    quiet = sides[0].quiet.mean(0) - sides[1].quiet.mean(0)
    is_own = np.concatenate([side.coherence for side in sides]).max(0) < _SHARED_QUIET
    edges = np.array(BANDS[name][1])
    hz, parts = np.sqrt(edges[1:] * edges[:-1]), len(chews)
    refit, ripple = _refit_covariance(hz, parts, _SEAL_DB[name])
    errors = [np.diag(side.variance.mean(0).ravel()) for side in sides]
    # The mean of takes from one wearing is no surer than one take.
    share = sum(1 / _wearings(side.chews, refit + error) for side, error in zip(sides, errors, strict=True))
    gain, gain_error = np.transpose([_gain(row[own], share) for row, own in zip(quiet, is_own, strict=True)])
    gain_error = gain_error.repeat(len(hz))
    reseated = share * refit + sum(errors) / 2 + np.outer(gain_error, gain_error)
    change = (chews - gain[:, None]).ravel()
    likelihoods = [
        scipy.stats.multivariate_normal.logpdf(change, cov=reseated + side)
        for side in (
            0,
            *(np.tile(_SIDE_LEVEL_DB**2 + size**2 * ripple, (parts, parts)) for size in _SIDE_RIPPLES_DB),
        )
    ]
    log_odds = scipy.special.logsumexp(likelihoods[1:], b=1 / len(_SIDE_RIPPLES_DB)) - likelihoods[0]
    own = quiet[is_own] if is_own.any() else np.zeros(1)
    return SideChange(float(log_odds), float(max(np.ptp(own), np.abs(own).max() - _GAIN_DB)))


def _refit_covariance(hz: np.ndarray, parts: int, seal_db: float) -> tuple[np.ndarray, np.ndarray]:
    """How the chews' levels vary between wearings, over parts and bands; and how a ripple ties the bands."""
    octaves, seal = np.log2(hz) - np.log2(hz).mean(), seal_db / (1 + hz / _SEAL_CORNER_HZ)
    ripple = np.exp(-0.5 * ((octaves[:, None] - octaves) / _RIPPLE_OCTAVES) ** 2)
    outside = _LEVEL_DB**2 + _FOOD_PLACE_DB**2 * ripple
    canal = _LEVEL_DB**2 + np.outer(seal, seal) + _TILT_DB**2 * np.outer(octaves, octaves)
    own = scipy.linalg.block_diag(*[canal + _RIPPLE_DB**2 * ripple, outside][:parts])
    return own + np.tile(_FOOD_PLACE_DB**2 * ripple, (parts, parts)), ripple


def _wearings(chews: np.ndarray, covariance: np.ndarray) -> float:
    """How many separate wearings one side's takes count for: from one, if they are all alike, to all."""
    deviations = (chews - chews.mean(0)).reshape(len(chews), -1)
    scatter = np.sum(deviations.T * np.linalg.solve(covariance, deviations.T)) / deviations[1:].size
    return float(np.interp(scatter, [_ONE_WEARING, 2 * _ONE_WEARING], [1, len(chews)]))


def _gain(quiet: np.ndarray, share: float) -> tuple[float, float]:
    """The change of gain that the earbuds' own hiss shows, and its standard error, in dB.

    Noise at one ear can pass for hiss, so an uneven or a large change is trusted less.
    """
    unknown = share * _GAIN_DB**2
    if not len(quiet):
        return 0.0, np.sqrt(unknown)
    doubt = np.ptp(quiet) ** 2 / 4 + (quiet.mean() / 3) ** 2 + 1 / len(quiet)
    trust = unknown / (unknown + doubt)
    return trust * quiet.mean(), np.sqrt(trust * doubt)
