"""Files in, a `Recording` out."""

from chew_hub.readers.reader import Reader, ReadOptions
from chew_hub.readers.registry import read, register_reader

__all__ = ["ReadOptions", "Reader", "read", "register_reader"]
