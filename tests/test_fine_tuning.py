"""`chew-hub train --model`, and what training refuses before it starts."""

import re
import shutil

import numpy as np
import pytest
import torch
from filelock import FileLock
from transformers import AutoConfig, AutoModelForCTC, Wav2Vec2CTCTokenizer

import chew_hub
from chew_hub.cli import main
from chew_hub.simulation import Wearer, simulate_watch_and_glasses
from chew_hub.task import TASKS
from chew_hub.tasks.speech_eating import head_recipe
from tests.conftest import TINY_ENCODER, labels
from tests.plain_wearer import RATE, plain_chewing

DISHES = {"fork": "Dumplings", "spoon": "Congee"}


def watch(seed, dish, seconds):
    rng = np.random.default_rng(seed)
    return simulate_watch_and_glasses(rng, Wearer(0), [(dish, seconds)]).streams["watch"].data


def write(folder, takes, rate):
    folder.mkdir()
    rows = ["file,subject,label,sampling_rate"]
    for number, (label, x) in enumerate(takes):
        np.save(folder / f"{number}.npy", x)
        rows.append(f"{number}.npy,P{number % 2},{label},{rate}")
    (folder / "metadata.csv").write_text("\n".join(rows))
    return folder


def tiny_recogniser(folder):
    AutoModelForCTC.from_config(AutoConfig.for_model(**TINY_ENCODER, vocab_size=6)).save_pretrained(folder)
    (folder / "vocab.json").write_text('{"<pad>": 0, "<s>": 1, "</s>": 2, "<unk>": 3, "|": 4, "A": 5}')
    Wav2Vec2CTCTokenizer(str(folder / "vocab.json")).save_pretrained(folder)
    return folder


def train(task, study, out, *settings, start=("--model", "bundled")):
    options = [f"--set={setting}" for setting in settings]
    return main(["train", task, str(study), *start, "--out", str(out), "--no-scores", *options])


@pytest.fixture(scope="module")
def dishes(tmp_path_factory):
    takes = [(name, watch(seed, dish, 90)) for name, dish in DISHES.items() for seed in (0, 1)]
    return write(tmp_path_factory.mktemp("dishes") / "study", takes, 50)


def test_new_dishes_are_learnt_without_other_and_the_gate_stays(dishes, pipes, tmp_path):
    assert train("chinese-cuisine", dishes, tmp_path / "out", "learning_rate=0.03") == 0
    tuned = chew_hub.pipeline("chinese-cuisine", model=tmp_path / "out")
    for name, dish in DISHES.items():
        assert np.mean(labels(tuned(watch(7, dish, 90), sampling_rate=50)) == name) > 0.7
    batch = tuned.feature_extractor(watch(8, "other", 60), sampling_rate=50)
    before, after = (pipe.model(**batch).logits[:, -1] for pipe in (pipes["chinese-cuisine"], tuned))
    torch.testing.assert_close(after, before)
    assert "--model bundled" in (tmp_path / "out" / "README.md").read_text()


def test_the_window_is_a_setting_where_the_model_can_take_it(dishes, tmp_path, capsys):
    assert train("chinese-cuisine", dishes, tmp_path / "out", "window_s=5", "epochs=1") == 0
    result = chew_hub.pipeline("chinese-cuisine", model=tmp_path / "out")(
        watch(7, "Congee", 30), sampling_rate=50
    )
    assert result["windows"][0]["end"] == 5
    study = write(tmp_path / "jaw", [("chewing", np.random.default_rng(0).normal(size=(8, 1000)))], 50)
    assert train("oco-chewing", study, tmp_path / "other", "window_s=6") == 1
    assert "cannot take windows of 6 s" in capsys.readouterr().err


def test_a_wearers_reversed_sides_are_learnt_from_a_checkpoints_folder(tmp_path):
    def take(seed, side):
        return plain_chewing(seed, [(side, 10)])[0]

    swapped = {"left": "right", "right": "left", "other": None}
    takes = [(label, take(seed, side)) for label, side in swapped.items() for seed in (1, 2)]
    study, start = write(tmp_path / "study", takes, RATE), ("--model", str(TASKS["chewing-side"].checkpoint))
    assert (
        train("chewing-side", study, tmp_path / "out", "learning_rate=0.05", "batch_size=16", start=start)
        == 0
    )
    tuned = chew_hub.pipeline("chewing-side", model=tmp_path / "out")
    assert np.mean(labels(tuned(take(5, "left"), sampling_rate=RATE)) == "right") > 0.8
    assert not any(
        str(TASKS["chewing-side"].checkpoint).encode() in p.read_bytes() for p in tmp_path.glob("out/*")
    )


@pytest.mark.parametrize("start", [("--model", "bundled"), (), ("--recipe=paper", "--set=sensors=watch")])
def test_a_class_with_too_few_windows_is_refused_by_name(start, tmp_path, capsys):
    study = write(tmp_path / "study", [("other", watch(seed, "other", 60)) for seed in (0, 1)], 50)
    (study / "0.labels.csv").write_text("start,end,label\n10,16,fork\n30,32,spoon\n")
    assert train("chinese-cuisine", study, tmp_path / "out", start=start) == 1
    assert re.search("'fork' has [01], 'spoon' has 0", capsys.readouterr().err)
    assert [path.name for path in tmp_path.iterdir()] == ["study"]


def test_mistakes_are_refused_before_training(dishes, tmp_path, capsys):
    def refusal(*options):
        assert train("chinese-cuisine", dishes, tmp_path / "out", start=options) == 1
        return capsys.readouterr().err

    assert "no licence 'cc-by'" in refusal("--licence", "cc-by")
    assert "cannot do the task" in refusal("--model", str(TASKS["oco-chewing"].checkpoint))
    (tmp_path / ".out.training").mkdir()
    with FileLock(tmp_path / ".out.training" / ".lock"):
        assert "another run is training into" in refusal()


def test_speech_goes_on_with_its_own_recogniser_whose_path_is_never_published(audio_study, tmp_path):
    recogniser = tiny_recogniser(tmp_path / "secret")
    start = chew_hub.pipeline("speech-eating")
    start.model.use_recogniser(str(recogniser))
    start.save_pretrained(tmp_path / "start")
    shutil.rmtree(recogniser)
    settings, model = ("epochs=2", "clips=4", "window_s=2"), ("--model", str(tmp_path / "start"))
    assert train("speech-eating", audio_study, tmp_path / "out", *settings, start=model) == 0
    tuned = chew_hub.pipeline("speech-eating", model=tmp_path / "out").model
    torch.testing.assert_close(tuned.recogniser.state_dict(), start.model.recogniser.state_dict())
    assert not tuned.events.weight.equal(start.model.events.weight)
    assert not any(str(tmp_path).encode() in path.read_bytes() for path in tmp_path.glob("*/*"))


def test_a_recogniser_that_cannot_be_loaded_fails_before_training(audio_study, tmp_path, monkeypatch, capsys):
    (tiny_recogniser(tmp_path / "broken") / "model.safetensors").unlink()
    monkeypatch.setattr(head_recipe, "fit_head", None)
    assert (
        train("speech-eating", audio_study, tmp_path / "out", f"recogniser={tmp_path / 'broken'}", start=())
        == 1
    )
    assert "model.safetensors" in capsys.readouterr().err
