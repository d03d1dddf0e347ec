"""The chewing-side pipeline."""

from chew_hub.models.earbuds import ChewingSideConfig
from chew_hub.pipelines.windows import WindowPipeline
from chew_hub.tasks.chewing_side.analysis import ChewingSideAnalysis
from chew_hub.tasks.chewing_side.takes import check_takes, doubt_takes


class ChewingSidePipeline(WindowPipeline):
    """Finds chewing, its side and its chews in two earbuds' recordings."""

    config_class = ChewingSideConfig
    analysis_class = ChewingSideAnalysis
    check_takes = staticmethod(check_takes)
    doubt_takes = staticmethod(doubt_takes)
