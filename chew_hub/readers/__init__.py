"""Files and arrays in, a `Recording` out."""

from chew_hub.readers.files import read

__all__ = ["read"]
