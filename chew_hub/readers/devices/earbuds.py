"""Earbuds: their channels, which ear a file is from, and putting two of them on one clock."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from chew_hub.readers.formats.clocks import is_unix_time
from chew_hub.recording import Alignment, Recording, Stream
from chew_hub.sensors.devices import EARBUD_CHANNELS, SIDES
from chew_hub.signal.alignment import clock_offset
from chew_hub.signal.resampling import stack

# How far apart two recordings may have been started, and how wrong a phone may have set a clock.
_START_REACH_S = 180.0
_WALL_CLOCK_REACH_S = 5.0


@dataclass(frozen=True)
class Earbud:
    """One earbud's streams, with `start_s` on its own clock."""

    name: str
    side: str | None
    streams: Mapping[str, Stream]
    notes: tuple[str, ...] = ()

    @property
    def start_s(self) -> float:
        return min(stream.start_s for stream in self.streams.values())

    @property
    def end_s(self) -> float:
        return max(stream.end_s for stream in self.streams.values())

    def placed(self, side: str, offset_s: float = 0.0) -> dict[str, Stream]:
        return {
            name: replace(
                stream,
                channels=tuple(f"{side}_{channel}" for channel in stream.channels),
                start_s=stream.start_s - offset_s,
            )
            for name, stream in self.streams.items()
        }


def side_in_name(name: str) -> str | None:
    """The ear that a file's name tells: left, right or None."""
    found = set(re.findall(r"[a-z]+", name.lower())) & set(SIDES)
    leading = next((side for side in SIDES if name.lower().startswith(side)), None)
    return leading or (found.pop() if len(found) == 1 else None)


def left_then_right(first: Earbud, second: Earbud) -> tuple[Earbud, Earbud]:
    """By what the files say of themselves; failing that, in the order given."""
    if first.side and first.side == second.side:
        raise ValueError(f"{first.name} and {second.name} are both from the {first.side} earbud")
    return (second, first) if first.side == "right" or second.side == "left" else (first, second)


def _heard_offset(left: Earbud, right: Earbud, guess_s: float, reach_s: float) -> float | None:
    if "mic" not in left.streams or "mic" not in right.streams:
        return None
    return clock_offset(left.streams["mic"], right.streams["mic"], guess_s, reach_s)


def align(
    left: Earbud, right: Earbud, sync: tuple[Earbud, Earbud] | None, offset_s: float | None
) -> Alignment:
    """The right clock minus the left, in seconds: as given, by the `sync` pair, or by sound or date."""
    if offset_s is not None:
        if not math.isfinite(offset_s):
            raise ValueError(f"offset_s must be a number of seconds, not {offset_s}")
        return Alignment(float(offset_s), "given")
    if sync:
        found = _heard_offset(*sync, sync[1].start_s - sync[0].start_s, _START_REACH_S)
        if found is None:
            raise ValueError(f"{sync[0].name} and {sync[1].name} share no sound to align the earbuds by")
        return Alignment(found, "sync recording")
    if is_unix_time(left.start_s) and is_unix_time(right.start_s):
        found = _heard_offset(left, right, 0.0, _WALL_CLOCK_REACH_S)
        return Alignment(0.0, "wall clock") if found is None else Alignment(found, "shared sound")
    found = _heard_offset(left, right, right.start_s - left.start_s, _START_REACH_S)
    return Alignment(found, "failed" if found is None else "shared sound")


def join(left: Earbud, right: Earbud, alignment: Alignment) -> Recording:
    """Both earbuds on the left one's clock. Without an offset they are taken to have started together."""
    notes = left.notes + right.notes
    offset_s = alignment.offset_s
    if offset_s is None:
        offset_s = right.start_s - left.start_s
        notes += ("the earbuds could not be aligned: pass sync= or offset_s=",)
    if right.start_s - offset_s >= left.end_s or right.end_s - offset_s <= left.start_s:
        raise ValueError(
            f"{left.name} and {right.name} do not overlap with the right clock {offset_s:.3f} s ahead; "
            "they must be one recording, and a sync pair must be from the same power cycle"
        )
    ears = [left.placed("left"), right.placed("right", offset_s)]
    sensors = {name: [ear[name] for ear in ears if name in ear] for name in EARBUD_CHANNELS}
    return Recording(
        {n: stack(parts) for n, parts in sensors.items() if parts}, alignment=alignment, notes=notes
    )


def alone(earbud: Earbud) -> Recording:
    """A recording of one earbud."""
    return Recording(earbud.placed(earbud.side) if earbud.side else earbud.streams, notes=earbud.notes)
