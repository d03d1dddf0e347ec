import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import resample_poly

import chew_hub
from chew_hub.simulation import Wearer, simulate_watch_and_glasses
from tests.conftest import labels

FOODS = {"soup", "chips", "pasta", "sandwich", "drink"}
CARRIES = {"utensil_food", "hand_food", "drink"}
DISHES = ("Dumplings", "Congee", "MilkTea")


@pytest.fixture(scope="module")
def cuisine():
    return chew_hub.pipeline("chinese-cuisine")


@pytest.fixture(scope="module")
def wisdm(data, tmp_path_factory):
    """One person's recordings by activity. The checkpoint was trained on them, so no test here is a score."""
    folder = tmp_path_factory.mktemp("wisdm")
    with tarfile.open(data / "open" / "wisdm-watch.tar.xz") as archive:
        archive.extractall(folder, [member for member in archive if "_1608_" in member.name], filter="data")
    study = chew_hub.load_dataset("wisdm", data_dir=folder)["train"]
    assert set(study["label"]) == FOODS | {"other"}
    return {row["condition"]: np.array(row["streams"][0]["samples"])[:, :3580] for row in study}


def watch(seed, *plan):
    return simulate_watch_and_glasses(np.random.default_rng(seed), Wearer(0), plan).streams["watch"].data


@pytest.fixture(scope="module")
def mine(cuisine):
    takes = {dish: watch(seed, (dish, 180)) for seed, dish in enumerate(DISHES)}
    return cuisine.calibrate(takes, sampling_rate=50)


@pytest.mark.parametrize(("menu", "food"), [(None, "utensil_food"), (sorted(FOODS), "soup")])
def test_a_day_of_real_motion_gives_its_foods_and_their_times(cuisine, wisdm, menu, food):
    day = np.concatenate([wisdm[name] for name in ("typing", "soup", "walking", "drink", "writing")], axis=1)
    result = cuisine(day, sampling_rate=20, candidate_labels=menu)
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    assert [segment["label"] for segment in result["segments"]] == [food, "drink"]
    summary = result["summary"]
    assert summary["foods"] == {food: summary["eating_s"], "drink": summary["drinking_s"]}
    assert (summary["eating_s"], summary["drinking_s"]) == pytest.approx((179, 179), abs=25)
    assert "WISDM" in result["model"]["trained_on"]


def test_a_menu_names_only_its_own_dishes_and_leaves_the_rest_of_the_result(cuisine, wisdm):
    day = np.concatenate([wisdm[name] for name in ("soup", "walking", "chips", "drink")], axis=1)
    plain, served = (cuisine(day, sampling_rate=20, candidate_labels=menu) for menu in (None, "Pasta, drink"))
    assert [dish["label"] for dish in plain["segments"]] == ["utensil_food", "hand_food", "drink"]
    assert [dish["label"] for dish in served["segments"]] == ["pasta", "unknown_food", "drink"]
    assert served["events"] == plain["events"] == cuisine(day, sampling_rate=20)["events"]
    for menu, problem in ((["soup", "rice"], "does not know 'rice'"), ([], "menu is empty")):
        with pytest.raises(ValueError, match=f"{problem}; it knows chips, drink, pasta, sandwich, soup"):
            cuisine(day, sampling_rate=20, candidate_labels=menu)


def test_a_checkpoint_from_before_bites_names_its_dishes_and_counts_none():
    saved = chew_hub.pipeline(
        "chinese-cuisine", model=Path(__file__).parent / "saved/format-1/chinese-cuisine"
    )
    saved.model.config.update({"gate_offset": 50.0, "kind_threshold": 0.0})  # Its weights are random.
    result = saved(watch(7, ("Congee", 60)), sampling_rate=50)
    assert set(labels(result)) <= {"rice", "tea"} and result["events"] == []
    for part in (result["summary"], result["segments"][0], result["summary"]["meals"][0]):
        assert part["bite_count"] is part["bites_per_min"] is None
    without_gyroscope = watch(7, ("Congee", 60)) * np.repeat([1, 0], 3)[:, None]
    assert set(labels(saved(without_gyroscope, sampling_rate=50))) == {"missing"}


@pytest.mark.parametrize("signs", [(-1, 1, 1, 1, -1, -1), (-1, -1, 1, -1, -1, 1), (1, -1, 1, -1, 1, -1)])
def test_either_wrist_and_either_way_round_give_one_result(mine, signs):
    x = watch(7, ("Congee", 90), ("other", 60), ("Dumplings", 90))
    expected, found = (mine(motion, sampling_rate=50) for motion in (x, x * np.array(signs)[:, None]))
    assert labels(found).tolist() == labels(expected).tolist()
    assert [w["score"] for w in found["windows"]] == pytest.approx(
        [w["score"] for w in expected["windows"]], abs=2e-4
    )


@pytest.mark.parametrize("rate", [25, 50, 100])
def test_any_rate_and_named_units_give_the_same_food(cuisine, wisdm, rate):
    x = resample_poly(wisdm["chips"], rate, 20, axis=1, padtype="line").T / np.repeat(
        [9.80665, np.pi / 180], 3
    )
    found = cuisine(x, sampling_rate=rate, units=["g", "deg/s"])
    assert np.mean(labels(found) == labels(cuisine(wisdm["chips"], sampling_rate=20))) > 0.95
    with pytest.raises(ValueError, match="units="):
        cuisine(x, sampling_rate=rate)


@pytest.mark.parametrize("noise", [0.003, 0.02])
def test_a_watch_on_a_table_never_eats_however_it_lies(cuisine, mine, noise):
    rng = np.random.default_rng(0)
    for down in [*np.eye(3), *rng.normal(size=(5, 3))]:
        x = np.r_[9.81 * down / np.linalg.norm(down), 0, 0, 0][:, None] + rng.normal(0, noise, (6, 1500))
        assert (
            set(labels(cuisine(x, sampling_rate=25))) == set(labels(mine(x, sampling_rate=25))) == {"other"}
        )


def test_a_gap_is_missing_and_not_food(mine):
    x = watch(7, ("Congee", 240))
    x[:, 4000:7000] = np.nan
    summary = mine(x, sampling_rate=50)["summary"]
    assert summary["missing_s"] == pytest.approx(65, abs=5)
    assert summary["foods"] == {"Congee": 240 - summary["missing_s"]}


def test_a_channel_that_dies_ends_the_naming_of_food(mine):
    x = watch(7, ("Congee", 240))
    x[5, 6000:] = 0
    assert mine(x, sampling_rate=50)["summary"]["foods"] == pytest.approx(
        {"Congee": 120, "unknown_food": 120}, abs=10
    )


def test_a_table_with_units_in_its_header(mine, tmp_path):
    x = watch(7, ("Congee", 120))
    columns = [
        f"{name} {axis} ({unit})" for name, unit in (("Accel", "g"), ("Gyro", "deg/s")) for axis in "XYZ"
    ]
    table = pd.DataFrame(
        x.T / np.repeat([9.80665, np.pi / 180], 3), pd.Index(np.arange(6000) / 50, name="Time"), columns
    )
    table[columns[::-1]].to_csv(tmp_path / "watch.csv")
    assert labels(mine(tmp_path / "watch.csv")).tolist() == labels(mine(x, sampling_rate=50)).tolist()


def test_own_dishes_become_the_labels_and_survive_saving(mine, tmp_path):
    x = watch(9, *((dish, 120) for dish in DISHES))
    result = mine(x, sampling_rate=50)
    assert result["summary"]["foods"] == pytest.approx(dict.fromkeys(DISHES, 120), abs=15)
    assert result["summary"]["drinking_s"] == result["summary"]["foods"]["MilkTea"]
    mine.save_pretrained(tmp_path)
    assert chew_hub.pipeline("chinese-cuisine", model=tmp_path)(x, sampling_rate=50) == result


def test_new_dishes_keep_the_gate_and_known_foods_keep_the_rest(cuisine, wisdm):
    day = np.concatenate(list(wisdm.values()), axis=1)
    before = labels(cuisine(day, sampling_rate=20))
    renamed = cuisine.calibrate({"congee": wisdm["soup"], "baozi": wisdm["sandwich"]}, sampling_rate=20)
    after = labels(renamed(day, sampling_rate=20))
    assert {"congee", "baozi"} <= set(after) <= {"congee", "baozi", "unknown_food", "other"}
    np.testing.assert_array_equal(after == "other", before == "other")
    assert set(labels(renamed(wisdm["soup"], sampling_rate=20, candidate_labels=["baozi"]))) == {"baozi"}
    refined = cuisine.calibrate(
        {"hand_food": wisdm["chips"], "utensil_food": wisdm["soup"]}, sampling_rate=20
    )
    assert set(labels(refined(day, sampling_rate=20))) >= CARRIES
    assert set(labels(refined(day, sampling_rate=20, candidate_labels=FOODS))) >= {"chips", "soup", "drink"}


@pytest.mark.parametrize(
    ("takes", "message"),
    [({"a": 180, "b": 180}, "cannot tell"), ({"a": 180}, "at least two"), ({"a": 15, "b": 180}, "too short")],
)
def test_unfit_takes_are_refused(cuisine, takes, message):
    with pytest.raises(ValueError, match=message):
        cuisine.calibrate(
            {name: watch(ord(name), ("Soup", s)) for name, s in takes.items()}, sampling_rate=50
        )


@pytest.mark.parametrize(
    ("shape", "message"), [((4, 1000), "expected 6 channels"), ((6, 150), "minimum is 10 s")]
)
def test_bad_input_gets_a_clear_error(cuisine, shape, message):
    with pytest.raises(ValueError, match=message):
        cuisine(np.full(shape, 5.6), sampling_rate=20)
