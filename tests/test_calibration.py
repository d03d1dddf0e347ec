import numpy as np
import pytest
from sklearn.metrics import f1_score

from chew_hub.simulation import Wearer, script_meal, script_take, simulate_earbuds
from tests.conftest import chewing_share, labels, side_takes
from tests.plain_wearer import RATE, plain_chewing


def macro_f1(result, intervals):
    """Over the windows that lie wholly inside one interval."""
    pairs = [
        (label, window["label"])
        for window in result["windows"]
        for start, end, label in intervals
        if start <= window["start"] and window["end"] <= end
    ]
    return f1_score(*zip(*pairs, strict=True), labels=["left", "right", "other"], average="macro")


@pytest.mark.parametrize("wearer", [{}, {"advantage_db": -5}, {"colour_only": True}, {"band": (80, 600)}])
def test_learns_a_wearers_cue_and_keeps_the_class_it_was_not_given(pipe, wearer):
    mine = pipe.calibrate(side_takes(**wearer), sampling_rate=RATE)
    result = mine(
        plain_chewing(9, [("left", 40), (None, 20), ("right", 20)], **wearer)[0], sampling_rate=RATE
    )
    assert macro_f1(result, [(0, 40, "left"), (40, 60, "other"), (60, 80, "right")]) >= 0.95
    assert result["model"]["calibrated"]
    assert result["model"]["calibration_score"] >= 0.95
    assert pipe.model.config.calibration is None


@pytest.mark.parametrize("wearer", [Wearer(11), Wearer(12, reversed_cue=True)])
def test_all_three_sensors_and_then_any_of_them(pipe, wearer):
    rng = np.random.default_rng(wearer.seed)
    takes = {
        side: [
            simulate_earbuds(rng, wearer, script_take(rng, wearer, side, food, 25))
            for food in ("apple", "bread")
        ]
        for side in ("left", "right")
    }
    mine, meal = pipe.calibrate(takes), simulate_earbuds(rng, wearer, script_meal(rng, wearer, 240, 0.5))
    assert macro_f1(mine(meal), meal.intervals) >= 0.95
    assert macro_f1(mine(meal.streams["mic"].data, sampling_rate=RATE), meal.intervals) >= 0.9


def test_a_sensor_that_was_not_calibrated_names_no_side(calibrated):
    rng, wearer = np.random.default_rng(0), Wearer(1)
    result = calibrated(
        simulate_earbuds(rng, wearer, script_take(rng, wearer, "left", "chips", 40), sensors=["bone"])
    )
    assert set(labels(result)) <= {"chewing", "other"}
    assert chewing_share(result) > 0.7


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_one_sided_meal_stays_one_sided(calibrated, side):
    summary = calibrated(plain_chewing(8, [(side, 45)])[0], sampling_rate=RATE)["summary"]
    assert summary[f"{side}_s"] >= 0.95 * 45
    assert (summary["preference"], summary["side_switches"]) == (side, 0)


@pytest.mark.parametrize("seed", range(0, 40, 10))
@pytest.mark.parametrize("other_food", [{}, {"band": (900, 3500), "rate_hz": 1.8}])
def test_same_side_takes_are_refused_even_with_another_food(pipe, seed, other_food):
    takes = {
        "left": [plain_chewing(seed + i, [("left", 21)])[0] for i in (0, 1)],
        "right": [plain_chewing(seed + i, [("left", 21)], **other_food)[0] for i in (2, 3)],
    }
    with pytest.raises(ValueError, match="cannot tell the classes apart"):
        pipe.calibrate(takes, sampling_rate=RATE)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: {"left": t["left"]}, "right has none"),
        (lambda t: t | {"left": t["left"][0]}, "two takes of 20 s"),
        (lambda t: t | {"left": [x[:, : 15 * RATE] for x in t["left"]]}, "left has 15.0 s"),
        (lambda t: t | {"left": t["left"][:1] * 2}, "same recording"),
        (lambda t: {side: [x[0] for x in group] for side, group in t.items()}, "lacks the channels"),
        (lambda t: t | {"front": t["left"]}, "label 'front'"),
        (lambda t: t | {"other": plain_chewing(5, [("left", 30)])[0]}, "cannot tell"),
        (lambda t: {"chewing": plain_chewing(5, [(None, 30)])[0]}, "cannot tell"),
        (lambda t: {}, "at least one"),
    ],
)
def test_unfit_takes_are_refused(pipe, change, message):
    with pytest.raises(ValueError, match=message):
        pipe.calibrate(change(side_takes()), sampling_rate=RATE)


def test_calibrating_other_alone_neither_earns_nor_loses_sides(pipe, calibrated, meal):
    rest = {"other": plain_chewing(5, [(None, 30)])[0]}
    result = pipe.calibrate(rest, sampling_rate=RATE)(meal, sampling_rate=RATE)
    assert "calibrate" in result["summary"]["sides_withheld"]
    assert chewing_share(result) > 0.8
    again = calibrated.calibrate(rest, sampling_rate=RATE)(meal, sampling_rate=RATE)
    assert again["summary"]["left_share"] == pytest.approx(0.6, abs=0.03)
