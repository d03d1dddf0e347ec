"""Which left and right .oe files are one recording."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from chew_hub.readers.devices.earbuds import side_in_name
from chew_hub.readers.devices.oe_packets import side_and_times
from chew_hub.readers.formats.clocks import is_unix_time
from chew_hub.readers.reader import Groups


class _Earbud(NamedTuple):
    path: Path
    side: str | None
    start_s: float = 0.0
    end_s: float = 0.0

    def overlaps(self, other: "_Earbud") -> bool:
        return max(self.start_s, other.start_s) < min(self.end_s, other.end_s)

    def could_pair(self, other: "_Earbud") -> bool:
        """Clocks that count from boot rule nothing out."""
        has_dates = is_unix_time(self.start_s) and is_unix_time(other.start_s)
        return {self.side, other.side} == {"left", "right"} and (self.overlaps(other) or not has_dates)

    def is_twin(self, other: "_Earbud") -> bool:
        names = {re.sub("left|right", "", earbud.path.name.lower()) for earbud in (self, other)}
        return self.path.parent == other.path.parent and len(names) == 1


def _earbud(path: Path) -> _Earbud:
    with suppress(ValueError, OSError):  # Reading the file will report it.
        side, start_s, end_s = side_and_times(path)
        return _Earbud(path, side or side_in_name(path.name), start_s, end_s)
    return _Earbud(path, side_in_name(path.name))


def pair_earbuds(paths: Sequence[Path]) -> Groups:
    """The (left, right) pairs among .oe files, and why each file with an unclear partner is refused.

    A pair's names differ only in the side, or it alone overlaps in time, or it is the only one.
    """
    earbuds = [_earbud(path) for path in paths if path.suffix.lower() == ".oe"]
    possible = {one: [other for other in earbuds if one.could_pair(other)] for one in earbuds}
    partners: dict[_Earbud, _Earbud] = {}
    for fits in (_Earbud.is_twin, _Earbud.overlaps, _Earbud.could_pair):
        fitting = {one: [other for other in others if fits(one, other)] for one, others in possible.items()}
        for one, (other, *more) in ((one, others) for one, others in fitting.items() if others):
            if not more and fitting[other] == [one] and not {one, other} & partners.keys():
                partners |= {one: other, other: one}
    groups: dict[tuple[Path, ...], str] = {
        (a.path, b.path): "" for a, b in partners.items() if a.side == "left"
    }
    for one, others in possible.items():
        rivals = [other.path.name for other in others if other not in partners or one.overlaps(other)]
        if one not in partners and rivals:
            groups[one.path,] = (
                f"cannot tell whether it and {' or '.join(rivals[:4])} belong together; "
                "give one pair at a time, or name the other file as second_file in a metadata.csv"
            )
    return groups
