"""Results as pictures, pages and tables. Each plot is a matplotlib figure."""

from chew_hub.report.pages import write_report
from chew_hub.report.plots import (
    plot_chewing_rate,
    plot_foods,
    plot_sides,
    plot_timeline,
    plot_transcript,
    plot_trend,
)

__all__ = [
    "plot_chewing_rate",
    "plot_foods",
    "plot_sides",
    "plot_timeline",
    "plot_transcript",
    "plot_trend",
    "write_report",
]
