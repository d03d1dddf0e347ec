"""The base of the package's `evaluate` modules, which need neither the network nor a cache on disk."""

from abc import ABC, abstractmethod
from typing import Any

import evaluate


class OfflineMetric(evaluate.Metric, ABC):
    """A metric that keeps its inputs in memory. It is abstract, so that `evaluate.load` passes over it."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"keep_in_memory": True} | kwargs)

    @abstractmethod
    def _info(self) -> evaluate.MetricInfo: ...
