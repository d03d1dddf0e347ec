"""The pictures of many people: groups side by side, and agreement with a user's labels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from chew_hub.measures import SECONDS, Measure, Row
from chew_hub.metrics.agreement import margin_of_mean
from chew_hub.report.figures import (
    INK,
    PANELS_IN_A_ROW,
    Plot,
    clipped,
    colour,
    margin_for,
    name_rows,
    panels_of,
    plotted_unit,
)


def _panels(count: int, height: float, left: float, wspace: float) -> tuple[Plot, list[Any]]:
    """Each `height` inches high, without its title and its axis."""
    return panels_of(count, height + 0.95, left, hspace=0.9 / height, wspace=wspace)


def plot_groups(groups: Sequence[str], people: Sequence[Row], measures: Mapping[str, Measure]) -> Plot:
    """A dot for each of `people` in their one of `groups`, and each group's mean with its 95% interval.

    `measures` are by the column to draw.
    """
    names = list(dict.fromkeys(groups))
    figure, panels = _panels(len(measures), 0.45 * len(names) + 0.2, margin_for(names), wspace=0.12)
    for number, (axes, (column, measure)) in enumerate(zip(panels, measures.items(), strict=True)):
        scale, unit = plotted_unit(measure)
        for row, name in enumerate(names):
            own = (person[column] for group, person in zip(groups, people, strict=True) if group == name)
            if values := [scale * value for value in own if value is not None]:
                spread = np.arange(len(values)) * 0.618 % 1 * 0.3 - 0.3
                axes.plot(values, row + spread, "o", markersize=4, alpha=0.7, color=colour(name, names))
                margin = margin_of_mean(values) if len(values) > 1 else None
                axes.errorbar(
                    np.mean(values), row + 0.2, xerr=margin, fmt="D", markersize=4, color=INK, capsize=3
                )
        name_rows(axes, names if number % PANELS_IN_A_ROW == 0 else [""] * len(names))
        axes.set_xlim(left=0)
        axes.set_title(measure.title + unit + " per recording" * (column != measure.key), fontsize=9)
    return figure


def plot_bland_altman(pairs: Sequence[tuple[Measure, np.ndarray, Mapping[str, Any]]]) -> Plot:
    """For each measure, its (n, 2) labelled and found values, and their `agreement`."""
    figure, panels = _panels(len(pairs), 1.8, 0.8, wspace=0.45)
    for axes, (measure, values, figures) in zip(panels, pairs, strict=True):
        scale, unit = (1, " (s)") if measure.unit == SECONDS else plotted_unit(measure)  # As in its table.
        axes.axhline(0, color=INK, linewidth=0.5, alpha=0.4)
        axes.plot(
            scale * values.mean(1),
            scale * np.diff(values)[:, 0],
            "o",
            markersize=4,
            alpha=0.7,
            color=colour("left"),
        )
        for name, style in (("bias", "-"), ("lower_limit", "--"), ("upper_limit", "--")):
            if figures[name] is not None:
                axes.axhline(scale * figures[name], color=INK, linestyle=style, linewidth=1, gid=name)
        axes.set_title(clipped(measure.title + unit), fontsize=9)
        axes.set_xlabel("mean of model and labels", fontsize=9)
        axes.set_ylabel("model \N{MINUS SIGN} labels", fontsize=9)
    return figure
