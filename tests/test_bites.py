"""Bites, meals and any wrist. The people are simulated or were trained on, so nothing here is a score."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from datasets import Dataset
from scipy.ndimage import gaussian_filter1d
from scipy.signal import resample_poly
from scipy.spatial.transform import Rotation

import chew_hub
from chew_hub.cli import main
from chew_hub.datasets.base import ROW_FEATURES
from chew_hub.decoding.windows import WindowScores, decode
from chew_hub.models import BiteNetConfig
from chew_hub.recording import Interval, Recording, Stream
from chew_hub.sensors.devices import MOTION_CHANNELS
from chew_hub.sensors.rows import to_row
from chew_hub.simulation.arm import on_another_arm, replayed, with_pauses
from chew_hub.simulation.gestures import RATE, simulate_gestures
from chew_hub.task import TASKS
from chew_hub.tasks.chinese_cuisine.wisdm_bites import as_right_wrist, label_bites
from chew_hub.tasks.chinese_cuisine.wrist_recipe import WristRecipe
from chew_hub.training.windows import window_dataset

LUNCH = [("utensil_food", 150), ("housework", 100), ("drink", 60), ("housework", 400), ("hand_food", 90)]


@pytest.fixture(scope="module")
def cuisine(pipes):
    return pipes["chinese-cuisine"]


def scene(seed, *plan):
    return simulate_gestures(np.random.default_rng(seed), plan)


@pytest.fixture(scope="module")
def lunch():
    return scene(3, *LUNCH)


@pytest.fixture(scope="module")
def result(cuisine, lunch):
    return cuisine(lunch.motion, sampling_rate=RATE)


def times(result):
    return np.array([(bite["start"] + bite["end"]) / 2 for bite in result["events"]])


def f1(found, wanted, within_s=0.8):
    return 2 * (np.abs(found[:, None] - wanted) < within_s).any(0).sum() / (len(found) + len(wanted))


def test_bites_are_found_and_counted_for_each_dish_and_meal(result, lunch):
    summary, found = result["summary"], times(result)
    assert f1(found, lunch.bites) > 0.9 and {bite["label"] for bite in result["events"]} == {"bite"}
    assert [dish["label"] for dish in result["segments"]] == ["utensil_food", "drink", "hand_food"]
    edges = [edge for meal in summary["meals"] for edge in (meal["start"], meal["end"])]
    assert edges == pytest.approx([0, 310, 710, 800], abs=15)
    for part in (*result["segments"], *summary["meals"], {"start": 0, "end": 800} | summary):
        seconds = part["eating_s"] + part["drinking_s"] if "eating_s" in part else part["end"] - part["start"]
        assert part["bite_count"] == ((found >= part["start"]) & (found < part["end"])).sum()
        assert part["bites_per_min"] == pytest.approx(60 * part["bite_count"] / seconds, abs=1e-3)


@pytest.mark.parametrize("mirror", [1, -1])
def test_no_turn_or_mirror_of_the_axes_changes_the_result(cuisine, lunch, mirror):
    x, turn = lunch.motion[:, :4000], Rotation.random(rng=3).as_matrix()
    plain, turned = (
        cuisine(motion, sampling_rate=RATE) for motion in (x, np.r_[mirror * turn @ x[:3], turn @ x[3:]])
    )
    assert times(turned) == pytest.approx(times(plain), abs=0.03)
    assert [w["score"] for w in turned["windows"]] == pytest.approx(
        [w["score"] for w in plain["windows"]], abs=1e-3
    )


def test_acceleration_alone_will_do_at_12_5_hz_and_a_gyroscope_of_zeros_is_none(cuisine, lunch):
    x = resample_poly(lunch.motion[:3, :5000], 5, 8, axis=1, padtype="line")
    bare, padded = (cuisine(motion, sampling_rate=12.5) for motion in (x, np.r_[x, 0 * x]))
    assert f1(times(bare), lunch.bites[lunch.bites < 250]) > 0.85
    assert bare["summary"]["eating_s"] == pytest.approx(150, abs=15)
    assert (padded["windows"], padded["events"]) == (bare["windows"], bare["events"])


@pytest.mark.parametrize("habit", ["smoking", "scratching", "grooming", "holding the head"])
def test_other_trips_to_the_head_are_no_intake(cuisine, habit):
    results = cuisine([scene(seed, (habit, 60)).motion for seed in range(3)], sampling_rate=RATE)
    assert [(r["summary"]["foods"], r["events"]) for r in results] == [({}, [])] * 3


def test_batches_and_a_live_call_give_the_same_bites(cuisine, lunch):
    x = lunch.motion[:, :6400]
    whole = cuisine(x, sampling_rate=RATE)
    assert times(cuisine(x, sampling_rate=RATE, batch_size=7)) == pytest.approx(times(whole), abs=0.03)
    updates = list(cuisine.stream(np.array_split(x, 100, axis=1), sampling_rate=RATE))
    assert np.concatenate([times(update) for update in updates]) == pytest.approx(times(whole), abs=0.03)
    assert 0 < updates[len(updates) // 4]["summary"]["bite_count"] < whole["summary"]["bite_count"]
    assert updates[-1]["summary"]["meals"] == whole["summary"]["meals"]


@pytest.mark.parametrize("eating", [3, 6, 12])
def test_a_meal_whose_windows_are_three_fifths_eating_survives_smoothing(eating):
    def found(gate):
        every = np.ones(len(gate), bool)
        scores = WindowScores(every, gate, np.tile([9.0, 0, 0], (len(gate), 1)), every)
        return decode(scores, config := BiteNetConfig(), config.kinds, config.unclear_label)[0] != "other"

    meal = np.resize(np.repeat([0.5, -8], [eating, 2 * eating // 3]), 120)
    day = found(np.pad(meal, 60, constant_values=-8))
    assert day[60:180][meal > 0].mean() > 0.8 and not day[:60].any() and not day[180:].any()
    assert not found(np.resize([0.5, -8, -8], 120)).any()


def test_a_cohort_has_bites_for_each_recording_person_and_meal(lunch, result, tmp_path):
    (tmp_path / "in" / "P1").mkdir(parents=True)
    # The second meal is three days later.
    seconds = np.arange(lunch.motion.shape[1]) / RATE
    table = pd.DataFrame(
        lunch.motion.T, pd.Index(seconds + 259_200 * (seconds > 500), name="time"), MOTION_CHANNELS
    )
    table.to_csv(tmp_path / "in" / "P1" / "day.csv")
    out = tmp_path / "out"
    assert (
        main(["analyze", "chinese-cuisine", str(tmp_path / "in"), "--menu", "soup,drink", "--out", str(out)])
        == 0
    )
    meals, (person,) = pd.read_csv(out / "meals.csv"), pd.read_csv(out / "people.csv").to_dict("records")
    assert meals.bite_count.tolist() == [meal["bite_count"] for meal in result["summary"]["meals"]]
    assert meals.start.tolist() == pytest.approx([0, 259_910], abs=15) and set(meals.subject) == {"P1"}
    assert (person["bite_count"], person["meals"]) == (meals.bite_count.sum(), 2) and person[
        "food_soup_s"
    ] > 130
    assert person["bites_per_min"] == pytest.approx(result["summary"]["bites_per_min"], rel=0.03)
    (page,) = out.glob("*/report.html")
    assert (
        f"in {person['bite_count']} bites" in page.read_text()
        and f">{meals.bite_count[1]}</td>" in page.read_text()
    )
    assert pd.read_csv(page.with_name("meals.csv")).bite_count.tolist() == meals.bite_count.tolist()


@pytest.fixture(scope="module")
def late_study(tmp_path_factory):
    """Meals with nothing but `bite` labels, which this labeller puts 1.5 s after the hand arrives."""
    folder = tmp_path_factory.mktemp("bites")
    for person in range(2):
        meal = scene(10 + person, *[("hand_food", 30)] * 8)
        np.save(folder / f"{person}.npy", meal.motion[:3])
        marks = meal.bites[meal.bites < 235] + 1.5
        (folder / f"{person}.txt").write_text("".join(f"{t - 0.2}\t{t + 0.2}\tbite\n" for t in marks))
    (folder / "metadata.csv").write_text("file,subject,sampling_rate\n0.npy,P0,20\n1.npy,P1,20\n")
    return chew_hub.load_dataset("watch", data_dir=folder)["train"]


def test_a_studys_own_bite_labels_train_and_score_the_bites(cuisine, late_study):
    recipe, test = WristRecipe(members=1, epochs=16), late_study.select([1])
    before = recipe.score(*recipe.predict(cuisine.model, cuisine.feature_extractor, test))
    truth, predicted = json.loads(json.dumps(recipe(late_study.select([0]), test)))
    after, metronome = recipe.score(truth, predicted), recipe.score(truth, recipe.guess(truth, truth))
    assert before["f1"]["bite"] < 0.2 and metronome["f1"]["bite"] < 0.4 and after["f1"]["bite"] > 0.6


def test_going_on_from_a_checkpoint_learns_and_scores_bite_labels_too(cuisine, late_study):
    recipe = replace(TASKS["chinese-cuisine"].fine_tuning(cuisine.model.name_or_path), epochs=1)
    model, extractor = recipe.train(late_study.select([0]))
    assert model.config.labels == cuisine.model.config.labels and model.config.dishes
    assert not model.members[0].trunk.bites[1].weight.equal(cuisine.model.members[0].trunk.bites[1].weight)
    assert "bite" in recipe.score(*recipe.predict(model, extractor, late_study.select([1])))["f1"]


@pytest.mark.parametrize("has_bites", [False, True])
def test_fine_tuning_moves_the_bites_only_where_they_are_labelled(cuisine, lunch, has_bites):
    marks = [Interval(t - 0.5, t + 0.5, "bite") for t in lunch.bites[lunch.bites < 40] if has_bites]
    recording = Recording({"watch": Stream(lunch.motion[:, :800], RATE, MOTION_CHANNELS)}, tuple(marks))
    study = Dataset.from_list([to_row(recording, id="a", subject="a", label="rice")], ROW_FEATURES)
    model = cuisine.model.with_labels(["rice", "noodles"])
    batch = window_dataset(study, cuisine.feature_extractor, model.config)[:]
    assert len(batch["labels"]) == 13
    before = model.eval().encode(watch=batch["watch"])
    model.train()(batch["watch"], labels=batch["labels"], bites=batch["bites"]).loss.backward()
    torch.optim.SGD(model.parameters(), 0.01).step()
    after = model.eval().encode(watch=batch["watch"])
    assert after.tracks.equal(before.tracks) != has_bites and not after.kinds.equal(before.kinds)


def test_the_labeller_of_wisdm_finds_simulated_bites_on_either_wrist():
    meal = scene(4, ("hand_food", 180))
    left = meal.motion * np.array([-1, 1, 1, 1, -1, -1])[:, None]
    assert f1(label_bites(as_right_wrist(left), is_drink=False)[0], meal.bites) > 0.9


def test_simulated_and_altered_motion_turns_as_its_gravity_does():
    rng, meal = np.random.default_rng(0), scene(2, ("drink", 60))
    paused = with_pauses(rng, meal.motion, RATE, meal.bites)[0]
    forth_and_back = replayed(rng, meal.motion, RATE, [(0, 1), (30, 30), (5, 25)])
    for x in (meal.motion, on_another_arm(rng, meal.motion, RATE, (0.3, 0.4)), paused, forth_and_back):
        acc, gyro = np.split(gaussian_filter1d(x, 8)[:, 5:-5], 2)
        assert np.corrcoef(np.gradient(acc, axis=1).ravel(), np.cross(acc, gyro, axis=0).ravel())[0, 1] > 0.9


def test_daily_sports_gives_both_wrists_as_not_eating(data, tmp_path):
    (tmp_path / "p3-a01.npz").symlink_to(source := data / "open" / "daily-sports" / "p3-a01.npz")
    right, left = chew_hub.load_dataset("daily-sports", data_dir=tmp_path)["train"]
    assert (left["subject"], left["label"], left["streams"][0]["sampling_rate"]) == ("sports-3", "other", 25)
    np.testing.assert_array_equal(
        right["streams"][0]["samples"] + left["streams"][0]["samples"], np.load(source)["x"]
    )
