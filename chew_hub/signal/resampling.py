"""Changing a stream's rate, and joining streams, without loading them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import soxr

from chew_hub.recording import LazySamples, Stream, long_gaps_of
from chew_hub.signal.gaps import bridge

# Samples at the lower of the two rates; longer than half the resampler's filter.
_MARGIN = 128
_PHASE_SEARCH = 640


def resample(stream: Stream, sampling_rate: float) -> Stream:
    """A band-limited view of `stream` at another rate. Gaps stay gaps."""
    if stream.sampling_rate == sampling_rate:
        return stream
    step = stream.sampling_rate / sampling_rate
    margin = int(np.ceil(_MARGIN / min(step, 1)))

    def read(start: int, stop: int) -> np.ndarray:
        # Begin where both grids have a sample, so that the result does not depend on how it is cut up.
        candidates = start - margin - np.arange(_PHASE_SEARCH)
        misfit = np.abs(candidates * step - np.rint(candidates * step)).round(6)
        begin = int(candidates[misfit.argmin()])
        first = round(begin * step)
        block = stream.read(first, round((stop + margin) * step))
        absent = bridge(block)
        # The filter would ring on an offset such as gravity, and a constant must stay exactly constant.
        offset = block[:, :1].copy()
        block -= offset
        rows = [soxr.resample(row, stream.sampling_rate, sampling_rate) for row in block]
        result = np.stack(rows)[:, start - begin : stop - begin] + offset
        if absent is not None:
            result[absent[:, (np.arange(start, stop) * step).astype(int) - first]] = np.nan
        return result

    shape = (stream.channel_count, round(stream.length / step))
    return replace(stream, samples=LazySamples(shape, read), sampling_rate=sampling_rate)


def stack(streams: Sequence[Stream]) -> Stream:
    """One stream with the channels of all, at the lowest of their rates, spanning all of them."""
    rate = min(stream.sampling_rate for stream in streams)
    parts = [resample(stream, rate) for stream in streams]
    start_s = min(part.start_s for part in parts)
    delayed = [(part, round((part.start_s - start_s) * rate)) for part in parts]
    shape = (sum(part.channel_count for part in parts), max(part.length + delay for part, delay in delayed))
    samples = LazySamples(shape, lambda a, b: np.concatenate([p.read(a - d, b - d) for p, d in delayed]))
    channels = tuple(name for part in parts for name in part.channels)
    units = tuple(unit for part in parts for unit in part.units) if all(p.units for p in parts) else ()
    return Stream(
        samples, rate, channels, units, start_s, parts[0].utc_offset_s, long_gaps_of(parts, start_s)
    )


def end_to_end(streams: Sequence[Stream]) -> Stream:
    """One stream from several of one sensor and rate, each at its own time, with gaps between them."""
    first = min(streams, key=lambda stream: stream.start_s)
    delayed = [(part, round((part.start_s - first.start_s) * first.sampling_rate)) for part in streams]

    def read(start: int, stop: int) -> np.ndarray:
        block = np.full((first.channel_count, stop - start), np.nan, np.float32)
        for part, delay in delayed:
            if (a := max(start, delay)) < (b := min(stop, delay + part.length)):
                block[:, a - start : b - start] = part.read(a - delay, b - delay)
        return block

    shape = (first.channel_count, max(part.length + delay for part, delay in delayed))
    return replace(first, samples=LazySamples(shape, read), long_gaps=long_gaps_of(streams, first.start_s))
