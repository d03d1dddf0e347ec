"""The glasses paper's chew counter and chewing rate. It gives no peak settings, so these are ours."""

import numpy as np
import scipy

from chew_hub.decoding.cycles import TRACE_RATE, Cycles
from chew_hub.signal.filters import band_pass

_BAND_HZ = (0.5, 3.0)


def paper_cycles(trace: np.ndarray) -> Cycles:
    """Peaks of the strongest channel, filtered. Periods are those of its dominant frequency."""
    strongest = scipy.ndimage.median_filter(trace[trace.std(1).argmax()].astype(float), 5)
    signal = band_pass(strongest, TRACE_RATE, *_BAND_HZ, order=2)
    distance = TRACE_RATE / _BAND_HZ[1]
    peaks, found = scipy.signal.find_peaks(signal, height=0, distance=distance, prominence=0.5 * signal.std())
    hz, power = scipy.signal.periodogram(signal, TRACE_RATE, nfft=max(len(signal), 1024))
    sizes = found["prominences"] / found["prominences"].max(initial=1e-30)
    return Cycles(peaks / TRACE_RATE, np.full(len(peaks), 1 / max(hz[power.argmax()], _BAND_HZ[0])), sizes)
