"""Keeping what torch and transformers leave in memory from costing time and space."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collection() -> Iterator[None]:
    """Imports make many objects that all stay alive, and searching them for garbage takes long."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # This makes them old without the searches that would find them so.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


@contextmanager
def only_new_garbage() -> Iterator[None]:
    """Trainer forces a full collection, which takes longer than a small model's epoch."""
    was_frozen = gc.get_freeze_count()
    if not was_frozen:
        gc.freeze()
    try:
        yield
    finally:
        if not was_frozen:
            gc.unfreeze()


def release_freed_memory() -> None:
    """glibc keeps freed pages between the math library's cached kernels: a gigabyte in an hour of speech."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
