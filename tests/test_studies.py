"""A researcher's own study: labels, folds, interruptions, and more than one process."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from distributed import LocalCluster
from safetensors.torch import load_file
from transformers import Trainer, TrainingArguments, default_data_collator

import chew_hub
from chew_hub.cli import main
from chew_hub.models import ChompFeatureExtractor, OcoNetConfig, OcoNetForChewing
from chew_hub.readers.labels.files import read_labels
from chew_hub.tasks.chewing_side.paper_recipe import ChompRecipe
from chew_hub.training import trainer
from chew_hub.training.folds import cross_validate
from chew_hub.training.studies import validation_split
from chew_hub.training.windows import window_dataset
from tests.test_training import write_study

QUICK = ["--set", "sensors=mic", "--set", "single_epochs=1", "--set", "batch_size=8"]
ELAN = """<?xml version="1.0" encoding="UTF-8"?><ANNOTATION_DOCUMENT><TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="1500"/><TIME_SLOT TIME_SLOT_ID="b" TIME_VALUE="3000"/>
<TIME_SLOT TIME_SLOT_ID="c" TIME_VALUE="64250"/></TIME_ORDER><TIER TIER_ID="jaw">
<ANNOTATION><ALIGNABLE_ANNOTATION TIME_SLOT_REF1="b" TIME_SLOT_REF2="c">
<ANNOTATION_VALUE>Gummy bears</ANNOTATION_VALUE>
</ALIGNABLE_ANNOTATION></ANNOTATION><ANNOTATION><ALIGNABLE_ANNOTATION TIME_SLOT_REF1="a" TIME_SLOT_REF2="b">
<ANNOTATION_VALUE>left</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("earbuds"), seconds=5)


@pytest.fixture(scope="module")
def study(folder):
    return chew_hub.load_dataset("earbuds", data_dir=folder)["train"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "1.5\t3\tleft\n\\\t100\t2000\n3\t64.25\tGummy bears\n"),
        ("a.eaf", ELAN),
        (
            "a.txt",
            "jaw\t\t00:00:01.500\t1.5\t00:00:03.000\t3.0\t00:00:01.500\t1.5\tleft\n"
            "jaw\t\t00:00:03.000\t3.0\t00:01:04.250\t64.25\t00:01:01.250\t61.25\tgummy bears\n",
        ),
        ("a.txt", "jaw\tP1\t1.5\t3.0\t1.5\tleft\njaw\tP1\t3.0\t64.25\t61.25\tgummy bears\n"),
        (
            "a.csv",
            '"Begin Time - msec","End Time - msec","Duration - msec","jaw"\n'
            "1500,3000,1500,left\n3000,64250,61250,gummy bears\n",
        ),
        ("a.csv", "Visit 2\n\nLabel;Start (s);End (s);Comment\nLEFT;1,5;3;fine\n;;;\ngummy bears;3;64,25;\n"),
        ("a.csv", "onset,offset,activity\n0:01.5,0:03,left\n0:03,1:04.25,gummy bears\n"),
    ],
    ids=["audacity", "elan", "elan text", "elan seconds", "elan columns", "spreadsheet", "minutes"],
)
def test_label_files(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_labels(tmp_path / name) == ((1.5, 3, "left"), (3, 64.25, "gummy bears"))


def test_labels_in_the_wrong_unit_are_refused(tmp_path):
    write_study(tmp_path, people=1, seconds=3)
    (tmp_path / "0-0.csv").write_text("start,end,label\n0,1000,left\n1000,3000,right\n")
    with pytest.raises(ValueError, match=r"0-0\.csv: its times run past"):
        chew_hub.load_dataset("earbuds", data_dir=tmp_path)


def test_a_sensors_table_beside_a_recording_is_no_label_file_and_other_columns_are_left_alone(tmp_path):
    write_study(tmp_path, people=1, seconds=3)
    (tmp_path / "0-0.csv").write_text("time,x,y\n0,1,2e-3\n1,2,NaN\n")
    (tmp_path / "metadata.csv").write_text(
        "file,subject,label,date,calibration\n0-0.wav,P0,left,01/02/2026,by hand\n"
    )
    assert chew_hub.load_dataset("earbuds", data_dir=tmp_path)["train"][0]["intervals"] == []
    assert main(["analyze", "chewing-side", str(tmp_path)]) == 1


def test_two_builders_on_one_folder_do_not_share_a_cache(study, folder):
    rows = chew_hub.load_dataset("audio", data_dir=folder)["train"]
    assert [own[0]["streams"][0]["name"] for own in (study, rows)] == ["mic", "audio"]


def test_validation_people_are_apart_even_when_there_are_two(study, pipe):
    windows = window_dataset(study.select(range(6)), pipe.feature_extractor, pipe.model.config)
    train, validation = (set(part["subject"]) for part in validation_split(windows, 0.2, 0))
    assert train | validation == {"P0", "P1"} and not train & validation


def test_features_are_computed_once_for_each_person_and_again_when_a_label_changes(
    study, pipe, tmp_path, monkeypatch
):
    extractor, spans = type(pipe.feature_extractor), []
    extract = extractor.extract
    monkeypatch.setattr(extractor, "extract", lambda *arguments: spans.append(1) or extract(*arguments))
    relabelled = study.map(
        lambda row: {"label": "other" if row["id"] == "2-0.wav" else row["label"]}, features=study.features
    )
    counts = []
    for rows in (study.select(range(6)), study, study, relabelled):
        windows = window_dataset(rows, pipe.feature_extractor, pipe.model.config, tmp_path)
        counts.append(len(spans))
    assert counts == [6, 9, 9, 12]
    assert windows["labels"][:].tolist()[-12:] == [2] * 4 + [1] * 4 + [2] * 4


def test_no_statistics_are_fitted_on_the_test_fold(study, monkeypatch):
    fitted_on, for_wearer = [], ChompFeatureExtractor.for_wearer

    def watched(self, recordings):
        recordings = list(recordings)
        if self.wearer_statistics is None:
            fitted_on.extend(recording.streams["mic"].data[0, 0] for recording in recordings)
        return for_wearer(self, recordings)

    monkeypatch.setattr(ChompFeatureExtractor, "for_wearer", watched)
    cross_validate(study, ChompRecipe(("mic",), single_epochs=1), first=1)
    assert set(fitted_on) == {
        np.float32(row["streams"][0]["samples"][0][0]) for row in study if row["subject"] != "P0"
    }


@dataclass(frozen=True)
class Fragile:
    log: Path

    def __call__(self, train, test):
        with self.log.open("a") as file:
            file.write(test[0]["subject"] + " ")
        if self.log.read_text() == "P0 P1 ":
            raise KeyboardInterrupt
        return test["label"][:], ["left", "right", "left"]


def test_finished_folds_survive_an_interruption(study, tmp_path):
    method = Fragile(tmp_path / "log")
    with pytest.raises(KeyboardInterrupt):
        cross_validate(study, method, folder=tmp_path)
    scores = cross_validate(study, method, folder=tmp_path)
    assert method.log.read_text() == "P0 P1 P1 P2 "
    assert scores["median"] == pytest.approx((2 / 3 + 1) / 3)
    assert scores["baseline"]["median"] == pytest.approx(0.5 / 3)
    cross_validate(study.select(range(6)), method, folder=tmp_path)
    assert method.log.read_text().endswith("P2 P0 P1 ")


def test_evaluate_writes_its_tables_with_the_same_scores_on_a_dask_cluster(folder, tmp_path, capsys):
    command = ["evaluate", "chewing-side", str(folder), *QUICK]
    assert main([*command, "--jobs", "1", "--out", str(tmp_path / "here")]) == 0
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        capsys.readouterr()
        assert main([*command, "--dask", cluster.scheduler_address, "--json"]) == 0
        assert cluster.scheduler.n_tasks >= 3
    assert (
        json.loads(capsys.readouterr().out)
        == json.loads((tmp_path / "here" / "scores.json").read_text())["scores"]
    )
    summary, folds, confusion = (
        pd.read_csv(tmp_path / "here" / f"{name}.csv") for name in ("summary", "folds", "confusion")
    )
    assert summary["method"].tolist() == ["paper", "baseline: forest", "baseline: commonest label"]
    assert summary["median macro-F1"].tolist() == pytest.approx(
        folds.groupby("method", sort=False)["macro-F1"].median().tolist()
    )
    assert (
        confusion.query("method == 'paper' and fold == 'all folds'").filter(like="as ").sum().sum() == 9 * 4
    )


@pytest.mark.parametrize("task", ["chewing-side", "speech-eating"])
def test_an_interrupted_training_resumes_to_the_same_weights(
    task, folder, audio_study, encoder, tmp_path, monkeypatch
):
    command = {
        "chewing-side": [str(folder), *QUICK, "--set", "single_epochs=4"],
        "speech-eating": [
            str(audio_study),
            "--recipe",
            "paper",
            *(f"--set={s}" for s in (f"encoder={encoder}", "epochs=2", "clips=2")),
        ],
    }[task]
    command = ["train", task, *command, "--no-scores", "--out"]
    assert main([*command, str(tmp_path / "whole")]) == 0
    epochs = []

    def on_epoch_end(self, args, state, control, **_):
        epochs.append(state.epoch)
        if len(epochs) in (2, 5):
            raise KeyboardInterrupt

    monkeypatch.setattr(trainer._Progress, "on_epoch_end", on_epoch_end)
    monkeypatch.setattr(torch, "load", None)
    assert [main([*command, str(tmp_path / "cut")]) for _ in range(3)] == [130, 130, 0]
    assert len(epochs) == 4 + 2
    whole, cut = (load_file(tmp_path / name / "model.safetensors") for name in ("whole", "cut"))
    torch.testing.assert_close(cut, whole, atol=0, rtol=0)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut", "whole"]


def test_training_runs_on_two_processes_under_torchrun(folder, tmp_path):
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    ]
    command = [
        "train",
        "chewing-side",
        str(folder),
        *QUICK,
        "--set",
        "batch_size=4",
        "--out",
        str(tmp_path / "out"),
    ]
    done = subprocess.run([*launch, "-m", "chew_hub", *command], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert done.stdout.count("saved to") == 1
    # 24 training windows in batches of 4 are 3 steps on two processes, and 6 on one.
    steps = [
        value
        for name, value in load_file(tmp_path / "out" / "model.safetensors").items()
        if "num_batches" in name
    ]
    assert set(map(int, steps)) == {3}
    assert "macro-F1" in (tmp_path / "out" / "README.md").read_text()


@pytest.mark.parametrize("task", ["chewing-side", "oco-chewing", "chinese-cuisine"])
def test_a_stock_trainer_teaches_new_labels(task, pipes, tmp_path):
    rate, channels, name = {
        "chewing-side": (8000, 1, "mic"),
        "oco-chewing": (50, 2, "oco"),
        "chinese-cuisine": (20, 6, "watch"),
    }[task]

    def signal(hz, seed):
        rng, time = np.random.default_rng(seed), np.arange(60 * rate) / rate
        wave, noise = np.sin(2 * np.pi * hz * time), rng.normal(size=(channels, len(time)))
        return (
            noise * (0.02 + wave.clip(0) ** 8)
            if name == "mic"
            else 0.1 * noise + 2 * wave + 5.6 * (np.arange(channels)[:, None] < 3)
        )

    paces, rows = {"slow": 1.0, "fast": 2.1, "other": 0.0}, ["file,subject,label,sampling_rate"]
    for label, hz in paces.items():
        np.save(tmp_path / f"{label}.npy", signal(hz, 0))
        rows.append(f"{label}.npy,P1,{label},{rate}")
    (tmp_path / "metadata.csv").write_text("\n".join(rows))
    study = chew_hub.load_dataset(
        {"mic": "earbuds", "oco": "ocosense", "watch": "watch"}[name], data_dir=tmp_path
    )["train"]
    model, extractor = pipes[task].model.with_labels(["slow", "fast"]), pipes[task].feature_extractor
    arguments = TrainingArguments(
        tmp_path / "out", max_steps=60, per_device_train_batch_size=16, learning_rate=3e-3, save_strategy="no"
    )
    trainer = Trainer(
        model,
        arguments,
        train_dataset=window_dataset(study, extractor, model.config),
        processing_class=extractor,
    )
    trainer.train()
    trainer.save_model()
    tuned = chew_hub.pipeline(task, model=tmp_path / "out")
    for label in ("slow", "fast"):
        summary = tuned(signal(paces[label], 1), sampling_rate=rate)["summary"]
        assert summary.get("label_s", summary.get("foods")).get(label, 0) > 45
        assert summary.get("chewing_s", summary.get("eating_s")) > 45


def test_a_resumed_run_goes_on_along_its_cosine_schedule(tmp_path, monkeypatch):
    def weights(folder):
        torch.manual_seed(0)
        model = OcoNetForChewing(OcoNetConfig(network="cnn1d", cnn1d_channels=2, cnn1d_hidden_size=2))
        rows = [{"oco": torch.randn(4, 200, 4), "labels": number % 2} for number in range(4)]
        with trainer.resumable(folder):
            settings = {"num_train_epochs": 4, "per_device_train_batch_size": 2, **trainer.ONE_CYCLE}
            trainer.run_trainer(model, rows, collator=default_data_collator, **settings)
        return model.state_dict()

    def interrupt(self, args, state, control, **_):
        if state.epoch == 2:
            raise KeyboardInterrupt

    whole = weights(tmp_path / "whole")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer._Progress, "on_epoch_end", interrupt)
        weights(tmp_path / "cut")
    torch.testing.assert_close(weights(tmp_path / "cut"), whole, atol=0, rtol=0)
