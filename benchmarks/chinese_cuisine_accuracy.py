"""WISDM in five folds by person, through the pipeline: the bundled recipe beside the paper's models.

Takes a folder for the unpacked data and each fold's checkpoint; finished folds are not trained again.
"""

import contextlib
import io
import sys
import tarfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import f1_score

import chew_hub
from benchmarks.common import data_folder, labels_of, row
from chew_hub.readers.studies.wisdm import FOODS, RATE
from chew_hub.sensors.rows import from_row
from chew_hub.task import pipeline_for
from chew_hub.tasks.chinese_cuisine.paper_recipe import CuisineSenseRecipe
from chew_hub.tasks.chinese_cuisine.wrist_recipe import WristRecipe
from chew_hub.training.splits import leave_one_out
from chew_hub.training.study_recipe import StudyRecipe

# The paper's widths and 100 epochs would take days on two cores.
SMALL: dict[str, Any] = {
    "sensors": ("watch",),
    "watch_rate": 25,
    "scale": 1 / 8,
    "epochs": 4,
    "batch_size": 64,
    "learning_rate": 2e-3,
}
RECIPES = {
    "bundled": WristRecipe(),
    "U-Net and Swin": CuisineSenseRecipe("unet", "swin", **SMALL),
    "autoencoder and ResNet": CuisineSenseRecipe("autoencoder", "resnet", **SMALL),
    "Swin without a gate": CuisineSenseRecipe("none", "swin", **SMALL),
}
QUIET_ACTIVITIES = ("sitting", "standing", "typing", "writing")
# The first two folds' people served to choose the bundled recipe.
UNTUNED_FOLDS = (2, 3, 4)


def trained(recipe: StudyRecipe, study: datasets.Dataset, folder: Path) -> Any:
    if not folder.exists():
        with contextlib.redirect_stdout(io.StringIO()):
            pipeline_for(*recipe.train(study)).save_pretrained(folder)
    return chew_hub.pipeline("chinese-cuisine", model=folder)


def windows_of(
    recipe: StudyRecipe, train: datasets.Dataset, test: datasets.Dataset, folder: Path
) -> pd.DataFrame:
    pipe = trained(recipe, train, folder)
    found = [
        (take["id"], take["condition"], take["label"], label)
        for take in test.with_format("numpy")
        for label in labels_of([pipe(take)])
        if label != "missing"
    ]
    return pd.DataFrame(found, columns=["id", "activity", "truth", "label"])


def scores(windows: pd.DataFrame) -> list[float]:
    """Eating F1; food accuracy by window and by recording (`other` is a miss); eating while quiet."""
    eating = windows[windows.truth != "other"]
    named = eating[eating.label != "other"].groupby("id").label.agg(lambda labels: labels.mode()[0])
    truth = eating.groupby("id").truth.first()
    return [
        float(f1_score(windows.truth != "other", windows.label != "other")),
        float((eating.truth == eating.label).mean()),
        float((named.reindex(truth.index) == truth).mean()),
        float((windows.label[windows.activity.isin(QUIET_ACTIVITIES)] != "other").mean()),
    ]


def motion_by_person(study: datasets.Dataset) -> list[dict[str, np.ndarray]]:
    people: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for take in study.with_format("numpy"):
        people[take["subject"]][take["condition"]] = from_row(take).streams["watch"].data[:, : 180 * RATE]
    return list(people.values())


def spliced_day(
    pipe: Any, person: dict[str, np.ndarray], rng: np.random.Generator
) -> tuple[pd.DataFrame, int, float]:
    """A day of 30 to 120 s stretches: its windows, its false meals, and its hours without eating."""
    pieces, truth = [], []
    for activity in rng.permutation(list(person) * 2):
        length = min(int(rng.integers(30 * RATE, 120 * RATE)), person[activity].shape[1] - 1)
        start = rng.integers(person[activity].shape[1] - length)
        pieces.append(person[activity][:, start : start + length])
        truth += [activity if activity in FOODS.values() else "other"] * length
    result, is_other = pipe(np.concatenate(pieces, 1), sampling_rate=RATE), np.array(truth) == "other"
    windows = pd.DataFrame(result["windows"]).query("label != 'missing'")
    windows["truth"] = np.array(truth)[((windows.start + windows.end) / 2 * RATE).astype(int)]
    meals = windows[windows.label != "other"].groupby((windows.label == "other").cumsum())
    return (
        windows,
        int(meals.truth.agg(lambda labels: (labels == "other").all()).sum()),
        is_other.sum() / RATE / 3600,
    )


def calibration_gain(pipe: Any, person: dict[str, np.ndarray]) -> tuple[float, float, bool]:
    """Accuracy on each food's last minute before and after calibrating on its first; whether refused."""
    foods = {food: person[food] for food in FOODS.values() if food in person}

    def accuracy(model: Any) -> float:
        found = {
            food: labels_of([model(x[:, -60 * RATE :], sampling_rate=RATE)]) for food, x in foods.items()
        }
        return float(np.mean([label == food for food, labels in found.items() for label in labels]))

    try:
        return (
            accuracy(pipe),
            accuracy(
                pipe.calibrate({food: x[:, : 60 * RATE] for food, x in foods.items()}, sampling_rate=RATE)
            ),
            False,
        )
    except ValueError:
        return accuracy(pipe), accuracy(pipe), True


def in_daily_use(tested: list[tuple[Any, datasets.Dataset]]) -> None:
    people = [(pipe, person) for pipe, test in tested for person in motion_by_person(test)]
    rng = np.random.default_rng(0)
    days, false_meals, hours = zip(*(spliced_day(pipe, person, rng) for pipe, person in people), strict=True)
    day = pd.concat(days)
    row("spliced days: eating F1", float(f1_score(day.truth != "other", day.label != "other")))
    row("spliced days: food per window", float((day.truth == day.label)[day.truth != "other"].mean()))
    row("spliced days: false meals per hour without eating", float(sum(false_meals) / sum(hours)))
    row(
        "calibration: before, after, refused",
        *np.mean([calibration_gain(*pair) for pair in people], 0).tolist(),
    )


def main(folder: Path, names: list[str]) -> None:
    if not (folder / "wisdm-dataset").exists():
        with tarfile.open(data_folder() / "open" / "wisdm-watch.tar.xz") as archive:
            archive.extractall(folder, filter="data")
    study = chew_hub.load_dataset("wisdm", data_dir=folder / "wisdm-dataset")["train"]
    folds, run = [fold[1:] for fold in leave_one_out(study, "subject", 5)], Parallel(n_jobs=-1)
    row("model", "eating F1", "food, window", "food, recording", "quiet activities")
    for name in (name for name in names if name in RECIPES):
        by_fold = run(
            delayed(windows_of)(RECIPES[name], *fold, folder / f"{name} {n}") for n, fold in enumerate(folds)
        )
        windows = pd.concat(by_fold)
        row(name, *scores(windows))
        if name == "bundled":
            row("bundled, untuned folds", *scores(pd.concat(by_fold[n] for n in UNTUNED_FOLDS)))
            print(pd.crosstab(windows.truth, windows.label, normalize="index").round(2))
            print((windows.label != "other").groupby(windows.activity).mean().round(3))
            in_daily_use(
                [(trained(RECIPES[name], a, folder / f"{name} {n}"), b) for n, (a, b) in enumerate(folds)]
            )
    if "unknown" in names:
        train, test = folds[UNTUNED_FOLDS[0]]
        without = {
            food: train.select(np.flatnonzero(np.array(train["label"][:]) != food)) for food in FOODS.values()
        }
        jobs = (
            delayed(windows_of)(WristRecipe(members=1), rest, test, folder / f"without {food}")
            for food, rest in without.items()
        )
        row("left out", "its unknown_food", "its other", "the known foods' unknown_food")
        for food, windows in zip(without, run(jobs), strict=True):
            own, known = (
                windows.label[windows.truth == food],
                windows.label[~windows.truth.isin([food, "other"])],
            )
            row(
                food,
                float((own == "unknown_food").mean()),
                float((own == "other").mean()),
                float((known == "unknown_food").mean()),
            )


if __name__ == "__main__":
    datasets.disable_progress_bars()
    main(Path(sys.argv[1]), sys.argv[2:] or [*RECIPES, "unknown"])
