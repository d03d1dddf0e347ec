"""What the chewing-side models share: their labels, and which ears can be heard."""

from functools import reduce
from operator import or_
from typing import ClassVar

import numpy as np

from chew_hub.decoding.cycles import ChewSettings
from chew_hub.models.configuration import WindowClassifierConfig
from chew_hub.models.feature_extraction import Span
from chew_hub.result import CHEWING, OTHER
from chew_hub.sensors.devices import SIDES
from chew_hub.signal.arrays import Array, library_of

# The parts of one earbud's stream that work or fail separately: inner and outer, acc and gyro.
PARTS = {"mic": 2, "bone": 1, "imu": 2, "pressure": 1, "ppg": 1}


class ChewingSideConfig(WindowClassifierConfig, ChewSettings):
    """The config of any chewing-side model.

    Args:
        min_sided_s: With less chewing that has a side, the side measures are withheld.
        min_switch_windows: A change of side must last this long. One window holds too few chews.
    """

    default_labels: ClassVar[tuple[str, ...]] = (*SIDES, OTHER)
    unclear_label: ClassVar[str] = CHEWING
    min_take_separation: ClassVar[float] = 3.5

    min_sided_s: float = 30.0
    min_switch_windows: int = 2


def _varying(span: Span, name: str) -> Array:
    varying = span.excerpts[name].varying
    return varying.reshape(len(varying), 2, PARTS[name], -1, varying.shape[-1]).any(3)


def live_parts(span: Span, name: str) -> Array:
    """(windows, ears, parts): where a stream is present and not flat.

    Earbuds that could not be aligned would blur each other, so only one of them counts.
    """
    varying = _varying(span, name).sum(3)
    # An ear that dies within a window is left to the other.
    live = (varying > 0) & (varying >= varying[:, [1, 0]])
    if not span.recording.is_aligned:
        live[:, 1] &= ~live[:, :1].any(2)
    return live


def has_samples(span: Span) -> Array:
    """(windows,): flat samples count too, because silence is not missing data."""
    return reduce(or_, (excerpt.present.any(1) for excerpt in span.excerpts.values()))


def ears_match(span: Span) -> Array:
    """(windows,): nothing has failed in one ear only, which would pass for a side."""
    usable = has_samples(span)
    match = library_of(usable).full_like(usable, span.recording.is_aligned)
    for name, excerpt in span.excerpts.items():
        supplied = np.isin(np.arange(excerpt.present.shape[1]), excerpt.slots).reshape(2, PARTS[name], -1)
        varying = _varying(span, name)
        for part in np.flatnonzero(supplied.any(2).all(0)).tolist():
            match = match & (varying[:, 0, part] == varying[:, 1, part]).all(1)
    return match
