"""speechbrain, loaded on first use: it cannot be imported beside a CPU-only torch."""

import importlib
import sys
from typing import Any


def from_speechbrain(module: str, name: str) -> Any:
    """The class `name` from the module `speechbrain.MODULE`."""
    try:
        found = getattr(importlib.import_module(f"speechbrain.{module}"), name)
    except (ImportError, OSError) as error:
        raise OSError(
            f"this needs speechbrain, and a torchaudio that fits the installed torch: {error}"
        ) from error
    # Its stand-ins for optional packages raise when pickle or inspect looks through the loaded modules,
    # and it has no switch for them. This is the package's one patch of another library.
    stand_in = sys.modules["speechbrain.utils.importutils"].LazyModule
    for key in [key for key, loaded in sys.modules.items() if issubclass(type(loaded), stand_in)]:
        del sys.modules[key]
    return found
