import json

import numpy as np
import pytest
from scipy.signal import medfilt

import chew_hub
from chew_hub.cli import main
from chew_hub.metrics.face_movement import movement_statistics
from chew_hub.metrics.meal_detection import MealDetection
from chew_hub.models import OcoNetConfig, OcoNetFeatureExtractor, OcoNetForChewing
from chew_hub.sensors.rows import to_row
from chew_hub.tasks.oco_chewing.bundled_recipe import BundledOcoChewing
from chew_hub.tasks.oco_chewing.paper_recipe import OcoRecipe
from tests.test_oco_chewing import jaw


@pytest.fixture(scope="module")
def study():
    return chew_hub.load_dataset("simulated-ocosense", subjects=16, meal_s=120, activity_s=15, day_s=500)[
        "train"
    ]


@pytest.mark.parametrize(
    ("network", "published"), [("cnn2d", 1_208_578), ("attention", 407_620), ("convlstm", 997_890)]
)
def test_networks_are_near_table_3(network, published):
    assert OcoNetForChewing(OcoNetConfig(network=network)).num_parameters() == pytest.approx(
        published, rel=0.02
    )


@pytest.mark.parametrize("network", ["cnn1d", "cnn2d", "attention", "convlstm"])
@pytest.mark.parametrize(("sensors", "window_s"), [(["cheek"], 2), (["left"], 15)])
def test_every_network_takes_sensor_subsets_and_window_lengths(network, sensors, window_s):
    model = OcoNetForChewing(OcoNetConfig(network=network, sensors=sensors, window_size=50 * window_s))
    extractor = OcoNetFeatureExtractor(sensors, window_s=window_s)
    pipe = chew_hub.pipeline("oco-chewing", model=model, feature_extractor=extractor)
    windows = pipe(np.random.default_rng(0).normal(size=(8, 1000)), sampling_rate=50)["windows"]
    assert [window["end"] for window in windows] == list(range(window_s, 21))


def test_inputs_are_the_median_filtered_window_and_its_spectrum():
    x = np.random.default_rng(0).integers(-50, 50, (8, 500))
    found = OcoNetFeatureExtractor(["right"])(x, sampling_rate=50)["oco"][3].numpy()
    right_temple_y = medfilt(x[7] / 144, 5)[150:350]
    np.testing.assert_allclose(found[1, :, 1], right_temple_y, atol=1e-6)
    np.testing.assert_allclose(found[3, :, 1], np.abs(np.fft.fft(right_temple_y)) / np.sqrt(200), atol=1e-5)


def test_the_papers_recipe_learns_chewing_and_counts_its_meal_model(study):
    recipe = OcoRecipe(network="cnn1d", epochs=4, batch_size=32)
    model, extractor = recipe.train(study.take(120))
    (_, wakes), (_, stays) = model.config.meal_transitions
    assert (wakes, stays) == pytest.approx((1 / 320, 1 - 1 / 180), abs=0.003)
    assert model.config.meal_emissions[1][1] > 0.5 > model.config.meal_emissions[0][1]
    days = study.select(range(129, 160, 10))
    summaries = [
        r["summary"] for r in chew_hub.pipeline("oco-chewing", model=model, feature_extractor=extractor)(days)
    ]
    eating_s = sum(meal["end"] - meal["start"] for (meal,) in days["intervals"])
    assert sum(summary["eating_s"] for summary in summaries) == pytest.approx(eating_s, rel=0.4)
    assert np.median([summary["chewing_rate_hz"] for summary in summaries]) == pytest.approx(1.5, abs=0.5)
    truth, predicted = recipe.predict(model, extractor, study.skip(120))
    f1 = recipe.score(truth, predicted)["f1"]
    assert f1["other"] > max(0.85, recipe.score(truth, ["other"] * len(truth))["f1"]["other"])
    assert f1["chewing"] > 0.6


def test_a_table_is_one_command_on_a_users_study(tmp_path, capsys):
    rows = ["file,subject,label"]
    for seed in range(4):
        for label in ("chewing", "other"):
            x = np.stack([jaw([(label == "chewing", 20)], seed=10 * seed + n)[0] for n in range(8)])
            np.savetxt(tmp_path / f"{label}{seed}.csv", np.c_[np.arange(1000) / 50, 100 * x.T], delimiter=",")
            rows.append(f"{label}{seed}.csv,{seed},{label}")
    (tmp_path / "metadata.csv").write_text("\n".join(rows))
    settings = [
        "--set",
        "network=cnn1d",
        "--set",
        "epochs=5",
        "--set",
        "batch_size=8",
        "--folds",
        "2",
        "--json",
        "--jobs",
        "1",
    ]
    assert (
        main(["evaluate", "oco-chewing", str(tmp_path), "--vary", "sensors=cheek,cheek+temple", *settings])
        == 0
    )
    scores = json.loads(capsys.readouterr().out)
    assert list(scores) == ["sensors=cheek", "sensors=cheek+temple"]
    assert all(list(score["folds"]) == ["0+2", "1+3"] for score in scores.values())
    assert main(["evaluate", "oco-chewing", str(tmp_path), "--set", "colour=red"]) == 1
    assert "no setting 'colour'" in capsys.readouterr().err


def test_the_bundled_recipe_runs():
    model, _ = BundledOcoChewing(wearers=4, days=0, epochs=1).train()
    assert model.calibration.anchor_embedding.any()


def test_a_meal_is_found_when_over_half_of_it_is():
    truth, found = ([mark == "#" for mark in text] for text in ("####..####......", "###.....###..#.#"))
    assert MealDetection().compute(references=[truth], predictions=[found]) == {
        "meals": 2,
        "found": 1,
        "false_segments": 2,
    }


def test_movement_statistics_match_a_worked_example():
    def row(person, condition, counts):
        channels = np.tile([[3.0], [4.0]], (4, 100)) * counts * np.repeat([1, 0.5], 4)[:, None]
        return to_row(
            chew_hub.Recording({"oco": chew_hub.Stream(channels, 50)}),
            subject=str(person),
            condition=condition,
        )

    sizes = {"eating": 14.4, "talking": 7.2, "clenching": 1.44}
    rows = [
        row(n, condition, size * (1 + (n - 3) / 100)) for n in range(7) for condition, size in sizes.items()
    ]
    statistics = movement_statistics([*rows, row("no other condition", "eating", 999)])
    assert statistics["cheek"]["median_mm"] == pytest.approx({"eating": 1, "talking": 0.5, "clenching": 0.1})
    assert statistics["temple"]["median_mm"]["eating"] == pytest.approx(0.5)
    # All seven differences have one sign, and there are three pairs.
    assert statistics["cheek"]["p"]["eating vs talking"] == pytest.approx(3 * 2 / 2**7)
