"""What the plots share: their look, their time axis, and their SVG."""

import io
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure

from chew_hub.measures import SECONDS, SHARE, Measure
from chew_hub.report.clock import Clock
from chew_hub.result import Stretch

WIDTH, INK, GAP = 9.0, "#333333", "#d9d9d9"
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_PALETTE = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#8c6d31",
    "#7570b3",
    "#a6a600",
    "#1b4f5c",
)
_FIXED = {"left": 0, "right": 1, "chewing": 2, "chew": 2, "speech": 0, "word": 0, "swallow": 5, "meal": 1}
_FIXED |= {"utensil_food": 0, "hand_food": 1, "drink": 4, "unknown_food": 3, "bite": 5}
PANELS_IN_A_ROW, _FINEST_STEPS = 3, 2000
_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400, 172800)


def _is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in "WF"


@cache
def _wide_font() -> str:
    path = str(files("noto_cjk_sans_otc") / "NotoSansCJK-Regular.ttc")
    font_manager.fontManager.addfont(path)
    return font_manager.get_font(path).family_name


def as_typed(*texts: str) -> dict[str, Any]:
    """How to draw a user's text: never as mathematics, and in a font that has its characters."""
    if not any(map(_is_wide, "".join(texts))):
        return {"parse_math": False}
    # matplotlib's own fonts have no Chinese, Japanese or Korean.
    return {"parse_math": False, "fontfamily": [*matplotlib.rcParams["font.family"], _wide_font()]}


class Plot(Figure):
    """A figure that a notebook shows, and that pyplot does not keep alive."""

    def __init__(self, height: float, left: float = 1.1, bottom: float = 0.55, top: float = 0.15) -> None:
        super().__init__((WIDTH, height))
        # Fixed margins, in inches: an automatic layout would draw everything twice.
        self.subplots_adjust(left / WIDTH, bottom / height, 0.97, 1 - top / height)

    def _repr_svg_(self) -> str:
        text = io.StringIO()
        with (
            matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "chew_hub"}),
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", "Glyph")  # The browser draws the text, in its own fonts.
            self.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        return "<svg" + text.getvalue().partition("<svg")[2]


def colour(label: str, labels: Sequence[str] = ()) -> str:
    """A label's fixed colour, or else one for its place among `labels`."""
    return _PALETTE[_FIXED.get(label, labels.index(label) if label in labels else 0) % len(_PALETTE)]


def plotted_unit(measure: Measure) -> tuple[float, str]:
    """What its values are multiplied by on an axis, and what its title then ends in."""
    return {SECONDS: (1 / 60, " (min)"), SHARE: (100, " (%)")}.get(measure.unit, (1, ""))


def margin_for(labels: Iterable[str]) -> float:
    """Inches that fit these row names."""
    return max([0.9, *(0.25 + 0.08 * sum(1 + _is_wide(c) for c in clipped(label)) for label in labels)])


def clipped(label: str) -> str:
    """Printable, and short enough for an axis."""
    label = "".join(filter(str.isprintable, label))
    return label if len(label) <= 28 else label[:27] + "\N{HORIZONTAL ELLIPSIS}"


def plain(axes: Any) -> Any:
    """The axes without their top and right edges."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)
    return axes


def name_rows(axes: Any, labels: Sequence[str]) -> None:
    """Puts the labels down the side, first at the top."""
    axes.set_yticks(range(len(labels)), list(map(clipped, labels)), **as_typed(*labels))
    axes.set_ylim(max(1, len(labels)) - 0.4, -0.6)


def draw_stretches(axes: Any, parts: Iterable[Stretch], row: int, fill: str) -> None:
    """With an outline, so that a short one still shows in a long recording."""
    bounds = np.array(sorted((part["start"], part["end"]) for part in parts)).reshape(-1, 2)
    # Those too close to be seen apart are joined, or a day's would take megabytes.
    reached = np.maximum.accumulate(bounds[:, 1])
    is_apart = bounds[1:, 0] - reached[:-1] > (np.ptp(bounds) if len(bounds) else 0) / _FINEST_STEPS
    starts, ends = np.r_[bounds[:1, 0], bounds[1:, 0][is_apart]], np.r_[reached[:-1][is_apart], reached[-1:]]
    spans = np.c_[starts, ends - starts]
    axes.broken_barh(spans, (row - 0.35, 0.7), color=fill, linewidth=0.5)


def time_axis(axes: Any, clock: Clock, start_s: float, end_s: float, ticks: int = 8) -> None:
    """Shows `start_s` to `end_s` by the clock, with at most `ticks` ticks at round times."""
    step = next((step for step in _STEPS_S if (end_s - start_s) / step <= ticks), _STEPS_S[-1])
    times = np.arange(start_s + -(start_s + clock.since_midnight_s) % step, end_s + 1e-6, step)
    names = [clock.show(time, step < 60) for time in times]
    if clock.has_date and end_s - start_s > 86400:
        names = [f"{clock.at(time + 1):%d %b} {name}" for time, name in zip(times, names, strict=True)]
    axes.set_xticks(times, names)
    axes.set_xlim(start_s, end_s)
    axes.set_xlabel(clock.caption, fontsize=9)


def panels_of(count: int, height: float, left: float, **grid: Any) -> tuple[Plot, list[Any]]:
    """Rows of `height` inches, with their titles and axes. `grid` is for matplotlib's GridSpec."""
    columns = min(PANELS_IN_A_ROW, max(1, count))
    rows = max(1, -(-count // columns))
    figure = Plot(rows * height, left, top=0.35)
    panels = figure.subplots(rows, columns, squeeze=False, gridspec_kw=grid).ravel()
    for axes in panels[count:]:
        axes.remove()
    return figure, [*map(plain, panels[:count])]
