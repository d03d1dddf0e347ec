"""What a pipeline returns: plain, JSON-ready values. Times are seconds from the first sample."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

CHEWING, MEAL, SPEECH, OTHER, MISSING = "chewing", "meal", "speech", "other", "missing"
CHEW, SWALLOW, WORD, BITE = "chew", "swallow", "word", "bite"
# The Shizuoka corpus names a chew by where in the mouth it is.
CHEW_PLACES = ("left", "right", "front")
PAUSE = "pause"
# What a study of sound may call a stretch without talk or eating, besides `other`.
NOISES = ("noise", "music", "silence")
# `notes`, and a value for each of the task's `Measure`s.
Summary = dict[str, Any]


class Stretch(TypedDict):
    """A labelled, half-open stretch of time."""

    start: float
    end: float
    label: str


class Window(Stretch):
    """What a model saw at once. `score` is the label's probability, and 0 for `missing`."""

    score: float
    scores: NotRequired[dict[str, float]]  # With `top_k`.
    # With `per_window`: its likeliest label and that label's probability, by itself.
    own_label: NotRequired[str]
    own_score: NotRequired[float]


class Event(Stretch):
    """Something short, with its peak midway. A word has `text`, and a chew from earbuds a `side`."""

    score: float
    scores: NotRequired[dict[str, float]]  # With `top_k`, from sound.
    text: NotRequired[str]
    side: NotRequired[str | None]


class Segment(Stretch, total=False):
    """A bout, a meal or a dish, with those of the glossary's measures that its task gives."""

    score: float
    duration_s: float
    missing_s: float
    chewing_s: float
    chew_count: int
    chewing_rate_hz: float | None
    dominant_rate_hz: float | None
    bout_count: int
    bouts: list["Segment"]
    is_drink: bool
    bite_count: int | None
    bites_per_min: float | None


class ModelFacts(TypedDict):
    """Which checkpoint gave a result. `calibration_score` is the macro-F1 across takes."""

    name: str
    trained_on: str
    calibrated: bool
    calibration_score: float | None


class Parts(TypedDict):
    """What was found, each list in order of time."""

    windows: list[Window]
    segments: list[Segment]
    events: list[Event]


class Correction(TypedDict):
    """How a user's marks differ from the model's. A moved one counts as both added and removed."""

    added: int
    removed: int
    runs: list[Stretch]  # Exactly as marked, which windows cannot be.


class Result(Parts):
    """One recording's result, or one update of a live one. `text` is the transcript, if one was made."""

    task: str
    summary: Summary
    model: ModelFacts
    text: NotRequired[str]
    corrected: NotRequired[Correction]


def rounded(value: float) -> float:
    """To the four decimals that results have."""
    return round(float(value), 4)


def ratio(numerator: float | None, denominator: float | None) -> float | None:
    """Rounded, and None where it is undefined."""
    return rounded(numerator / denominator) if denominator and numerator is not None else None


def stretch(start: float, end: float, label: str) -> Stretch:
    """From `start` to `end` seconds, rounded."""
    return {"start": rounded(start), "end": rounded(end), "label": str(label)}


def middle(part: Mapping[str, Any]) -> float:
    """The time halfway through, in seconds."""
    return (part["start"] + part["end"]) / 2
