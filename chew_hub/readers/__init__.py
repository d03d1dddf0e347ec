"""Files in, a `Recording` out."""

from chew_hub.readers.archives import ArchiveReader
from chew_hub.readers.reader import Reader, ReadOptions
from chew_hub.readers.registry import READERS, read, register_reader

# It asks the registry what is inside, so the registry cannot import it.
READERS.append(ArchiveReader())

__all__ = ["ReadOptions", "Reader", "read", "register_reader"]
