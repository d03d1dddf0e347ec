"""Moving a stream onto a whole number of samples a second."""

from dataclasses import replace

import numpy as np

from chew_hub.recording import LazySamples, Stream

_TAPS = np.arange(-1, 3)


def at_simple_rate(stream: Stream) -> Stream:
    """A view at the nearest whole rate, by cubic interpolation; unless its own is in quarters of a Hz.

    Resampling from such a rate gives the same samples however it is cut up. From 50.003 Hz it cannot.
    """
    if 4 * stream.sampling_rate % 1 == 0:
        return stream
    rate = max(round(stream.sampling_rate), 1)
    step = stream.sampling_rate / rate

    def read(start: int, stop: int) -> np.ndarray:
        t, below = np.modf(np.arange(start, stop) * step)
        at = (below.astype(int) + _TAPS[:, None]).clip(0, stream.length - 1)
        a, b, c, d = stream.read(at[0, 0], at[-1, -1] + 1)[:, at - at[0, 0]].swapaxes(0, 1)
        # In differences, so that a constant stays exactly constant.
        return b + t * (c - b) + t * (t - 1) / 6 * ((2 - t) * (a - b + c - b) + (1 + t) * (b - c + d - c))

    shape = (stream.channel_count, round(stream.length / step))
    return replace(stream, samples=LazySamples(shape, read), sampling_rate=rate)
