from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import torch
from transformers.audio_utils import mel_filter_bank

from chew_hub.models.chew_detector.network import NetworkShape, Spectra
from chew_hub.models.ear_contrast import microphone
from chew_hub.models.ear_contrast.configuration_ear_contrast import CUE_GROUPS, CUE_SIZE, MAP_SHAPES
from chew_hub.models.earbuds import PARTS, ears_match, has_samples, live_parts
from chew_hub.models.feature_extraction import Features, Span, WindowFeatureExtractor
from chew_hub.sensors.devices import EARBUD_LAYOUT
from chew_hub.signal.wavelets import morlet_power

_FRAMES_PER_S = 64
_MOTION_HZ = np.geomspace(0.7, 12, MAP_SHAPES["imu"][1])
_MOTION_FLOOR = torch.tensor([1e-6, 1e-8])[:, None, None]  # Under any real accelerometer's and gyro's noise.
_PEAK_SHARE, _FLOOR_SHARE = 0.2, 0.4
_TINY = 1e-30
# One ear that hears a chew this clearly while the other hears none is an earbud that is out of its ear.
_CLEAR_DB, _DEAF_DB = 8.0, 0.8
# Ears that differ by less are one signal copied twice.
_SAME_DB = 0.02


@cache
def _band_matrix(name: str, rate: int) -> torch.Tensor:
    """(bins, bands), leaving out the two lowest bins, into which an offset or gravity leaks."""
    bins, bands = rate // _FRAMES_PER_S + 1, MAP_SHAPES[name][1]
    matrix = mel_filter_bank(bins, bands, 56.0, 0.46 * rate, rate, norm="slaney", mel_scale="slaney")
    matrix[:2] = 0
    return torch.tensor(matrix / matrix.sum(0), dtype=torch.float32)


@cache
def _spectra(bands: int, top_hz: float, nearby: int) -> Spectra:
    with torch.inference_mode(False):
        return Spectra(NetworkShape(bands, top_hz, nearby, 0, ()), microphone.RATE)


def _decibels(power: torch.Tensor) -> torch.Tensor:
    return 10 * (power + _TINY).log10()


class EarContrastFeatureExtractor(WindowFeatureExtractor):
    """Gives each sensor's map, merged over the ears, and cues: the left ear minus the right, in dB.

    Half of a group's cues are contrast (how far the loud moments stand above the quiet ones, by band) and
    half are colour (the loud moments' spectrum, less its level). An earbud's gain changes neither, and
    swapping the ears negates both. No cue depends on the rest of the recording.

    With `detector`, the config's, it also gives `sound`: the detector's spectra of a window and its context.
    """

    layout = EARBUD_LAYOUT

    def __init__(self, detector: dict[str, Any] | None = None, **kwargs: Any) -> None:
        fixed: dict[str, Any] = {
            "sampling_rates": {"mic": 8000, "bone": 1600, "imu": 32},
            "window_s": 2.0,
            "hop_s": 1.0,
        }
        super().__init__(**fixed | kwargs)
        self.detector = detector

    @property
    def context_s(self) -> float:  # type: ignore[override]
        return float(microphone.SEEN_S + microphone.LEVELLING_S) if self.detector else 0.0

    @property
    def optional_shapes(self) -> Mapping[str, tuple[int, ...]]:  # type: ignore[override]
        sound = {"sound": (3, self.detector["bands"], microphone.SEEN_HOPS)} if self.detector else {}
        return MAP_SHAPES | sound

    def extract_whole(self, span: Span) -> Features:
        return {name: x.half() if name == "sound" else x for name, x in super().extract_whole(span).items()}

    def extract(self, span: Span, device: torch.device) -> Features:
        count, features = len(span.windows), {}
        heard = torch.zeros(count, len(MAP_SHAPES), dtype=torch.bool, device=device)
        cues = torch.zeros(count, len(CUE_GROUPS), CUE_SIZE, device=device)
        cue_mask = torch.zeros(count, len(CUE_GROUPS), dtype=torch.bool, device=device)
        sided = torch.as_tensor(ears_match(span)).to(device)
        for name, excerpt in span.excerpts.items():
            live = torch.as_tensor(live_parts(span, name)).to(device)
            power = self._band_power(span, name, device) * live[..., None, None]
            merged = _merge_motion(power, live) if name == "imu" else _merge_sound(power, live)
            features[name] = _decibels(merged)
            heard[:, list(MAP_SHAPES).index(name)] = live.flatten(1).any(1)
            paired = live.all(1)
            if not min(excerpt.slots) < excerpt.present.shape[1] // 2 <= max(excerpt.slots):  # One ear.
                continue
            if name == "imu":
                power, paired = power.flatten(2, 3)[:, :, None], paired.all(1, keepdim=True)
            elif name == "mic":
                paired[:, 1] &= paired[:, 0]  # The outer colour is measured against the inner level.
            first = CUE_GROUPS.index("inner" if name == "mic" else name)
            groups = slice(first, first + paired.shape[1])
            cues[:, groups], contrast = _cues(power, merged[:, 0].mean(1))
            cue_mask[:, groups] = paired
            if name != "imu":
                sided &= ~(paired[:, 0] & (contrast.amax(1) > _CLEAR_DB) & (contrast.amin(1) < _DEAF_DB))
        cue_mask &= sided[:, None] & (cues[..., : CUE_SIZE // 2].abs().amax(2) > _SAME_DB)
        if self.detector and "mic" in span.excerpts:
            spectra = _spectra(self.detector["bands"], self.detector["top_hz"], self.detector["nearby"])
            features["sound"] = microphone.window_spectra(span, spectra, device)
        usable = torch.as_tensor(has_samples(span)).to(device)
        return features | {
            "heard": heard,
            "cues": cues * cue_mask[..., None],
            "cue_mask": cue_mask,
            "usable": usable,
        }

    def _band_power(self, span: Span, name: str, device: torch.device) -> torch.Tensor:
        """(windows, ears, parts, bands, frames). Axes are summed, so the way an earbud sits is no matter."""
        excerpt, rate = span.excerpts[name], self.sampling_rates[name]
        samples = torch.as_tensor(excerpt.samples[:, excerpt.inside]).to(device)
        size, hop = self.window_shape(name)
        if name == "imu":
            windows = samples.unfold(1, size, hop)
            power = morlet_power(windows - windows.mean(2, keepdim=True), rate, 2, _MOTION_HZ)
        else:
            step = rate // _FRAMES_PER_S
            frames = samples.unfold(1, 2 * step, step) * torch.hann_window(2 * step, device=device)
            squares = torch.view_as_real(torch.fft.rfft(frames)).flatten(2).square_()
            bands = squares @ _band_matrix(name, rate).to(device).repeat_interleave(2, 0)
            power = bands.unfold(1, size // step - 1, hop // step)
        parts = power.new_zeros(len(span.windows), 2 * PARTS[name], *power.shape[2:])
        axes = excerpt.present.shape[1] // parts.shape[1]
        for slot in sorted(excerpt.slots):
            parts[:, slot // axes] += power[excerpt.slots.index(slot)]
        return parts.unflatten(1, (2, PARTS[name]))


def _merge_sound(power: torch.Tensor, live: torch.Tensor) -> torch.Tensor:
    """Each ear over its own floor, so that gain drops out and the clearer ear counts for more."""
    inner_live = live[:, :, 0].any(1)[:, None, None, None]
    ears = torch.where(inner_live, power[:, :, 0], power[:, :, -1])
    envelope = ears.mean(2)
    floor = envelope.topk(round(_PEAK_SHARE * envelope.shape[2]), 2, largest=False).values[
        ..., -1
    ] + 1e-6 * envelope.amax(2)
    return (ears / (floor[..., None, None] + _TINY)).sum(1, keepdim=True)


def _merge_motion(power: torch.Tensor, live: torch.Tensor) -> torch.Tensor:
    """The mean of the ears. Size stays, as it tells a jaw from a stride."""
    return power.sum(1) / live.sum(1).clamp(min=1)[..., None, None] + _MOTION_FLOOR.to(power.device)


def _cues(power: torch.Tensor, envelope: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """(windows, parts, cues), and each ear's contrast. Both ears are read at the same moments."""
    order = envelope.argsort(dim=1, stable=True)
    rank = order.argsort(1) / envelope.shape[1]
    moments = torch.stack([rank >= 1 - _PEAK_SHARE, rank < _FLOOR_SHARE], 2).to(power.dtype)
    levels = (power.flatten(1, 3) @ (moments / moments.sum(1, keepdim=True))).view(
        *power.shape[:3], CUE_SIZE // 2, -1, 2
    )
    levels = levels.mean(4)
    peak, floor = _decibels(levels + 1e-10 * levels.amax((3, 4), keepdim=True)).unbind(4)
    contrast = peak - floor
    each_ear = torch.cat([contrast, peak - peak[:, :, :1].mean(3, keepdim=True)], 3)
    weights = contrast[:, :, 0].amax(1, keepdim=True).clamp(min=0.1)
    return each_ear[:, 0] - each_ear[:, 1], (contrast[:, :, 0] * weights).sum(2) / weights.sum(2)
