"""Recordings in formats that no reader opens. They fail with advice, so that no cohort passes over them."""

from pathlib import Path

from chew_hub.readers.errors import naming
from chew_hub.readers.reader import Reader, ReadOptions
from chew_hub.recording import Recording

_ADVICE = {
    (".gt3x", ".agd"): "export raw CSV from ActiLife",
    (".bin", ".edf", ".bdf", ".xdf", ".fit", ".avro", ".h5", ".hdf5", ".mtb"): "export its samples as CSV",
    (".7z", ".rar", ".tar", ".tgz", ".tar.gz", ".tar.xz"): "unpack it, or pack it as .zip",
}


class UnreadReader(Reader):
    """Refuses such a file."""

    def matches(self, path: Path) -> bool:
        return any(map(path.name.lower().endswith, _ADVICE)) and not path.is_dir()

    def read(self, path: Path, options: ReadOptions) -> Recording:
        advice = next(advice for endings, advice in _ADVICE.items() if path.name.lower().endswith(endings))
        with naming(path):
            raise ValueError(f"is in a format that cannot be read; {advice}")
