"""The glasses paper's chew counter and chewing rate. It gives no peak settings, so these are ours."""

import numpy as np
import scipy

from chew_hub.decoding.cycles import TRACE_RATE, ChewSettings, Cycles
from chew_hub.signal.filters import band_pass


def paper_cycles(trace: np.ndarray, settings: ChewSettings) -> Cycles:
    """Peaks of the strongest channel, filtered. Periods are those of its dominant frequency."""
    strongest = scipy.ndimage.median_filter(trace[trace.std(1).argmax()].astype(float), 5)
    low_hz, high_hz = settings.paper_band_hz
    signal = band_pass(strongest, TRACE_RATE, low_hz, high_hz, order=2)
    distance, prominence = TRACE_RATE / high_hz, settings.paper_prominence * signal.std()
    peaks, found = scipy.signal.find_peaks(signal, height=0, distance=distance, prominence=prominence)
    hz, power = scipy.signal.periodogram(signal, TRACE_RATE, nfft=max(len(signal), 1024))
    sizes = found["prominences"] / found["prominences"].max(initial=1e-30)
    return Cycles(peaks / TRACE_RATE, np.full(len(peaks), 1 / max(hz[power.argmax()], low_hz)), sizes)
