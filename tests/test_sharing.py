import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import datasets
import pytest
import torch
from huggingface_hub import ModelCard

import chew_hub
from chew_hub.cli import main
from chew_hub.models.configuration import CHECKPOINT_FORMAT_VERSION
from chew_hub.sensors.rows import ROW_FORMAT_VERSION
from chew_hub.task import TASKS
from tests.hub_server import Hub
from tests.test_training import write_study

ROOT = Path(__file__).parent.parent
SAVED = ROOT / "tests" / "saved"


def test_the_hub_round_trip_with_the_real_client(tmp_path):
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        own = {
            "HF_ENDPOINT": hub.url,
            "HF_HOME": str(tmp_path),
            "HF_TOKEN": "hf_test",
            "HF_HUB_DISABLE_XET": "1",
        }
        own |= {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0", "NO_PROXY": "127.0.0.1"}
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | own
        done = subprocess.run(
            [sys.executable, "-m", "tests.hub_user"],
            cwd=ROOT,
            env=environment,
            capture_output=True,
            text=True,
        )
        hub.shutdown()
    assert done.returncode == 0, done.stderr[-3000:]
    private = {name for (_, name), is_private in hub.private.items() if is_private}
    assert private == {"ana/mine", "ana/study", "ana/filtered", "ana/again"}
    assert b"2 simulated recordings of 2 people" in hub.files["dataset", "ana/study"]["README.md"]
    assert b"Calibrated on one wearer" in hub.files["model", "ana/mine"]["README.md"]
    for task in TASKS:
        assert (
            hub.files["model", f"lab/{task}"]["README.md"]
            == (ROOT / "model_cards" / f"{task}.md").read_bytes()
        )


def test_training_writes_a_card_whose_scores_stay_with_their_weights(tmp_path):
    (study := tmp_path / "secret-folder" / "study").mkdir(parents=True)
    command = ["train", "chewing-side", str(write_study(study, seconds=4)), "--out", str(tmp_path / "out")]
    assert (
        main(
            [
                *command,
                "--set",
                "sensors=mic",
                "--set",
                "single_epochs=1",
                "--licence",
                "cc0-1.0",
                "--credit",
                "Our <lab>",
            ]
        )
        == 0
    )
    card = ModelCard.load(tmp_path / "out" / "README.md")
    assert (card.data.license, card.data.tags[1]) == ("cc0-1.0", "chewing-side")
    for expected in (
        "real earbud recordings of 3",
        "8000 Hz",
        "| macro-F1 |",
        "chew-hub train chewing-side study",
        "Our \\<lab\\>",
        "not a medical device",
        "reconstruction",
    ):
        assert expected in card.text
    assert not any(b"secret-folder" in file.read_bytes() for file in (tmp_path / "out").iterdir())

    pipe = chew_hub.pipeline("chewing-side", model=tmp_path / "out")
    pipe.save_pretrained(tmp_path / "same")
    assert ModelCard.load(tmp_path / "same" / "README.md").text == card.text
    with torch.no_grad():
        next(pipe.model.parameters()).add_(1)
    pipe.save_pretrained(tmp_path / "same")
    assert "macro-F1" not in (tmp_path / "same" / "README.md").read_text()
    (tmp_path / "same" / "README.md").write_text("my own words")
    pipe.save_pretrained(tmp_path / "same")
    assert (tmp_path / "same" / "README.md").read_text() == "my own words"


def test_pickled_weights_are_not_loaded(pipes, tmp_path):
    pipes["oco-chewing"].save_pretrained(tmp_path)
    (tmp_path / "model.safetensors").unlink()
    torch.save(pipes["oco-chewing"].model.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises((OSError, ValueError), match="safetensors"):
        chew_hub.pipeline("oco-chewing", model=tmp_path)


def test_a_saved_data_set_opens_in_plain_datasets_and_is_never_written_over(tmp_path):
    study = chew_hub.load_dataset("simulated-audio", subjects=2, recordings=2, duration_s=2)[
        "train"
    ].train_test_split(1, seed=0)
    study.save_pretrained(tmp_path / "out")
    opened = datasets.load_dataset(str(tmp_path / "out"))
    assert {split: rows[:] for split, rows in opened.items()} == {
        split: rows[:] for split, rows in study.items()
    }
    with pytest.raises(FileExistsError):
        study.save_pretrained(tmp_path / "out")


@pytest.mark.parametrize("version", range(1, max(CHECKPOINT_FORMAT_VERSION, ROW_FORMAT_VERSION) + 1))
def test_what_each_format_version_saved_still_gives_its_logits(version):
    folder = SAVED / f"format-{version}"
    rows = chew_hub.load_dataset(folder / "data-set")["train"]
    expected = json.loads((folder / "logits.json").read_text())
    assert sorted(rows["id"]) == sorted(expected) == sorted(TASKS)
    for row in rows:
        pipe = chew_hub.pipeline(row["id"], model=folder / row["id"])
        logits = pipe.model(**pipe.feature_extractor(row)).logits
        torch.testing.assert_close(logits, torch.tensor(expected[row["id"]]), atol=2e-3, rtol=0)
        assert pipe(row)["summary"]["missing_s"] == 0
