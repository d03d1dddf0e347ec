"""Whether chewing-side calibration takes follow the protocol and show what their labels say."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from chew_hub.calibration.overlap import seam_chance
from chew_hub.calibration.rhythm import doubt_chewing, opening
from chew_hub.calibration.takes import Take
from chew_hub.decoding.cycles import TRACE_RATE, sound_envelope
from chew_hub.models.configuration import WindowClassifierConfig
from chew_hub.recording import Recording
from chew_hub.sensors.devices import SIDES
from chew_hub.tasks.chewing_side.ear_levels import BANDS, side_change

MIN_TAKES, MIN_TAKE_S = 2, 20
_SEAM_CHANCE = 0.003
# Real chewing sound has pauses and hardly any beat, while the checkpoint finds none of a rest or of talk.
_LEAST_FOUND_SHARE = 0.2
# Set on simulated wearers: same-side takes stayed under 0, and reseating moved the quiet by up to 4 dB.
_MIN_LOG_ODDS, _MAX_NOISE_DB = 0.5, 7.0


def check_takes(takes: Mapping[str, Sequence[Recording]]) -> None:
    """Raises ValueError unless each side has two aligned takes of 20 s, or no side is given."""
    if not takes.keys() & set(SIDES):
        return
    for side in SIDES:
        group = takes.get(side, [])
        if len(group) < MIN_TAKES or min(take.duration_s for take in group) < MIN_TAKE_S - 0.05:
            lengths = ", ".join(f"{take.duration_s:.1f} s" for take in group) or "none"
            raise ValueError(
                f"sides need two takes of {MIN_TAKE_S} s or more each, with the earbuds reseated between "
                f"them, so that fit or food cannot pass for side; {side} has {lengths}. "
                f"Record {side} again"
            )
        if not all(take.is_aligned for take in group):
            raise ValueError(f"a take of {side}: the earbuds could not be aligned; pass sync= or offset_s=")


def doubt_takes(takes: Sequence[Take], config: WindowClassifierConfig) -> str | None:
    """Why the takes cannot be trusted and what to record again, or None."""
    sides = [[take for take in takes if take.label == side] for side in SIDES]
    for first, second in (pair for side in sides for pair in combinations(side, 2)):
        if seam_chance(first.recording, second.recording) < _SEAM_CHANCE:
            return (
                f"{first} and {second} are neighbouring pieces of the same recording. "
                "Take the earbuds out, put them back, and record one of them again"
            )
    if reason := doubt_chewing(takes, config.chewing_labels, _ear_traces, _LEAST_FOUND_SHARE, 0.0):
        return reason
    change = side_change(*([take.recording for take in side] for side in sides)) if all(sides) else None
    if change and change.noise_db > _MAX_NOISE_DB:
        return (
            "the left and right takes differ in the quiet between the chews, as with noise at one ear. "
            "Record both sides again in a quiet room"
        )
    if change and change.log_odds < _MIN_LOG_ODDS:
        return (
            "the chews in the left and right takes differ no more than reseated earbuds can make them. "
            "Record both sides again, with a crisp food kept on the side that the label names"
        )
    return None


def _ear_traces(recording: Recording) -> np.ndarray:
    """The loudness of each sound channel; or where there is no sound, the channels themselves."""
    traces = []
    for name in [name for name in BANDS if name in recording.streams] or recording.streams:
        rate = BANDS[name][0] if name in BANDS else TRACE_RATE
        samples = opening(recording, recording.streams[name], rate)
        traces += [sound_envelope(row[None], rate) if name in BANDS else row for row in samples]
    return np.array(traces)
