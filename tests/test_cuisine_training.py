import numpy as np
import pytest
import torch

import chew_hub
from chew_hub.cli import main
from chew_hub.models import CuisineSenseConfig, CuisineSenseFeatureExtractor, CuisineSenseForCuisine
from chew_hub.models.window_labels import window_labels
from chew_hub.simulation import Wearer, simulate_watch_and_glasses
from chew_hub.simulation.cuisine_study import write_cuisine_study
from chew_hub.simulation.wrist import DISHES
from chew_hub.tasks.chinese_cuisine.paper_recipe import CuisineSenseRecipe, tune_gate
from chew_hub.training.splits import within_person
from chew_hub.training.windows import window_dataset
from tests.conftest import labels


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("cuisinesense")
    write_cuisine_study(path, subjects=5, duration_s=100)
    return path


@pytest.fixture(scope="module")
def study(folder):
    return chew_hub.load_dataset("cuisinesense", data_dir=folder)["train"]


def test_the_published_layout_written_out_by_hand(tmp_path):
    take = tmp_path / "01_DryNoodles" / "p1"
    (take / "Others").mkdir(parents=True)
    clock = [f"12:15:{n / 50:09.6f}" for n in range(1500)]
    (take / "Others" / "accData.txt").write_text(
        "".join(f"{n / 1000} 0 9.8 2022-10-15T{t}\n" for n, t in enumerate(clock))
    )
    (take / "Others" / "gyrData.txt").write_text("".join(f"90 0 0 2022-10-15 {t}\n" for t in clock))
    header = "设备\t 接收时间 \t加速度X\t加速度Y\t加速度Z\t角速度X\t角速度Y\t角速度Z\n"
    rows = "".join(f"COM3\t {t} \t 0.0\t 1.0 \t0\t0\t-45\t0\n" for t in clock[100::5])
    (take / "sensor.txt").write_text(header + rows, encoding="utf-8")
    (take / "time.txt").write_text("".join(f"2022-10-15 {t}\n" for t in clock[50::2]))
    (take / "data.csv").write_text("video_start_frame,video_end_frame\n100,400\n")
    (row,) = chew_hub.load_dataset("cuisinesense", data_dir=tmp_path)["train"]
    watch, glasses = row["streams"]
    assert (row["subject"], row["source"], watch["sampling_rate"], glasses["sampling_rate"]) == (
        "p1",
        "real",
        50,
        10,
    )
    assert glasses["start_s"] == pytest.approx(2, abs=1e-3)
    assert np.array(watch["samples"])[:, 700] == pytest.approx([0.7, 0, 9.8, np.pi / 2, 0, 0])
    assert np.array(glasses["samples"])[:, 9] == pytest.approx([0, 9.80665, 0, 0, -np.pi / 4, 0])
    intervals = [(round(i["start"], 2), round(i["end"], 2), i["label"]) for i in row["intervals"]]
    assert intervals == [(1, 5, "other"), (5, 17, "DryNoodles"), (17, 29.96, "other")]


def test_windows_are_12_by_512_with_glasses_samples_repeated():
    recording = simulate_watch_and_glasses(np.random.default_rng(0), Wearer(0), [("Soup", 200)])
    batch = CuisineSenseFeatureExtractor()(recording)
    within = slice(70 * 128, 70 * 128 + 512)
    np.testing.assert_array_equal(batch["watch"][70], recording.streams["watch"].data[:, within])
    np.testing.assert_array_equal(
        batch["glasses"][70], recording.streams["glasses"].data.repeat(5, 1)[:, within]
    )


def test_a_shifted_window_never_joins_the_two_ends_of_a_sequence():
    model = CuisineSenseForCuisine(CuisineSenseConfig(gate="none", swin_width=8))
    (block,) = [layer for layer in model.backbone.layers if getattr(layer, "shift", 0)]
    tokens = torch.randn(1, 32, 32, requires_grad=True)
    block(tokens)[0, [0, 15], 0].sum().backward()
    assert (tokens.grad[0].abs().sum(1) > 1e-12).nonzero().ravel().tolist() == list(range(24))


@pytest.mark.parametrize(
    "settings",
    [["--recipe", "paper", "scale=0.125", "epochs=6", "learning_rate=0.003"], ["members=1", "epochs=4"]],
    ids=["paper", "wrist"],
)
def test_one_command_turns_the_download_into_an_11_dish_checkpoint(folder, tmp_path, settings):
    options = [word for setting in settings for word in (["--set", setting] if "=" in setting else [setting])]
    assert (
        main(["train", "chinese-cuisine", str(folder), "--out", str(tmp_path), "--no-scores", *options]) == 0
    )
    pipe = chew_hub.pipeline("chinese-cuisine", model=tmp_path)
    assert sorted(pipe.model.config.kinds) == sorted(DISHES)
    rng = np.random.default_rng(0)
    meals = [simulate_watch_and_glasses(rng, Wearer(99), [(dish, 60)]) for dish in DISHES]
    results = pipe(meals)
    assert results == pipe(meals)
    assert results[0]["model"]["trained_on"].startswith("simulated")
    assert np.mean([labels(result) == dish for result, dish in zip(results, DISHES, strict=True)]) > 0.35


@pytest.mark.parametrize(("gate", "searched"), [("autoencoder", 5 * 9), ("none", 9)])
def test_the_baselines_train_and_the_search_keeps_its_best_setting(study, gate, searched):
    model, extractor = CuisineSenseRecipe(gate, "resnet", scale=1 / 16, epochs=1).train(study)
    windows = window_dataset(study.take(10), extractor, model.config)
    model.config.update({"error_threshold": 1e-9, "confidence_threshold": 1.0})
    table = tune_gate(model, windows)
    best = max(table, key=lambda setting: setting["accuracy"])
    kept = {name: getattr(model.config, name) for name in best.keys() - {"accuracy", "percentile"}}
    assert kept.items() <= best.items() and best["accuracy"] > min(setting["accuracy"] for setting in table)
    assert len(table) == searched
    batch = windows[:]
    predicted = model.encode(watch=batch["watch"], glasses=batch["glasses"])
    is_other = batch["labels"] == len(DISHES)
    right = (predicted.gate <= 0) == is_other
    if gate == "none":
        right &= is_other | (predicted.kinds.argmax(1) == batch["labels"])
    assert right.float().mean() >= max(setting["accuracy"] for setting in table) - 0.01


def test_the_within_person_split_shares_no_labelled_moment(study):
    _, train, test = within_person(study.take(1))
    extractor, config = (
        CuisineSenseFeatureExtractor(),
        CuisineSenseConfig(id2label={0: "MixedNoodles", 1: "other"}),
    )
    counts = [len(window_dataset(part, extractor, config)) for part in (train, test, study.take(1))]
    assert 0 < counts[1] < counts[0]
    assert counts[0] + counts[1] < counts[2]
    learnt, tested = (
        np.flatnonzero(window_labels(extractor.prepare(part[0]), extractor, None) != "")
        for part in (train, test)
    )
    apart_s = np.abs(learnt[:, None] - tested).min() * extractor.hop_s
    assert apart_s >= extractor.window_s - 2 * extractor.label_margin_s
