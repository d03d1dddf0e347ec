"""What a reader is, and the options that it is given."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from chew_hub.recording import Recording
from chew_hub.sensors.layout import Channels, Layout
from chew_hub.sensors.units import Units

PathLike = str | os.PathLike[str]
Columns = str | Sequence[str] | None
# Files that are one recording -> why they cannot be read, or "".
Groups = Mapping[tuple[Path, ...], str]


@dataclass(frozen=True)
class ReadOptions:
    """What the user says of a recording that its files may not.

    Args:
        sampling_rate: In Hz, for files that hold no times.
        channels: The channels' names in order, or a dict of them by stream.
        units: Of acceleration and angular rate, where they are not m/s² and rad/s.
        columns: A table's columns to use, in order, each as `name` or `channel=name`.
        sync: The pair of files (or their folder) holding the alignment signal of the same power cycle.
        offset_s: The right earbud's clock minus the left's, if known.
        inner_first: Read .oe microphone frames as inner, outer instead of outer, inner.
        layout: The streams that are wanted, where a folder or an archive holds several kinds.
    """

    sampling_rate: float | None = None
    channels: Channels = None
    units: Units = None
    columns: Columns = None
    sync: Sequence[PathLike] | PathLike | None = None
    offset_s: float | None = None
    inner_first: bool = False
    layout: Layout | None = None


# What `read`, a pipeline's call, the command line and a metadata.csv all take.
INPUT_OPTIONS = tuple(own.name for own in fields(ReadOptions) if own.name != "layout")


class Reader:
    """One kind of file or folder. Set `suffixes` or override `matches`, and implement `read`."""

    suffixes: Collection[str] = ()

    def matches(self, path: Path) -> bool:
        """Whether the file or folder is one recording of this kind."""
        return path.name.lower().endswith(tuple(self.suffixes)) and not path.is_dir()

    def read(self, path: Path, options: ReadOptions) -> Recording:
        """The recording, with `start_s` on the device's clock. Bad input raises ValueError."""
        raise NotImplementedError

    def suits(self, layout: Layout) -> bool:
        """Whether a cohort that is analysed for these streams should take in such files."""
        return True

    def parts(self, folder: Path) -> Sequence[Path]:
        """The files and folders, directly in a folder that it matches, that belong to the recording."""
        return sorted(folder.iterdir())

    def groups(self, files: Sequence[Path]) -> Groups:
        """For a kind that spreads a recording over several files: which of these belong together."""
        return {}

    def read_together(self, paths: Sequence[Path], options: ReadOptions) -> Recording | None:
        """Reads such a group, or a folder that holds one. None if it is of another kind."""
        return None
