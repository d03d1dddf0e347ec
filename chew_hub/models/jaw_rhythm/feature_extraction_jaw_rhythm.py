from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from chew_hub.models.feature_extraction import Excerpt, Features, Span, WindowFeatureExtractor
from chew_hub.models.jaw_rhythm.configuration_jaw_rhythm import CUE_CHANNELS, KEPT_CHANNELS
from chew_hub.recording import Recording, Stream
from chew_hub.sensors.devices import ANY_JAW_LAYOUT
from chew_hub.sensors.inertial import JAW_AND_IMU_LAYOUT, GravityCheck
from chew_hub.signal.arrays import Array
from chew_hub.signal.gait import gait_part
from chew_hub.signal.retiming import at_simple_rate

_RATE, _WINDOW, _CONTEXT = 20, 80, 60
_CHEW_LAGS = slice(7, 28)
_STEEPEST = 3.5
# What resampling leaves of loud hum is rounding error, and it can be periodic. Noise this far down hides it.
_DYNAMIC_RANGE = 3e-3
_CUE_BANDS = (slice(1, 6), slice(6, 19), slice(19, 38), slice(38, 60))


@dataclass(frozen=True)
class _JawExcerpt(Excerpt):
    absent: np.ndarray | None  # (channels, time)


class JawRhythmFeatureExtractor(WindowFeatureExtractor):
    """Describes each channel by the spectrum and autocorrelation of its slope, in a window and around it.

    None of that changes with a channel's unit, offset, sign or place. The cues, which only calibration
    reads, are each channel's levels and spikiness.

    With `imu` among its `sampling_rates`, it takes out of the jaw channels the gait that an IMU beside them
    feels, and refuses an IMU in their place. Without, it reads any channels as the jaw's.

    Args:
        gait_left: The share of the gait taken out of a channel that is presumed to be still in it. More gives
            less false chewing during gait, and finds less true chewing.
        keeps_to_context: Whether a window's first slope is 0, as it must be in an exported graph, which has
            no sample before the context.
    """

    layout = JAW_AND_IMU_LAYOUT
    helper_streams = ("imu",)
    context_s = _CONTEXT / _RATE
    windows_per_span = 512
    label_margin_s = 1.25

    def __init__(self, gait_left: float = 0.25, keeps_to_context: bool = False, **kwargs: Any) -> None:
        rates = {"oco": _RATE, "imu": _RATE}
        fixed: dict[str, Any] = {"sampling_rates": rates, "window_s": _WINDOW / _RATE, "hop_s": 1.0}
        super().__init__(**fixed | kwargs)
        self.gait_left, self.keeps_to_context = gait_left, keeps_to_context
        if "imu" not in self.sampling_rates:
            self.layout = ANY_JAW_LAYOUT  # type: ignore[misc]

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in super().to_dict().items() if name != "layout"}

    def prepare(self, *args: Any, **kwargs: Any) -> Recording:
        recording = super().prepare(*args, **kwargs)
        if "imu" in self.sampling_rates:
            GravityCheck().whole(recording.streams["oco"])
        return recording

    def span(self, recording: Recording, windows: range) -> Span:
        """With one more hop before it, for the slope at which the first window's context begins."""
        wider = super().span(recording, range(max(windows.start - 1, 0), windows.stop))
        extra, excerpts = len(wider.windows) - len(windows), {}
        for name, own in wider.excerpts.items():
            inside = slice(own.inside.start + extra * _RATE, own.inside.stop)
            excerpts[name] = replace(
                own, inside=inside, present=own.present[extra:], varying=own.varying[extra:]
            )
        return Span(recording, windows, excerpts)

    def at_model_rate(self, name: str, stream: Stream) -> Stream:
        return super().at_model_rate(name, at_simple_rate(stream))

    def excerpt_of(
        self, name: str, stream: Stream, samples: Array, inside: slice, absent: np.ndarray | None = None
    ) -> Excerpt:
        return _JawExcerpt(**vars(super().excerpt_of(name, stream, samples, inside, absent)), absent=absent)

    def extract(self, span: Span, device: torch.device) -> Features:
        excerpt = span.excerpts["oco"]
        around = _slopes(excerpt, device)
        if self.keeps_to_context:
            around = F.pad(around[..., 1:], (1, 0))
        live, floor = torch.as_tensor(excerpt.live).to(device), self._floor(span).to(device)
        if imu := span.excerpts.get("imu"):
            felt = _around(torch.as_tensor(imu.samples).to(device), imu.inside, "replicate")
            gait = gait_part(around, felt, _RATE)
            around, floor = around - gait, floor + self.gait_left * _centre(gait).abs().mean(2)

        size = _centre(around).abs().mean(2, keepdim=True).clamp(min=1e-30)
        noise = (floor[..., None] / size).clamp(max=10).square()
        unclipped = _centre(around) / size
        inside = unclipped.clamp(-_STEEPEST, _STEEPEST)
        power, lags = _spectrum(inside, 128, noise)
        order = torch.where(live, lags[..., _CHEW_LAGS].amax(2) - lags[..., 2:14].amin(2), -10)
        kept = order.topk(min(KEPT_CHANNELS, order.shape[1])).indices

        def of_kept(values: torch.Tensor) -> torch.Tensor:
            return values[torch.arange(len(kept), device=device)[:, None], kept]

        spikiness = unclipped.square().mean(2, keepdim=True).clamp(min=1).log()
        wide = (of_kept(around) / of_kept(size)).clamp(-_STEEPEST, _STEEPEST)
        wide_power, wide_lags = _spectrum(wide, 256, of_kept(noise))
        rhythm = [
            _log_shares(of_kept(power))[..., :60],
            _log_shares(wide_power)[..., :72],
            3 * of_kept(lags)[..., 2:42],
            3 * wide_lags[..., 2:52],
            (wide.abs().unflatten(2, (20, -1)).mean(3) + 0.05).log(),
            of_kept(spikiness),
            *_steadiness(wide),
            of_kept(inside).mean(2, keepdim=True).abs(),
            of_kept(noise).clamp(min=1e-2).log() / 4,
            (_centre(wide).abs() < 0.2).float().mean(2, keepdim=True),
        ]
        levels = (
            torch.stack([power[..., band].mean(2) for band in _CUE_BANDS], 2).clamp(min=1e-9).log()
            + 2 * size.log()
        )
        cues = torch.cat([levels, 4 * spikiness], 2) * live[..., None]
        return {
            "rhythm": _rows(torch.cat(rhythm, 2), KEPT_CHANNELS),
            "heard": _rows(of_kept(live)[..., None], KEPT_CHANNELS)[..., 0],
            "cues": _rows(cues, CUE_CHANNELS),
            "cue_mask": _rows(live[..., None], CUE_CHANNELS)[..., 0],
            "usable": torch.as_tensor(excerpt.present.any(1)).to(device),
        }

    def _floor(self, span: Span) -> torch.Tensor:
        """(windows, channels): the smallest slope worth reading, beside the signal before resampling."""
        stream, seconds = span.recording.streams["oco"], len(span.windows) + round(self.window_s) - 1
        edges = np.rint(
            (span.windows[0] + np.arange(seconds + 1) - stream.start_s) * stream.sampling_rate
        ).astype(int)
        samples = torch.as_tensor(stream.read(edges[0], edges[-1] + 1))
        travelled = F.pad(samples.diff().abs().nan_to_num(posinf=0).cumsum(1, dtype=torch.float64), (1, 0))
        at, size = travelled[:, (edges - edges[0]).tolist()], round(self.window_s)
        return (_DYNAMIC_RANGE / (size * stream.sampling_rate) * (at[:, size:] - at[:, :-size])).float().T


def _slopes(excerpt: Any, device: torch.device) -> torch.Tensor:
    """0 across a gap, where the line that bridges it depends on how much of the gap the span holds."""
    samples = torch.as_tensor(excerpt.samples).to(device)
    slope = samples.diff(prepend=samples[:, :1])
    if (absent := excerpt.absent) is not None:
        slope[:, 1:] *= torch.as_tensor(~(absent[:, 1:] | absent[:, :-1])).to(device)
    return _around(slope, excerpt.inside, "constant")


def _around(samples: torch.Tensor, inside: slice, padding: str) -> torch.Tensor:
    """(windows, channels, time): each window with its context."""
    spare = max(inside.start - _CONTEXT, 0)
    short = (_CONTEXT - inside.start + spare, _CONTEXT - samples.shape[1] + inside.stop)
    padded = F.pad(samples[None, :, spare:], short, padding)[0]
    return padded.unfold(1, _WINDOW + 2 * _CONTEXT, _RATE).transpose(0, 1)


def _centre(around: torch.Tensor) -> torch.Tensor:
    return around[..., _CONTEXT:-_CONTEXT]


def _rows(values: torch.Tensor, count: int) -> torch.Tensor:
    """Cut or padded to `count` channels."""
    return F.pad(values, (0, 0, 0, count - values.shape[1]))


def _spectrum(slope: torch.Tensor, size: int, noise: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Power, and the autocorrelation of the chewing band."""
    length = slope.shape[2]
    taper = torch.hann_window(length + 1, device=slope.device)[1:].sqrt()
    spectrum = torch.fft.rfft((slope - slope.mean(2, keepdim=True)) * taper, size)
    power = (spectrum.real.square() + spectrum.imag.square()) / length + noise + 1e-6
    hz = torch.arange(size // 2 + 1, device=slope.device) * (_RATE / size)
    lags = torch.fft.irfft(power * (hz**2 / (hz**2 + 0.25) / (1 + (hz / 2.5) ** 4)))
    return power, lags / lags[..., :1]


def _steadiness(slope: torch.Tensor) -> list[torch.Tensor]:
    """The sorted size, pace and change of pace of the chewing band, in the window and around it.

    Noise can share the spectrum of uneven chewing, but its size and pace never hold still.
    """
    hz = torch.arange(64, device=slope.device) * (_RATE / 256)
    gain = hz**4 / (hz**4 + 0.3) / (1 + (hz / 2.8) ** 6)
    band = torch.view_as_real(torch.fft.rfft(slope, 256))[..., :64, :] * gain[:, None]
    analytic = torch.view_as_real(torch.fft.ifft(torch.view_as_complex(band)))[
        ..., :51, :
    ]  # Five values a second.
    # Each value times the conjugate of the one before, spelt out so that it can be exported.
    x, y = analytic.unbind(-1)
    along, across = (
        x[..., 1:] * x[..., :-1] + y[..., 1:] * y[..., :-1],
        y[..., 1:] * x[..., :-1] - x[..., 1:] * y[..., :-1],
    )
    size, pace = (along.square() + across.square()) ** 0.25, torch.atan2(-along, across)
    size = size / (size[..., 15:35].mean(2, keepdim=True) + 1e-9)
    series = (2 * size.clamp(max=3) - 2, pace, 2 * pace.diff(dim=2, prepend=pace[..., :1]).abs().clamp(max=2))
    return [part for x in series for part in (x[..., 15:35].sort().values, x.sort().values[..., 2::5])]


def _log_shares(power: torch.Tensor) -> torch.Tensor:
    return (power / power.mean(2, keepdim=True) + 0.02).log() / 2
