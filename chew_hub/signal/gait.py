"""The part of a sensor's signal that follows the head's own movement, as an IMU beside it felt that."""

import numpy as np
import torch
import torch.nn.functional as F

# Steps bounce a head along gravity by 0.07 g and more. Chewing, nodding and turning hardly do.
_BOUNCE_G, _STEP_S, _STRIDE_S = 0.04, 0.5, 1.2
# Shaking in any direction that counts as well; and beyond which the IMU has had gravity taken out.
_SHAKING_G = (0.12, 3.0)
# Movement under this many g, or this share of all movement, explains nothing: it may be the chewing itself.
_FAINT_G, _FAINT_SHARE = 0.012, 0.08
# A frame on the nose answers each step a little early or late: by these multiples of _LAG_S.
_LAG_S, _ACC_LAGS, _GYRO_LAGS = 0.05, (-4, -2, -1, 0, 1, 2, 4), (-1, 1)
_GYRO_WEIGHT, _DOUBLINGS, _FRAME_S = 0.5, 11, 10


def gait_part(frames: torch.Tensor, imu: torch.Tensor, sampling_rate: int) -> torch.Tensor:
    """What a linear filter on `imu` explains of `frames`, fitted frame by frame. 0 while the head is still.

    Args:
        frames: (frames, channels, time), about 10 s each: long enough to tell a chew's pace from a step's.
        imu: (frames, 3 or 6, time): acceleration with gravity, then perhaps angular rate. Gravity is the
            yardstick, so any units will do.
        sampling_rate: Of both, in Hz; a multiple of 20.
    """
    gravity = imu[:, :3].mean(2, keepdim=True)
    one_g = _size(gravity).clamp(min=1e-15)
    steps = _faster_than(imu[:, :3], _STEP_S * sampling_rate) / one_g
    shaking, bounce = _size(steps), _size((steps * gravity / one_g).sum(1, keepdim=True))
    is_gait = ((bounce > _BOUNCE_G) | (shaking > _SHAKING_G[0])) & (shaking < _SHAKING_G[1])

    strides = _faster_than(imu, _STRIDE_S * sampling_rate)
    acc, gyro = strides[:, :3] / one_g, strides[:, 3:]
    shaking, step = _size(acc).clamp(min=_BOUNCE_G), round(_LAG_S * sampling_rate)
    gyro = _GYRO_WEIGHT * gyro / _size(gyro).clamp(min=1e-15)
    causes = torch.cat([*_shifted(acc / shaking, _ACC_LAGS, step), *_shifted(gyro, _GYRO_LAGS, step)], 1)
    ridge = (_FAINT_G / shaking).square() + _FAINT_SHARE**2
    identity = torch.eye(causes.shape[1], device=imu.device)
    inverse = _inverse(causes @ causes.mT / imu.shape[2] + ridge * identity, identity)
    weights = (frames - frames.mean(2, keepdim=True)) @ causes.mT / imu.shape[2] @ inverse
    return weights @ causes * is_gait


def without_gait(samples: np.ndarray, imu: np.ndarray, sampling_rate: int) -> np.ndarray:
    """(channels, time) less its `gait_part`, which is fitted to its slope in overlapping frames."""
    length = samples.shape[1]
    size = min(_FRAME_S * sampling_rate, length)
    starts = np.linspace(0, length - size, 1 + -(-2 * (length - size) // size)).astype(int)
    at, slope = starts[:, None] + np.arange(size), np.diff(samples, prepend=samples[:, :1])
    frames, felt = (torch.from_numpy(x[:, at]).transpose(0, 1) for x in (slope, imu))
    parts = gait_part(frames, felt, sampling_rate).numpy()
    gait, weights, taper = np.zeros(samples.shape), np.zeros(length), np.hanning(size + 2)[1:-1]
    for start, part in zip(starts, parts, strict=True):
        gait[:, start : start + size] += part * taper
        weights[start : start + size] += taper
    return samples - (gait / weights).cumsum(1)


def _faster_than(x: torch.Tensor, samples: float) -> torch.Tensor:
    half = round(samples / 2)
    return x - F.avg_pool1d(F.pad(x, (half, half), "replicate"), 2 * half + 1, 1)


def _size(vectors: torch.Tensor) -> torch.Tensor:
    return vectors.square().sum(1, keepdim=True).mean(2, keepdim=True).sqrt()


def _shifted(x: torch.Tensor, lags: tuple[int, ...], step: int) -> list[torch.Tensor]:
    reach = max(lags) * step
    padded = F.pad(x, (reach, reach))
    return [padded[..., reach + lag * step :][..., : x.shape[2]] for lag in lags]


def _inverse(matrix: torch.Tensor, identity: torch.Tensor) -> torch.Tensor:
    """Of positive definite matrices, by Newton's iteration: ONNX has products, but no solver."""
    inverse = identity / matrix.square().sum((1, 2), keepdim=True).sqrt()
    for _ in range(_DOUBLINGS):
        inverse = 2 * inverse - inverse @ matrix @ inverse
    return inverse
