"""Measures and answers in words."""

from typing import Any

from chew_hub.report.measures import task_of
from chew_hub.result import Result

MEASURE_NAMES = {
    "duration_s": "Recorded",
    "missing_s": "Missing",
    "eating_s": "Eating",
    "drinking_s": "Drinking",
    "chewing_s": "Chewing",
    "chew_count": "Chews",
    "chewing_rate_hz": "Chews a second",
    "swallow_count": "Swallows",
    "chews_per_swallow": "Chews per swallow",
    "speech_s": "Talking",
    "left_s": "On the left",
    "right_s": "On the right",
    "left_share": "Left share",
    "asymmetry_index": "Asymmetry index",
    "side_switches": "Changes of side",
    "preference": "Preferred side",
}


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return " ".join(filter(None, (f"{minutes} min" * bool(minutes), f"{rest} s" * bool(rest or not minutes))))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def shown(name: str, value: Any) -> str:
    if value is None:
        return "\N{EN DASH}"
    if isinstance(value, str):
        return value
    if name.endswith("_s"):
        return duration(value)
    return f"{value:.0%}" if "share" in name else f"{value:,}" if isinstance(value, int) else f"{value:.2f}"


def _chewing_side(result: Result, s: Result) -> str:
    if not s["chewing_s"]:
        return "No chewing was found"
    chewing = f"{duration(s['chewing_s'])} of chewing with {counted(s['chew_count'], 'chew')}"
    if s["sides_withheld"]:
        return f"{chewing}; no side is given, because {s['sides_withheld']}"
    low, high = s["left_share_interval"]
    habit = "no clear preference" if s["preference"] == "none" else f"a preference for the {s['preference']}"
    return (
        f"{chewing}, {s['left_share']:.0%} of it on the left (90% interval {low:.0%} to {high:.0%}): {habit}"
    )


def _oco_chewing(result: Result, s: Result) -> str:
    meals = (
        f"{counted(len(result['segments']), 'meal')} lasting {duration(s['eating_s'])}"
        if result["segments"]
        else "No meal"
    )
    if not s["chew_count"]:
        return f"{meals} and no chewing was found"
    return f"{meals}, and {counted(s['chew_count'], 'chew')} at {s['chewing_rate_hz']:.2f} a second"


def _speech_eating(result: Result, s: Result) -> str:
    *others, last = (counted(count, label) for label, count in s["event_counts"].items())
    return f"{', '.join(others)}{' and ' * bool(others)}{last}, with {duration(s['speech_s'])} of talking"


def _chinese_cuisine(result: Result, s: Result) -> str:
    if not s["foods"]:
        return "No eating or drinking was found"
    most = max(s["foods"], key=s["foods"].get)
    eating, drinking = duration(s["eating_s"]), duration(s["drinking_s"])
    return f"{eating} of eating and {drinking} of drinking; the longest was {most}"


_ANSWERS = {
    "chewing-side": _chewing_side,
    "oco-chewing": _oco_chewing,
    "speech-eating": _speech_eating,
    "chinese-cuisine": _chinese_cuisine,
}


def answer(result: Result) -> str:
    """The result in one sentence."""
    summary = result["summary"]
    if summary["missing_s"] >= summary["duration_s"]:
        return "The recording holds no usable signal."
    gaps = f"; {duration(summary['missing_s'])} of the recording is missing" * (summary["missing_s"] >= 1)
    return f"{_ANSWERS[task_of(result)](result, summary)}{gaps}."
