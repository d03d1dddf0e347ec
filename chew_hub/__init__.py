"""Models, data sets and pipelines that turn wearable recordings into eating behaviour.

Importing the package registers its tasks with `transformers.pipeline` and its models with the Auto classes.
"""

from importlib.metadata import version
from os import PathLike
from typing import TYPE_CHECKING, Any

from chew_hub.memory import without_collection

with without_collection():
    from transformers import pipeline

    import chew_hub.models
    import chew_hub.tasks  # noqa: F401
    from chew_hub.decoding.chews import count_chews
    from chew_hub.metrics.side_preference import simulate_observed_share
    from chew_hub.readers import read
    from chew_hub.recording import Interval, Recording, Stream
    from chew_hub.signal.wavelets import scalogram
    from chew_hub.task import checkpoint

if TYPE_CHECKING:
    from datasets import DatasetDict

__version__ = version("chew-hub")
__all__ = [
    "Interval",
    "Recording",
    "Stream",
    "checkpoint",
    "count_chews",
    "load_dataset",
    "pipeline",
    "read",
    "scalogram",
    "simulate_observed_share",
]


def load_dataset(name: str | PathLike[str], **options: Any) -> "DatasetDict":
    """Builds a data set of recordings. docs/training.md lists the names and their options."""
    from chew_hub.datasets import build  # `datasets` takes a second to load, and inference does not need it.

    return build(str(name), **options)
