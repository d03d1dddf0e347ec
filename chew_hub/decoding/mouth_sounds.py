"""Timing the chews, swallows or speech in sound that is known to hold just that. Nothing here is learnt."""

import numpy as np
import scipy

from chew_hub.decoding.cycles import TRACE_RATE, ChewSettings, find_cycles, sound_envelope
from chew_hub.signal.filters import band_pass
from chew_hub.signal.gaps import true_runs

Stretches = list[tuple[float, float]]

_FRAME_RATE = 100
CHEW_HALF_S, SWALLOW_HALF_S = 0.2, 0.25
_RHYTHM_NEEDS_S, _SWALLOWS_APART_S, _CHEWS_APART_S = 2.5, 0.7, 0.45
_SPEECH_PAUSE_S = 0.3


def _level_db(sound: np.ndarray, sampling_rate: int, smoothing_s: float) -> np.ndarray:
    size = sampling_rate // _FRAME_RATE
    power = np.square(np.pad(sound, (0, -len(sound) % size))).reshape(-1, size).mean(1)
    smooth = scipy.ndimage.gaussian_filter1d(power, smoothing_s * _FRAME_RATE, mode="constant")
    return 10 * np.log10(smooth + 1e-20)


def _loud_moments(level_db: np.ndarray, apart_s: float, within_db: float) -> np.ndarray:
    padded = np.pad(level_db, 1, constant_values=-np.inf)
    height = level_db.max() - within_db
    peaks, _ = scipy.signal.find_peaks(padded, height, distance=apart_s * _FRAME_RATE, prominence=3)
    return (peaks - 0.5) / _FRAME_RATE


def _around(times: np.ndarray, half_s: float, duration_s: float) -> Stretches:
    halves = np.minimum(half_s, np.minimum(np.diff(times, prepend=-9), np.diff(times, append=np.inf)) / 2)
    return list(
        zip((times - halves).clip(0).tolist(), (times + halves).clip(max=duration_s).tolist(), strict=True)
    )


def find_chew_sounds(sound: np.ndarray, sampling_rate: int) -> Stretches:
    """0.4 s around the loudest moment of each cycle. A clip too short for a rhythm goes by level alone."""
    duration_s, crunch = len(sound) / sampling_rate, np.diff(sound, prepend=sound[:1])
    level_db = _level_db(crunch, sampling_rate, 0.04)
    if duration_s < _RHYTHM_NEEDS_S:
        return _around(_loud_moments(level_db, _CHEWS_APART_S, 15), CHEW_HALF_S, duration_s)
    whole = sound[: len(sound) - len(sound) % (sampling_rate // TRACE_RATE)]
    envelope = np.pad(sound_envelope(whole[None], sampling_rate), TRACE_RATE // 4, "minimum")
    times = find_cycles(envelope[None], ChewSettings(), is_sound=True).times - 0.25 + 0.5 / TRACE_RATE
    times = times[(times >= 0) & (times < duration_s)]
    is_audible = level_db[(times * _FRAME_RATE).astype(int)] > np.quantile(level_db, 0.05) + 3
    return _around(times[is_audible], CHEW_HALF_S, duration_s)


def find_swallow_sounds(sound: np.ndarray, sampling_rate: int) -> Stretches:
    """0.5 s around each loud moment below 2.5 kHz, where a gulp is."""
    level_db = _level_db(band_pass(sound, sampling_rate, 200, 2500), sampling_rate, 0.06)
    within_db = np.clip(level_db.max() - np.median(level_db) - 8, 6, 20)
    times = _loud_moments(level_db, _SWALLOWS_APART_S, within_db)
    return _around(times, SWALLOW_HALF_S, len(sound) / sampling_rate)


def find_speech_sounds(sound: np.ndarray, sampling_rate: int) -> Stretches:
    """The stretches of a clean utterance that are not pauses."""
    level_db = _level_db(band_pass(sound, sampling_rate, 150, 6000), sampling_rate, 0.015)
    is_loud = level_db > max(np.quantile(level_db, 0.95) - 30, np.quantile(level_db, 0.02) + 6)
    pause = round(_SPEECH_PAUSE_S * _FRAME_RATE)
    joined = scipy.ndimage.binary_closing(np.pad(is_loud, pause), np.ones(pause))[pause:-pause]
    return [(a / _FRAME_RATE, b / _FRAME_RATE) for a, b in true_runs(joined) if b - a >= pause // 3]
