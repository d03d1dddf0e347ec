"""pandas, loaded on first use. It takes longer than the rest of this package, and only tables need it."""

import importlib
from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(importlib.import_module("pandas"), name)
