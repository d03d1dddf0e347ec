"""The base of the package's `evaluate` modules, which need neither the network nor a cache on disk."""

from typing import Any

import evaluate


class OfflineMetric(evaluate.Metric):
    """A metric that keeps its inputs in memory."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"keep_in_memory": True} | kwargs)
