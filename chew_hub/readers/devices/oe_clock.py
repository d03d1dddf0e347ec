"""An earbud's clock leaps when a phone connects and sets it, which may happen while it records."""

from dataclasses import replace

import numpy as np

from chew_hub.readers.devices.oe_packets import MICROPHONE, Packets
from chew_hub.readers.formats.clocks import is_unix_time

# Packets on each side of a leap that must agree with it. A lone corrupt stamp has none.
_WITNESSES = 5
_STEP_BACK_US, _SLACK_US = 250_000, 60 * 10**6


def on_one_clock(packets: dict[int, Packets], longest_gap_s: float) -> dict[int, Packets]:
    """Each sensor's packets with earlier stamps moved onto the clock as it was set; else `packets` itself.

    A leap forward of under `longest_gap_s` cannot be told from a gap, and stays one.
    """
    leaps = {sensor: _leaps(own.stamps_us, longest_gap_s * 1e6) for sensor, own in packets.items()}
    leaping = [sensor for sensor in packets if leaps[sensor]]
    if not leaping or max(map(len, leaps.values())) > 1:
        return packets
    fastest = max(leaping, key=lambda sensor: len(packets[sensor].offsets))
    [first], stamps = leaps[fastest], packets[fastest].stamps_us
    leap_us = int(stamps[first] - stamps[first - 1] - np.median(np.diff(stamps[:first][-100:])))
    moved, place = {}, packets[fastest].offsets[first]
    for sensor, own in packets.items():
        count = int(np.searchsorted(own.offsets, place))
        if leaps[sensor]:
            count = leaps[sensor][0]
        elif _WITNESSES < count < len(own.offsets) - _WITNESSES:
            if sensor != MICROPHONE:  # Only sound is known to have stamps of its own.
                return packets
            count = 0
        moved[sensor] = replace(
            own, stamps_us=own.stamps_us + leap_us * (np.arange(len(own.offsets)) < count)
        )
    return moved


def _leaps(stamps_us: np.ndarray, longest_gap_us: float) -> list[int]:
    """The first packet after each lasting leap to a date."""
    steps, found = np.diff(stamps_us), []
    for first in (np.flatnonzero((steps < -_STEP_BACK_US) | (steps > longest_gap_us))[:1000] + 1).tolist():
        around = np.delete(
            steps[max(0, first - _WITNESSES) : first + _WITNESSES - 1], min(first, _WITNESSES) - 1
        )
        is_lasting = len(around) == 2 * _WITNESSES - 2 and (around > -_STEP_BACK_US).all()
        is_lasting = is_lasting and around.max() < min(_SLACK_US, abs(steps[first - 1]) / 2)
        if is_lasting and is_unix_time(stamps_us[first] / 1e6):
            found.append(first)
    return found
