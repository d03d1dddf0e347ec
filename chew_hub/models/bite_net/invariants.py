"""What wrist motion holds that no turning or mirroring of the device's axes can change.

Vectors are (batch, 3, time). Angular rate is an axial vector: a mirror turns it the other way than it turns
acceleration. So it only ever meets another axial vector, or a sign that the mirror changes too.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from chew_hub.sensors.units import GRAVITY

INVARIANTS, PROJECTIONS = 17, 12
_POSTURE_SAMPLES = 7


def dot(a: Tensor, b: Tensor) -> Tensor:
    """(batch, 1, time)."""
    return (a * b).sum(1, keepdim=True)


def unit(a: Tensor, least: float) -> Tensor:
    """Of length 1, but fading to 0 where it is shorter than `least` and so has no direction."""
    return a * (dot(a, a) + least**2).rsqrt()


def mean(a: Tensor) -> Tensor:
    """Over time."""
    return a.mean(2, keepdim=True)


def _cross(a: Tensor, b: Tensor) -> Tensor:
    return a.roll(-1, 1) * b.roll(1, 1) - a.roll(1, 1) * b.roll(-1, 1)


def _length(a: Tensor) -> Tensor:
    return (dot(a, a) + 1e-8).sqrt()


def _compressed(a: Tensor, square: Tensor) -> Tensor:
    """So that fine handwork shows beside a reach."""
    return 3 * a * (1 + 9 * square).rsqrt().sqrt()


class Motion(NamedTuple):
    """A batch of windows, as vectors in the device's axes and as numbers that do not depend on them."""

    invariants: Tensor  # (batch, INVARIANTS, time)
    up: Tensor  # Of length 1.
    tilt: Tensor  # `up`, less its mean.
    tilting: Tensor  # Its change a second.
    along_turns: Tensor  # The part of `up` along the axes that the wrist mostly turns about.
    quick: Tensor  # Acceleration less posture, compressed.
    turning: Tensor  # Angular rate, compressed.

    @classmethod
    def of(cls, watch: Tensor) -> "Motion":
        """From (batch, 6, time) at 20 Hz, in m/s² and rad/s. An absent gyroscope is zeros."""
        acc, gyro = watch[:, :3], watch[:, 3:]
        posture = F.avg_pool1d(F.pad(acc, (_POSTURE_SAMPLES // 2,) * 2, "replicate"), _POSTURE_SAMPLES, 1)
        quick, up = acc - posture, unit(posture, 0.5)
        tilt, tilting = up - mean(up), F.pad(up[..., 2:] - up[..., :-2], (1, 1)) * 10
        tilt_square, spin_square = dot(tilt, tilt), dot(gyro, gyro)
        # The way of the largest excursions, which in a meal is to the mouth; and the axis they are about.
        reach = unit(mean(tilt_square * tilt) / (mean(tilt_square) + 1e-3), 0.02)
        hinge = _cross(unit(mean(up), 0.05), reach)
        swing, reaching = dot(gyro, up), dot(tilting, reach)
        # A right arm swings left as it reaches, and a left arm right.
        hand = (3 * mean(swing * reaching) * (mean(swing**2) * mean(reaching**2) + 1e-6).rsqrt()).tanh()
        along_turns = gyro @ gyro.transpose(1, 2) / (spin_square.sum(2, keepdim=True) + 0.1) @ up
        has_gyro = (mean(spin_square) > 0).to(watch.dtype).expand_as(swing)
        heave = _length(posture) - GRAVITY
        handed = [hand * swing, hand * dot(gyro, reach), hand * dot(tilting, hinge), dot(gyro, hinge)]
        rates = torch.cat([heave - mean(heave), dot(quick, up), dot(quick, reach), reaching, *handed], 1)
        sizes = torch.cat([_length(quick), _length(gyro), _length(tilting), swing.abs()], 1)
        # Constants bring each near a mean of 0 and a spread of 1.
        invariants = [
            _compressed(rates, rates**2),
            (8 * sizes).log1p() - 1,
            3 * _length(tilt) - 0.7,
            3 * dot(tilt, reach),
            4 * hand * dot(tilt, hinge),
            3 * dot(up, along_turns) - 0.7 * has_gyro,
            has_gyro - 0.5,
        ]
        quick, turning = _compressed(quick, dot(quick, quick)), _compressed(gyro, spin_square)
        return cls(torch.cat(invariants, 1), up, tilt, tilting, along_turns, quick, turning)

    def projected(self, axes: Tensor) -> Tensor:
        """(batch, PROJECTIONS, time): the vectors along the columns of `axes`, (batch, 3, 3)."""
        onto, about = axes.transpose(1, 2), _cross(axes.roll(-1, 2), axes.roll(1, 2)).transpose(1, 2)
        return torch.cat(
            [1.5 * onto @ self.up, 3 * onto @ self.tilt, onto @ self.quick, about @ self.turning], 1
        )
