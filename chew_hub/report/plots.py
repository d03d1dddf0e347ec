"""The pictures of a report. `recording`, where one is taken, adds the signal and the clock."""

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import pairwise
from typing import Any

import numpy as np

from chew_hub.marks import runs_in
from chew_hub.measures import SHARE, TEXT, duration, labelled
from chew_hub.recording import Recording
from chew_hub.report.clock import Clock
from chew_hub.report.figures import (
    GAP,
    INK,
    PANELS_IN_A_ROW,
    Plot,
    as_typed,
    clipped,
    colour,
    draw_stretches,
    margin_for,
    name_rows,
    panels_of,
    plain,
    plotted_unit,
    time_axis,
)
from chew_hub.report.signal import Outline, outline_of
from chew_hub.result import CHEW, MEAL, MISSING, Event, Result, middle, stretch
from chew_hub.task import TASKS, task_of

_RATE_WINDOW_S, _LONGEST_CYCLE_S = 20, 2.0
_LINE_S, _MOST_LINES, _PHRASE_PAUSE_S = 10, 12, 0.4


def _clock(recording: Recording | None, timezone: str | None) -> Clock:
    return Clock.of(recording.start_time if recording else None, timezone)


def plot_timeline(result: Result, recording: Recording | None = None, timezone: str | None = None) -> Plot:
    """What was found when, under the signal. Gaps are shaded."""
    return timeline_under(outline_of(recording), result, _clock(recording, timezone))


def timeline_under(outline: Outline | None, result: Result, clock: Clock) -> Plot:
    """The same, for a page that has the signal's outline already."""
    task = task_of(result)
    runs = [*runs_in(task.shown(result)), *task.marks(result)]
    labels = sorted({part["label"] for part in runs} - {MISSING})
    heights = [1.3] * bool(outline) + [0.3 * max(1, len(labels))]
    figure = Plot(sum(heights) + 0.8, margin_for(labels))
    panels = figure.subplots(
        len(heights), squeeze=False, sharex=True, height_ratios=heights, gridspec_kw={"hspace": 0.08}
    )[:, 0]
    if outline:
        panels[0].fill_between(outline.times, outline.lows, outline.highs, color=INK, linewidth=0.4)
        panels[0].set_ylabel(outline.name, fontsize=9, **as_typed(outline.name))
        panels[0].set_yticks([])
    for row, label in enumerate(labels):
        draw_stretches(
            panels[-1], (part for part in runs if part["label"] == label), row, colour(label, labels)
        )
    name_rows(panels[-1], labels)
    gaps = [(part["start"], part["end"] - part["start"]) for part in runs if part["label"] == MISSING]
    for axes in map(plain, panels):
        if gaps:
            axes.broken_barh(
                gaps, (0, 1), transform=axes.get_xaxis_transform(), color=GAP, zorder=0, gid="gaps"
            )
    time_axis(panels[-1], clock, 0, result["summary"]["duration_s"])
    return figure


def plot_sides(result: Result) -> Plot:
    """The left and right share, with the 90% interval of the wearer's habit."""
    summary = result["summary"]
    if summary["sides_withheld"]:
        raise ValueError(f"no sides to draw: {summary['sides_withheld']}")
    share, (low, high) = 100 * summary["left_share"], 100 * np.array(summary["left_share_interval"])
    figure = Plot(1.7)
    axes = plain(figure.subplots())
    axes.barh([0, 0], [share, 100 - share], 0.7, [0, share], color=[colour("left"), colour("right")])
    axes.errorbar(share, 1, xerr=[[share - low], [high - share]], fmt="o", color=INK, capsize=5)
    axes.axvline(50, color=INK, linestyle=":", linewidth=1)
    for x, side, text in ((1, "left", f"left {share:.0f}%"), (99, "right", f"right {100 - share:.0f}%")):
        axes.text(x, 0, text, ha=side, va="center", bbox={"color": "white", "pad": 2})
    name_rows(axes, ["this recording", "90% interval"])
    axes.set_xlim(0, 100)
    axes.set_xlabel("share of chewing on the left (%)", fontsize=9)
    return figure


def plot_chewing_rate(
    result: Result, recording: Recording | None = None, timezone: str | None = None
) -> Plot:
    """Chews a second through each meal, or through the recording where the task finds no meals."""
    meals = [part for part in result["segments"] if part["label"] == MEAL]
    titles = [
        f"meal {number}: {duration(meal['duration_s'])}, {meal['chew_count']} chews"
        for number, meal in enumerate(meals, 1)
    ]
    meals = meals or [{**stretch(0, result["summary"]["duration_s"], "")}]
    columns = min(PANELS_IN_A_ROW, len(meals))
    figure, panels = panels_of(len(meals), 2.2, 0.9, hspace=0.65)
    chews = np.array([middle(event) for event in labelled(result["events"], CHEW)])
    cycles, ends = np.diff(chews), chews[1:]
    cycles, ends = cycles[cycles < _LONGEST_CYCLE_S], ends[cycles < _LONGEST_CYCLE_S]
    elapsed, clock = np.concatenate([[0], cycles.cumsum()]), _clock(recording, timezone)
    for number, (axes, meal) in enumerate(zip(panels, meals, strict=True)):
        times = np.linspace(meal["start"], meal["end"], 200)
        first, last = (np.searchsorted(ends, times + side * _RATE_WINDOW_S / 2) for side in (-1, 1))
        rates = np.where(
            last - first >= 3, (last - first) / (elapsed[last] - elapsed[first]).clip(1e-9), np.nan
        )
        axes.plot(times, rates, color=colour("chewing"))
        axes.set_ylim(0, max(3, 1.1 * np.nan_to_num(rates).max()))
        axes.set_title(titles[number] if titles else "", fontsize=9)
        axes.set_ylabel("" if number % columns else "chews a second", fontsize=9)
        time_axis(axes, clock, meal["start"], meal["end"], 8 // columns + 1)
    return figure


def plot_transcript(
    result: Result, recording: Recording | None = None, timezone: str | None = None, start_s: float = 0
) -> Plot:
    """Words, chews and swallows in lines of 10 s: the first twelve from `start_s` that hold any."""
    lines: dict[int, list[Event]] = {}
    for event in result["events"]:
        if event["start"] >= start_s:
            lines.setdefault(int(event["start"] // _LINE_S), []).append(event)
    shown = sorted(lines)[:_MOST_LINES]
    figure = Plot(0.5 * max(1, len(shown)) + 0.95, 0.9, top=0.4)
    axes, clock = plain(figure.subplots()), _clock(recording, timezone)
    marks: dict[str, list[tuple[float, float]]] = {}
    for row, line in enumerate(shown):
        words = [event for event in lines[line] if "text" in event]
        pauses = [
            at for at in range(1, len(words)) if words[at]["start"] - words[at - 1]["end"] > _PHRASE_PAUSE_S
        ]
        for first, last in pairwise([0, *pauses, len(words)] if words else []):
            phrase = " ".join(clipped(word["text"].lower()) for word in words[first:last])
            axes.text(
                words[first]["start"] % _LINE_S, row, phrase, fontsize=8, clip_on=True, **as_typed(phrase)
            )
        for event in (event for event in lines[line] if "text" not in event):
            marks.setdefault(event["label"], []).append((event["start"] % _LINE_S, row + 0.25))
    for label, places in marks.items():
        shape = "v" if label == "swallow" else "o"
        axes.plot(
            *zip(*places, strict=True),
            shape,
            markersize=5,
            color=colour(label, list(marks)),
            label=clipped(label),
        )
    if marks:
        for text in axes.legend(
            loc="lower right", bbox_to_anchor=(1, 1), ncols=len(marks), frameon=False, fontsize=9
        ).texts:
            text.set(**as_typed(text.get_text()))
    name_rows(axes, [clock.show(line * _LINE_S) for line in shown])
    axes.set_xlim(-0.1, _LINE_S + 0.8)
    axes.set_xlabel("seconds into the line", fontsize=9)
    return figure


def plot_foods(result: Result, recording: Recording | None = None, timezone: str | None = None) -> Plot:
    """Each food through the day, with a row for each date."""
    foods, clock = sorted(result["summary"]["foods"]), _clock(recording, timezone)
    days = clock.days(result["summary"]["duration_s"])
    legend_rows = -(-len(foods) // 4)
    figure = Plot(0.4 * len(days) + 0.8 + 0.25 * legend_rows, top=0.2 + 0.25 * legend_rows)
    axes = plain(figure.subplots())
    for food in foods:
        for row, (_, start, end) in enumerate(days):
            shift = 0 if len(days) == 1 else (clock.since_midnight_s if row == 0 else 0) - start
            parts = [
                stretch(max(start, part["start"]) + shift, min(end, part["end"]) + shift, food)
                for part in result["segments"]
                if part["label"] == food and part["start"] < end and part["end"] > start
            ]
            draw_stretches(axes, parts, row, colour(food, foods))
    if foods:
        names = [f"{clipped(food)}, {duration(result['summary']['foods'][food])}" for food in foods]
        legend = axes.legend(
            axes.collections[:: len(days)],
            names,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=4,
            frameon=False,
            fontsize=9,
        )
        for text in legend.texts:
            text.set(**as_typed(text.get_text()))
    name_rows(axes, [day for day, *_ in days])
    if len(days) == 1:
        time_axis(axes, clock, 0, days[0][2])
    else:
        time_axis(axes, Clock(clock.at(days[1][1])), 0, 86400)
    return figure


def plot_trend(days: Sequence[Mapping[str, Any]]) -> Plot:
    """One person's totals from day to day. `days` are their rows of days.csv."""
    every = (measure for task in TASKS.values() for measure in task.own_measures)
    known = {m.key: m for m in every if m.is_headline and m.unit != TEXT}
    measures = [
        known[key] for key in days[0] if key in known and any(day.get(key) is not None for day in days)
    ][:4]
    figure = Plot(2.3, 0.6, 0.7, 0.35)
    dates = [date.fromisoformat(day["date"]) for day in days]
    places = [(day - dates[0]).days for day in dates]
    ticks = sorted({round(tick) for tick in np.linspace(0, places[-1], 4)})
    panels = figure.subplots(1, len(measures), squeeze=False, gridspec_kw={"wspace": 0.35})[0]
    for axes, measure in zip(panels, measures, strict=True):
        scale, unit = plotted_unit(measure)
        values = np.array([day.get(measure.key) for day in days], float) * scale
        plain(axes).plot(places, values, "o-", color=colour("left"), clip_on=False)
        axes.set_title(measure.title + unit, fontsize=9)
        axes.set_ylim(0, 100 if measure.unit == SHARE else 1.15 * np.nanmax(values) or 1)
        axes.set_xticks(
            ticks,
            [f"{date.fromordinal(dates[0].toordinal() + tick):%d %b}" for tick in ticks],
            rotation=40,
            ha="right",
        )
    return figure
