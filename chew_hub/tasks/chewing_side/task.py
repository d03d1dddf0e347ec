"""The chewing-side task's measures, report and recipes."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from chew_hub.marks import as_mark, labelled_runs, runs_in
from chew_hub.measures import (
    CHEW_COUNT,
    CHEWING_RATE,
    CHEWING_TIME,
    LABEL_TIMES,
    SECONDS,
    SHARE,
    TEXT,
    Measure,
    Row,
    counted,
    duration,
    ratio_of,
    time_under,
)
from chew_hub.pipelines.base import RecordingPipeline
from chew_hub.recording import Recording
from chew_hub.result import CHEWING, Result, Segment, Stretch, rounded
from chew_hub.sensors.devices import SIDES
from chew_hub.task import Demo, Task
from chew_hub.tasks.chewing_side.pipeline import ChewingSidePipeline


def _tallied(rows: Sequence[Row], column: str) -> Row:
    found = [row.get(column) for row in rows]
    return {f"recordings_preferring_{side}": found.count(side) for side in (*SIDES, "none")}


def _sideless(part: Stretch) -> str:
    return CHEWING if part["label"] in SIDES else part["label"]


def _joined_bouts(segments: Sequence[Segment]) -> list[Segment]:
    """Left apart, two runs would still show when the side changed."""
    bouts: list[Segment] = []
    for part in segments:
        if bouts and ((last := bouts[-1])["end"], last["label"]) == (part["start"], _sideless(part)):
            share = (part["end"] - part["start"]) / (part["end"] - last["start"])
            last["score"] = rounded(last["score"] + share * (part["score"] - last["score"]))
            last["end"], last["chew_count"] = part["end"], last["chew_count"] + part["chew_count"]
        else:
            bouts.append({**part, "label": _sideless(part)})
    return bouts


class ChewingSide(Task):
    """Chewing side from two earbuds, after CHOMP."""

    name, pipeline_class = "chewing-side", ChewingSidePipeline
    builders: ClassVar = {"study": "earbuds", "simulated": "simulated-earbuds"}
    own_measures = (
        CHEWING_TIME,
        CHEW_COUNT,
        CHEWING_RATE,
        *(time_under(side, f"Time chewing on the {side}.", f"On the {side}") for side in SIDES),
        Measure(
            "left_share",
            SHARE,
            "left / (left + right).",
            "Left share",
            ratio_of("left_s", "left_s", "right_s"),
            is_headline=True,
            needs=SIDES,
        ),
        Measure(
            "left_share_interval",
            SHARE,
            "A 90% interval for the wearer's habitual share.",
            columns=("left_share_low", "left_share_high"),
        ),
        Measure("asymmetry_index", "-1 to 1", "(right - left) / (right + left).", "Asymmetry index"),
        Measure(
            "side_switches", "count", "Changes of side that last two windows or more.", "Changes of side"
        ),
        Measure(
            "preference",
            TEXT,
            "`left` or `right` when the interval excludes one half; else `none`. In `people.csv`, "
            "`recordings_preferring_left` and its like count a person's recordings with each.",
            "Preferred side",
            _tallied,
            is_headline=True,
        ),
        Measure(
            "sides_withheld",
            TEXT,
            "Why the side measures are `None`: the checkpoint learnt sides from simulation only and is not "
            "calibrated, under 30 s of chewing has a side, or the earbuds could not be aligned.",
        ),
        Measure("clock_offset_s", SECONDS, "The right earbud's clock minus the left's."),
        Measure("aligned_by", TEXT, "How the [earbuds were aligned](inputs.md#aligning-two-earbuds)."),
        LABEL_TIMES,
    )

    def recipes(self) -> Mapping[str, Any]:
        from chew_hub.tasks.chewing_side.bundled_recipe import BundledChewingSide
        from chew_hub.tasks.chewing_side.paper_recipe import ChompRecipe
        from chew_hub.training.forest import ForestBaseline

        return {"paper": ChompRecipe, "bundled": BundledChewingSide, "forest": ForestBaseline}

    def demo(self, pipe: RecordingPipeline, seed: int) -> Demo:
        from chew_hub.tasks.chewing_side.demo import demo

        return demo(pipe, seed)

    def answer(self, result: Result) -> str:
        summary = result["summary"]
        if not (summary["chewing_s"] or summary["chew_count"]):
            return "No chewing was found"
        chewing = f"{duration(summary['chewing_s'])} of chewing with {counted(summary['chew_count'], 'chew')}"
        if summary["sides_withheld"]:
            return f"{chewing}; no side is given, because {summary['sides_withheld']}"
        (low, high), share, side = (
            summary["left_share_interval"],
            summary["left_share"],
            summary["preference"],
        )
        habit = "no clear preference" if side == "none" else f"a preference for the {side}"
        return f"{chewing}, {share:.0%} of it on the left (90% interval {low:.0%} to {high:.0%}): {habit}"

    def figures(self, result: Result, recording: Recording | None, timezone: str | None) -> dict[str, Any]:
        from chew_hub.report import plot_chewing_rate, plot_sides

        figures = {} if result["summary"]["sides_withheld"] else {"Chewing side": plot_sides(result)}
        if result["summary"]["chew_count"]:
            figures["Chewing rate"] = plot_chewing_rate(result, recording, timezone)
        return figures

    def shown(self, result: Result) -> Result:
        if not result["summary"]["sides_withheld"]:
            return result
        hidden: Result = {
            **result,
            "windows": [{**window, "label": _sideless(window)} for window in result["windows"]],
            "segments": _joined_bouts(result["segments"]),
            "events": [{**chew, "side": None} for chew in result["events"]],
        }
        if "corrected" in result:
            marks = (as_mark({**run, "label": _sideless(run)}) for run in runs_in(result))
            runs = labelled_runs(marks, result["summary"]["duration_s"])
            hidden["corrected"] = {**result["corrected"], "runs": runs}
        return hidden

    def export_facts(self, config: Any) -> dict[str, Any]:
        return {"sides_withheld": not config.knows_real_kinds}
