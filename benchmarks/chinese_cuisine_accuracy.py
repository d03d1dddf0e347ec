"""WISDM by person, through the pipeline: the bundled checkpoint beside the paper's models.

Takes a folder for the unpacked data and the paper's folds, then any of the names in PAPERS. With none, it
scores each member of the bundled checkpoint alone, on the fifth of the people that the member never met.
"""

import contextlib
import io
import sys
import tarfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.signal import resample_poly
from scipy.spatial.transform import Rotation
from sklearn.metrics import f1_score

import chew_hub
from benchmarks.common import data_folder, labels_of, row
from chew_hub.readers.studies.wisdm import FOODS, RATE
from chew_hub.sensors.rows import from_row
from chew_hub.task import pipeline_for
from chew_hub.tasks.chinese_cuisine.bundled_recipe import WISDM_DISHES, left_out_people
from chew_hub.tasks.chinese_cuisine.paper_recipe import CuisineSenseRecipe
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
PAPERS = {
    "U-Net and Swin": CuisineSenseRecipe("unet", "swin", **SMALL),
    "autoencoder and ResNet": CuisineSenseRecipe("autoencoder", "resnet", **SMALL),
    "Swin without a gate": CuisineSenseRecipe("none", "swin", **SMALL),
}
HEADINGS = ("eating F1", "found", "label", "dish, window", "dish, recording", "quiet", "folding clothes")
# No trial of a design or a setting trained on, or looked at, the people that this member leaves out.
UNTRIED_MEMBER = 1
QUIET_ACTIVITIES = ("sitting", "standing", "typing", "writing")
# Each takes a recording's (6, time) and a random generator, and gives the pipeline's samples and their rate.
DEVICES: dict[str, Callable[[np.ndarray, np.random.Generator], tuple[np.ndarray, float]]] = {
    "as worn": lambda x, _: (x, RATE),
    "axes turned at random": lambda x, rng: (
        np.kron(np.eye(2), Rotation.random(rng=rng).as_matrix()) @ x,
        RATE,
    ),
    "acceleration alone": lambda x, _: (x[:3], RATE),
    "at 12.5 Hz": lambda x, _: (resample_poly(x, 5, 8, axis=1, padtype="line"), 12.5),
}


def member_alone(pipe: Any, index: int) -> Any:
    """One member of the ensemble, as a pipeline."""
    model, size = pipe.model, pipe.model.config.embedding_size
    single, own = (
        type(model)(type(model.config)(**model.config.to_dict() | {"members": 1})),
        model.calibration,
    )
    single.members[0], columns = model.members[index], slice(index * size, (index + 1) * size)
    single.calibration.anchor_embedding = own.anchor_embedding[:, columns]
    single.calibration.anchor_gate = single.members[0].gate(own.anchor_embedding[:, columns])[:, 0].detach()
    single.calibration.take_covariance = own.take_covariance[:, columns, columns]
    return pipeline_for(single, pipe.feature_extractor)


def windows_of(pipe: Any, test: datasets.Dataset, device: str = "as worn") -> pd.DataFrame:
    """Each window's `label`; and its `dish`, with WISDM's five as the menu."""
    rng, found = np.random.default_rng(0), []
    for take in test.with_format("numpy"):
        x, rate = DEVICES[device](from_row(take).streams["watch"].data, rng)
        labels = dishes = labels_of([pipe(x, sampling_rate=rate)])
        if take["label"] != "other":
            dishes = labels_of([pipe(x, sampling_rate=rate, candidate_labels=list(WISDM_DISHES))])
        found += [
            (take["id"], take["condition"], take["label"], *pair) for pair in zip(labels, dishes, strict=True)
        ]
    windows = pd.DataFrame(found, columns=["id", "activity", "truth", "label", "dish"])
    return windows[windows.label != "missing"]


def scores(windows: pd.DataFrame) -> list[float]:
    """As HEADINGS. Among windows of eating, `other` and `unknown_food` are misses."""
    eating, is_found = windows[windows.truth != "other"], windows.label != "other"
    named = eating[eating.dish != "other"].groupby("id").dish.agg(lambda labels: labels.mode()[0])
    truth = eating.groupby("id").truth.first()
    shares = [
        is_found[eating.index],
        eating.truth.map(WISDM_DISHES) == eating.label.replace(WISDM_DISHES),
        eating.truth == eating.dish,
        named.reindex(truth.index) == truth,
        is_found[windows.activity.isin(QUIET_ACTIVITIES)],
        is_found[windows.activity == "folding clothes"],
    ]
    return [float(f1_score(windows.truth != "other", is_found)), *(float(share.mean()) for share in shares)]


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
        truth += [WISDM_DISHES.get(activity, "other")] * length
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
            food: labels_of([model(x[:, -60 * RATE :], sampling_rate=RATE, candidate_labels=list(foods))])
            for food, x in foods.items()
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
    row("spliced days: the right label", float((day.truth == day.label)[day.truth != "other"].mean()))
    row("spliced days: false meals per hour without eating", float(sum(false_meals) / sum(hours)))
    row(
        "calibration: before, after, refused",
        *np.mean([calibration_gain(*pair) for pair in people], 0).tolist(),
    )


def paper_fold(
    recipe: StudyRecipe, train: datasets.Dataset, test: datasets.Dataset, folder: Path
) -> pd.DataFrame:
    if not folder.exists():
        with contextlib.redirect_stdout(io.StringIO()):
            pipeline_for(*recipe.train(train)).save_pretrained(folder)
    return windows_of(chew_hub.pipeline("chinese-cuisine", model=folder), test)


def bundled(study: datasets.Dataset) -> None:
    pipe, subjects = chew_hub.pipeline("chinese-cuisine"), np.array(study["subject"][:])
    tested = [
        (member_alone(pipe, n), study.select(np.flatnonzero(np.isin(subjects, left_out_people(study, n)))))
        for n in range(pipe.model.config.members)
    ]
    for device in DEVICES:
        by_member = [windows_of(member, test, device) for member, test in tested]
        row(device, *scores(pd.concat(by_member, ignore_index=True)))
        if device == "as worn":
            row("as worn, the people kept out of all trials", *scores(by_member[UNTRIED_MEMBER]))
    in_daily_use(tested)


def main(folder: Path, names: list[str]) -> None:
    if not (folder / "wisdm-dataset").exists():
        with tarfile.open(data_folder() / "open" / "wisdm-watch.tar.xz") as archive:
            archive.extractall(folder, filter="data")
    study = chew_hub.load_dataset("wisdm", data_dir=folder / "wisdm-dataset")["train"]
    row("", *HEADINGS)
    for name in names:
        folds = enumerate(leave_one_out(study, "subject", 5))
        jobs = (delayed(paper_fold)(PAPERS[name], *fold[1:], folder / f"{name} {n}") for n, fold in folds)
        row(name, *scores(pd.concat(Parallel(n_jobs=-1)(jobs), ignore_index=True)))
    if not names:
        bundled(study)


if __name__ == "__main__":
    datasets.disable_progress_bars()
    main(Path(sys.argv[1]), sys.argv[2:])
