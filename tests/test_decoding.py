"""The decoders on written-out scores."""

import json
from dataclasses import fields

import numpy as np
import pytest
from scipy.special import expit

import chew_hub
from chew_hub.decoding.chews import Peak
from chew_hub.decoding.cycles import ChewSettings
from chew_hub.decoding.frames import Frames
from chew_hub.decoding.meals import MealSettings, find_meals
from chew_hub.decoding.sound_events import SoundSettings, decode_frames
from chew_hub.decoding.timeline import Timeline
from chew_hub.decoding.windows import WindowScores, WindowSettings, decode
from chew_hub.signal.windows import WindowGrid
from tests.cases import CASES

# A letter is a window's gate and the log-odds of left against right: sure, weak, or not known.
WINDOWS = {"L": (4, 4), "R": (4, -4), "l": (4, 0.5), "r": (4, -0.5), "?": (4, None), ".": (-4, None)}
WINDOWS |= {",": (-1, None), "_": (-50, None), "!": (50, 4), "x": (4, 4)}
LETTERS = {"left": "L", "right": "R", "chewing": "?", "other": ".", "missing": "x"}


def decoded(text, **settings):
    gate, lead = np.array([WINDOWS[letter] for letter in text], float).T
    kinds = np.nan_to_num(lead)[:, None] * [1, 0]
    scores = WindowScores(np.array(list(text)) != "x", gate, kinds, ~np.isnan(lead))
    labels, probabilities = decode(scores, WindowSettings(**settings), ["left", "right"], "chewing")
    return "".join(map(LETTERS.get, labels)), probabilities


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("LRlr?.x", {}, "LRLR?.x"),
        ("LRlr", {"kind_threshold": 0.75}, "LR??"),
        (",.", {"gate_offset": 2}, "?."),
        ("LL,LL", {}, "LL.LL"),
        ("LL,LL", {"neighbour_weight": 0.5}, "LL?LL"),
        ("LLrLL", {"neighbour_weight": 0.5}, "LLLLL"),
        (",x,", {"neighbour_weight": 1}, ".x."),
        ("..!..", {"neighbour_weight": 0.8}, "....."),
        ("..!..", {"neighbour_weight": 0.8, "surest_logit": 50}, ".?L?."),
        ("LLLL..LLLL", {"gate_switch_cost": 3}, "LLLL..LLLL"),
        ("LLLL..LLLL", {"gate_switch_cost": 5}, "LLLL??LLLL"),
        ("LLLL__LLLL", {"gate_switch_cost": 5}, "LLLL..LLLL"),
        ("LLLL__LLLL", {"gate_switch_cost": 5, "gate_floor": -3}, "LLLL??LLLL"),
        ("LLLRLLLRRRR", {"kind_switch_cost": 5}, "LLLLLLLRRRR"),
        ("LL??LL???LL", {"kind_switch_cost": 5, "longest_pause_windows": 2}, "LLLLLL???LL"),
    ],
)
def test_windows(text, settings, expected):
    assert decoded(text, **settings)[0] == expected


def test_a_windows_score_is_its_labels_probability():
    assert decoded("l?,x")[1] == pytest.approx([expit(4) * expit(0.5), expit(4), expit(1), 0])


def meals_of(plan, **settings):
    labels = np.repeat(*zip(*plan, strict=True))
    chews = [Peak(second + 0.5, 0.25, 0.5, 1, "chewing") for second in np.flatnonzero(labels == "chewing")]
    timeline = Timeline(WindowGrid(len(labels), 1, 1), labels, np.ones(len(labels)))
    return find_meals(timeline, ["chewing"], chews, MealSettings(**settings))


@pytest.mark.parametrize(
    ("between", "settings", "expected"),
    [
        (("other", 90), {}, [(0, 150)]),
        (("other", 91), {}, [(0, 30), (121, 151)]),
        (("other", 10), {"meal_pause_s": 0}, [(0, 70)]),
        (("other", 91), {"meal_min_chewing_s": 31}, []),
        (("missing", 60), {"meal_pause_s": 0}, [(0, 120)]),
        (("missing", 61), {"meal_pause_s": 0}, [(0, 30), (91, 121)]),
    ],
)
def test_meals(between, settings, expected):
    meals = meals_of([("chewing", 30), between, ("chewing", 30)], **settings)
    assert [(meal["start"], meal["end"]) for meal in meals] == expected


def test_a_meals_measures():
    (meal,) = meals_of([("other", 5), ("chewing", 30), ("missing", 10), ("chewing", 20)])
    keys = ("duration_s", "missing_s", "chewing_s", "chew_count", "bout_count", "dominant_rate_hz")
    assert [meal[key] for key in keys] == [60, 10, 50, 50, 2, 2]


def heard(peaks=(), speech=(), flat=(), tokens=(), **settings):
    """Twelve seconds. A peak is its frame, label and probability; the others are ranges of frames."""
    frames = Frames(
        np.zeros((600, 2)), np.zeros(600), *np.zeros((2, 600), bool), np.zeros(600, int), np.ones(600)
    )
    for frame, label, probability in peaks:
        frames.events[frame, label] = probability
    for track, ranges in ((frames.speech, speech), (frames.flat, flat)):
        for first, last in ranges:
            track[first:last] = 1
    for frame, token in tokens:
        frames.tokens[frame] = token
    found = decode_frames(frames, SoundSettings(**settings), ["chew", "swallow"], 12)
    return [
        (part.get("text", part["label"]), part["start"], part["end"])
        for part in found["events"] + found["segments"]
    ]


CHEW_AT_1_S = ("chew", 0.97, 1.05)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"peaks": [(50, 0, 0.6), (100, 0, 0.4), (200, 1, 0.9)]}, [CHEW_AT_1_S, ("swallow", 3.97, 4.05)]),
        ({"peaks": [(50, 0, 0.9), (60, 0, 0.8)], "default_spacing_s": 0.3}, [CHEW_AT_1_S]),
        ({"peaks": [(50, 0, 0.9), (90, 0, 0.8)], "event_spacing_s": {"chew": 1}}, [CHEW_AT_1_S]),
        ({"peaks": [(50, 0, 0.9), (200, 0, 0.6)], "event_support": 0.8}, [CHEW_AT_1_S]),
        ({"peaks": [(f, 0, 0.3) for f in (48, 50, 52)], "event_pooling_s": 0.4}, [CHEW_AT_1_S]),
        ({"speech": [(0, 50), (60, 100), (130, 150)]}, [("speech", 0, 2), ("speech", 2.6, 3)]),
        ({"flat": [(0, 249), (300, 550)], "peaks": [(400, 0, 0.9)]}, [("missing", 6, 11)]),
        (
            {
                "tokens": [(10, 2), (11, 2), (13, 2), (15, 1), (20, 3), (60, 3)],
                "vocabulary": ["", " ", "a", "b"],
            },
            [("aa", 0.2, 0.28), ("b", 0.4, 0.42), ("b", 1.2, 1.22)],
        ),
    ],
)
def test_frames(given, expected):
    assert heard(**given) == expected


def test_a_bout_is_three_chews_close_together_and_lasts_as_many_cycles():
    found = heard([(frame, 0, 0.9) for frame in (50, 100, 150, 300, 350)])
    assert [part for part in found if part[0] == "chewing"] == [("chewing", 0.51, 3.51)]


def test_settings_are_saved_with_a_checkpoint_and_used_when_it_is_loaded(pipes, tmp_path):
    case, config = CASES["oco-chewing"](), tmp_path / "config.json"
    pipes[case.task].save_pretrained(tmp_path)
    saved = json.loads(config.read_text())
    assert {
        f.name for kind in (WindowSettings, ChewSettings, MealSettings) for f in fields(kind)
    } <= saved.keys()
    config.write_text(json.dumps(saved | {"meal_min_chewing_s": 600}))
    edited = chew_hub.pipeline(case.task, model=tmp_path)
    assert [
        len(pipe(case.x, sampling_rate=case.rate)["segments"]) for pipe in (pipes[case.task], edited)
    ] == [1, 0]
