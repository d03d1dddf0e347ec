"""A wrist that turns by known rotations, so that its gravity and its angular rate agree."""

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

G, START = 9.80665, 1_773_318_600  # 2026-03-12 12:30 UTC.
NAMES = ["acc_x", "acc_y", "acc_z", "gyro_x", "gyro_y", "gyro_z"]


class Wrist:
    """`turn` is the size of its turns in radians, and `shake` of its own acceleration in m/s²."""

    def __init__(self, rate=25, seconds=24, turn=0.3, shake=0.3, seed=0):
        rng, self.rate = np.random.default_rng(seed), rate
        self.t = np.arange(round(seconds * rate)) / rate
        hz, phase = rng.uniform(0.1, 0.3, (3, 1)), rng.uniform(0, 6, (3, 1))
        now, soon = (
            Rotation.from_rotvec((0.4 + turn * np.sin(2 * np.pi * hz * t + phase)).T)
            for t in (self.t, self.t + 1e-4)
        )
        self.gravity = now.inv().apply([0, 0, G]).T
        self.gyro = (now.inv() * soon).as_rotvec().T / 1e-4
        self.linear = shake * np.sin(2 * np.pi * (1 + 4 * hz) * self.t + phase)
        self.acc = self.gravity + self.linear
        self.x = np.concatenate([self.acc, self.gyro])

    def frame(self, **columns):
        return pd.DataFrame({"time": self.t, **dict(zip(NAMES, self.x, strict=True)), **columns})

    def dates(self, spelling):
        return pd.to_datetime(START * 10**6 + np.rint(self.t * 1e6).astype(int), unit="us").strftime(spelling)

    def assert_read(self, pipe, source, count=6, atol=0.01, **options):
        """The watch's pipeline sees this motion in `source`."""
        stream = pipe.preprocess(source, **options).streams["watch"]
        assert abs(stream.sampling_rate / self.rate - 1) < 0.002
        assert sorted(stream.channels) == NAMES[:count]
        np.testing.assert_allclose(stream.data[np.argsort(stream.channels)], self.x[:count], atol=atol)


def axes(pattern, values, order="xyz"):
    return {pattern.format(x=axis, X=axis.upper()): values["xyz".index(axis)] for axis in order}
