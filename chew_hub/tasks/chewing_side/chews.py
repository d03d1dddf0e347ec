"""When each chew of a bout falls: from the chew detector, and where it hears nothing, from the rhythm."""

from collections.abc import Mapping

import numpy as np
import scipy
import torch

from chew_hub.decoding.chews import motion_trace
from chew_hub.decoding.cycles import TRACE_RATE, Cycles, find_cycles, moving, principal_motion, sound_envelope
from chew_hub.decoding.frames import FRAME_RATE
from chew_hub.decoding.sound_peaks import event_peaks
from chew_hub.models.ear_contrast import EarContrastConfig
from chew_hub.models.earbuds import PARTS, ChewingSideConfig
from chew_hub.models.feature_extraction import Span

DETECTOR = "detector"
_SOUNDS = ("mic", "bone")
_LONGEST_CYCLE_S = 1.0


def sensor_traces(span: Span, sampling_rates: Mapping[str, int]) -> dict[str, np.ndarray]:
    """Each ear's loudness for sound, and the channels themselves for motion."""
    traces = {}
    for name, excerpt in span.excerpts.items():
        samples, rate = excerpt.samples[:, excerpt.inside], sampling_rates[name]
        if name in _SOUNDS:
            parts = np.array(excerpt.slots) // (excerpt.present.shape[1] // (2 * PARTS[name]))
            traces[name] = np.stack(
                [sound_envelope(samples[parts == part], rate) for part in np.unique(parts)]
            )
        else:
            traces[name] = motion_trace(samples, rate)
    return traces


def detector_trace(tracks: torch.Tensor) -> np.ndarray:
    """The detector's tracks of consecutive windows, which overlap by half, as one trace."""
    halves = tracks.float().cpu().numpy().reshape(*tracks.shape[:2], 2, -1)
    return motion_trace(np.concatenate([*halves[:, :, 0], halves[-1, :, 1]], 1), FRAME_RATE)


def jaw_cycles(traces: Mapping[str, np.ndarray], config: ChewingSideConfig, is_aligned: bool) -> Cycles:
    """The chews in the traces of one bout."""
    if DETECTOR not in traces or not isinstance(config, EarContrastConfig):
        return _from_rhythm(traces, config, is_aligned)
    evidence, chews = traces[DETECTOR]
    peaks = event_peaks(chews, TRACE_RATE, config)
    times = peaks / TRACE_RATE
    periods = np.gradient(times).clip(max=_LONGEST_CYCLE_S) if len(times) > 1 else np.ones_like(times)
    heard = Cycles(times, periods, chews[peaks])
    # Another sensor or a calibration has found this chewing, or the microphone has died.
    size = round(config.unheard_s * TRACE_RATE) | 1
    is_unheard = scipy.ndimage.grey_opening(evidence < 0, size)
    if not is_unheard.any():
        return heard
    felt = _from_rhythm(traces, config, is_aligned)
    is_kept = np.concatenate([~is_unheard[peaks], is_unheard[np.rint(felt.times * TRACE_RATE).astype(int)]])
    both = np.concatenate([heard, felt], 1)[:, is_kept]
    return Cycles(*both[:, both[0].argsort()])


def _from_rhythm(traces: Mapping[str, np.ndarray], config: ChewingSideConfig, is_aligned: bool) -> Cycles:
    """From sound, which marks the moment the teeth close; or else from the first motion sensor."""
    live = {name: own for name, trace in traces.items() if len(own := moving(trace))}
    if sounds := [live[name] for name in _SOUNDS if name in live]:
        return find_cycles(np.concatenate(sounds) if is_aligned else sounds[0][:1], config, is_sound=True)
    motion = next((live[name] for name in PARTS if name in live), np.zeros((1, 1)))
    return find_cycles(principal_motion(motion), config)
