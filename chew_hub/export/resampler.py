"""The pipeline's resampler as a convolution, copied from its response to single impulses."""

from collections.abc import Callable
from fractions import Fraction

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from chew_hub.recording import Stream

# Samples at the lower rate within which the response dies away.
_REACH = 112
_MOST_PHASES = 640


class Resampler(nn.Module):
    """Does what `resample` does to `length` samples at `sampling_rate` Hz."""

    kernel: torch.Tensor

    def __init__(self, length: int, sampling_rate: float, resample: Callable[[Stream], Stream]) -> None:
        super().__init__()
        target = resample(Stream(np.zeros((1, length), np.float32), sampling_rate))
        ratio = Fraction(target.sampling_rate) / Fraction(sampling_rate)
        self.up, self.down, self.length = ratio.numerator, ratio.denominator, target.length
        if max(self.up, self.down) > _MOST_PHASES:
            raise ValueError(
                f"{sampling_rate:g} Hz is no simple multiple of the model's {target.sampling_rate:g} Hz"
            )
        self.is_needed = ratio != 1
        # Each block of `down` inputs gives `up` outputs, and reads `blocks` blocks on both sides.
        self.blocks = blocks = -(-_REACH // min(self.up, self.down))
        kernel = np.zeros((self.up, 2 * blocks + 1, self.down), np.float32)
        for phase in range(self.down if self.is_needed else 0):
            impulse = np.zeros((1, (4 * blocks + 1) * self.down), np.float32)
            impulse[0, 2 * blocks * self.down + phase] = 1
            response = resample(Stream(impulse, sampling_rate)).data[0].reshape(-1, self.up)
            kernel[:, :, phase] = response[blocks:-blocks][::-1].T
        self.register_buffer("kernel", torch.from_numpy(kernel).flatten(1)[:, None])

    def forward(self, samples: torch.Tensor) -> torch.Tensor:
        if not self.is_needed:
            return samples
        # As in the pipeline, a constant stays exactly constant, and the ends hold their last value.
        offset, reach = samples[:, :1], self.blocks * self.down
        padded = F.pad((samples - offset)[:, None], (reach, reach + 2 * self.down), "replicate")
        return F.conv1d(padded, self.kernel, stride=self.down).mT.flatten(1)[:, : self.length] + offset
