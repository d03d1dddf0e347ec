"""Sparing the garbage collector the many objects that torch and transformers keep alive."""

import gc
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
