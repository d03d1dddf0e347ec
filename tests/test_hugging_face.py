"""What a user of transformers expects: its inputs, scores and dtypes, and checkpoints that are safe."""

import io
import json
import pickle
import re
import shutil

import datasets
import evaluate
import numpy as np
import pytest
import soundfile
import torch
from huggingface_hub import DatasetCard, ModelCard
from safetensors.torch import load_file, save_file
from transformers.pipelines.pt_utils import KeyDataset

import chew_hub
from chew_hub.cli import main
from chew_hub.metrics import cer, event_f1, meal_detection, window_f1
from chew_hub.task import TASKS
from tests.cases import CASES
from tests.conftest import TINY_ENCODER
from tests.test_stream import chunks_of, joined


def run(pipes, task, x=None, **options):
    case = CASES[task]()
    return pipes[task](case.x if x is None else x, sampling_rate=case.rate, **case.options, **options)


@pytest.mark.parametrize("task", ["chewing-side", "speech-eating"])
def test_the_stock_audio_pipelines_inputs_give_the_files_result(pipes, task, tmp_path):
    case, content = CASES[task](), io.BytesIO()
    soundfile.write(content, case.x[:, : 8 * case.rate].T, case.rate, "FLOAT", format="WAV")
    (path := tmp_path / "a.wav").write_bytes(content.getvalue())
    stored = [{"bytes": content.getvalue(), "path": None}, {"bytes": None, "path": str(path)}]
    rows = datasets.Dataset.from_dict({"audio": stored, "text": ["a", "b"]}).cast_column(
        "audio", datasets.Audio()
    )
    row = {"array": case.x[:, : 8 * case.rate], "sampling_rate": case.rate, "path": "a.wav"}
    expected = pipes[task](path, **case.options)
    assert expected["summary"]["chew_count"]
    for one in (content.getvalue(), {"audio": row, "text": "a"}, {"audio": str(path)}):
        assert pipes[task](one, **case.options) == expected
    for many in (rows, rows["audio"], KeyDataset(rows, "audio"), KeyDataset([{"audio": row}] * 2, "audio")):
        assert list(pipes[task](many, num_workers=2, **case.options)) == [expected] * 2
    with pytest.raises(ValueError, match="the bytes given"):
        pipes[task](b"not sound at all")


@pytest.mark.parametrize("task", TASKS)
def test_top_k_adds_probabilities_and_changes_nothing_else(pipes, task):
    plain, every, best = run(pipes, task), run(pipes, task, top_k=None), run(pipes, task, top_k=1)
    name, config = "windows" if plain["windows"] else "events", pipes[task].model.config
    assert plain[name] and every["summary"] == plain["summary"]
    for part, full, short in zip(plain[name], every[name], best[name], strict=True):
        scores = full.pop("scores")
        assert full == part and scores.keys() == {*config.labels, "other"}
        assert sum(scores.values()) == pytest.approx(1, abs=1e-3)
        assert list(scores.values()) == sorted(scores.values(), reverse=True)
        assert list(short["scores"].items()) == list(scores.items())[:1]
        if name == "windows" and part["label"] in scores:
            assert scores[part["label"]] == pytest.approx(part["score"], abs=2e-4)
    case = CASES[task]()
    live = pipes[task].stream(
        chunks_of(case.x, 9 * case.rate), sampling_rate=case.rate, top_k=2, **case.options
    )
    assert {len(part["scores"]) for part in joined(live)[name]} == {2}
    with pytest.raises(ValueError, match="top_k"):
        run(pipes, task, top_k=0)


@pytest.mark.parametrize("task", TASKS)
def test_a_threshold_holds_for_its_call_alone(pipes, task):
    plain, config = run(pipes, task, top_k=None), pipes[task].model.config
    if plain["windows"]:
        active = np.array([1 - window["scores"]["other"] for window in plain["windows"]])
        middle, default = (active.min() + active.max()) / 2 - 2e-4, config.gate_threshold
        found = [window["label"] != "other" for window in run(pipes, task, threshold=middle)["windows"]]
        assert found == (active > middle).tolist()
    else:
        middle, default = np.median([event["score"] for event in plain["events"]]), config.event_threshold
        assert min(event["score"] for event in run(pipes, task, threshold=middle)["events"]) >= middle - 1e-4
    assert not run(pipes, task, threshold=1)["events"]
    assert run(pipes, task, threshold=default) == run(pipes, task)
    with pytest.raises(ValueError, match="threshold"):
        run(pipes, task, threshold=90)


@pytest.mark.parametrize("task", TASKS)
def test_embeddings_line_up_with_the_result_and_carry_what_it_rests_on(pipes, task):
    case = CASES[task]()
    x = np.insert(case.x, [case.x.shape[1] // 2] * 20 * case.rate, np.nan, axis=1)
    rows, result = pipes[task].embed(x, sampling_rate=case.rate), run(pipes, task, x)
    is_absent = np.isnan(rows).all(1)
    assert rows.dtype == np.float32 and rows.shape[1] > 16 and np.isfinite(rows[~is_absent]).all()
    if result["windows"]:
        assert is_absent.tolist() == [window["label"] == "missing" for window in result["windows"]]
        assert len(np.unique(rows[~is_absent], axis=0)) == (~is_absent).sum()
    else:
        assert (len(rows), is_absent.sum()) == (60 * 50, 20 * 50)
        chews = [int(25 * (e["start"] + e["end"])) for e in result["events"] if e["label"] == "chew"]
        heard = pipes[task].model.events(torch.from_numpy(rows[chews])).softmax(1)[:, 1]
        assert heard.min() > 0.15


def test_the_command_line_takes_them_too(tmp_path, capsys):
    path, out = CASES["oco-chewing"]().write(tmp_path / "a"), tmp_path / "out"
    command = ["analyze", "oco-chewing", str(path), "--model", "bundled", "--device"]
    assert main([*command, "cpu", "--top-k", "2", "--threshold", "1", "--json", "--out", str(out)]) == 0
    assert json.loads(capsys.readouterr().out)["summary"]["chew_count"] == 0
    assert "score_chewing" in next(out.glob("*/windows.csv")).read_text()
    assert main([*command, "cuda:99"]) == 1
    assert "no device cuda:99" in capsys.readouterr().err


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64])
@pytest.mark.parametrize("task", TASKS)
def test_another_dtype_gives_nearly_the_same_result(pipes, task, dtype):
    other, x = {task: chew_hub.pipeline(task, dtype=dtype)}, CASES[task]().x
    x, measure = x[:, : x.shape[1] // 3], CASES[task]().measure
    assert other[task].model.dtype == dtype
    expected = run(pipes, task, x)["summary"][measure]
    assert run(other, task, x)["summary"][measure] == pytest.approx(expected, rel=0.1, abs=1)


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        (
            "model.safetensors",
            lambda weights: weights["gate.weight"].fill_(torch.nan),
            "gate.weight holds NaN",
        ),
        ("model.safetensors", lambda weights: weights.pop("gate.bias"), "lacks 1 weights, such as gate.bias"),
        ("preprocessor_config.json", lambda saved: saved.update(hop_s=0), "hop_s must be a number above 0"),
        (
            "preprocessor_config.json",
            lambda saved: saved.update(sampling_rates={"oco": -5}),
            "sampling_rates",
        ),
        (
            "config.json",
            lambda saved: saved.update(kind_threshold=7),
            "kind_threshold must be a number from 0 to 1",
        ),
        ("config.json", lambda saved: saved.update(gate_offset=float("nan")), "gate_offset"),
        ("config.json", lambda saved: saved.update(meal_pause_s="long"), "meal_pause_s"),
    ],
)
def test_a_damaged_checkpoint_is_refused_on_loading(file, damage, cause, tmp_path):
    path = shutil.copytree(TASKS["oco-chewing"].checkpoint, tmp_path / "model") / file
    if path.suffix == ".json":
        damage(saved := json.loads(path.read_text()))
        path.write_text(json.dumps(saved))
    else:
        damage(weights := {name: values.clone() for name, values in load_file(path).items()})
        save_file(weights, path, {"format": "pt"})
    with pytest.raises(ValueError, match=re.escape(cause)):
        chew_hub.pipeline("oco-chewing", model=path.parent)


@pytest.mark.parametrize("task", TASKS)
def test_a_pipeline_that_has_run_can_be_sent_to_another_process(pipes, task):
    if task == "speech-eating":  # As once it has transcribed, with a recogniser that is quick to copy.
        own = pipes[task]
        model = type(own.model)(
            type(own.model.config)(**own.model.config.to_dict() | {"encoder": TINY_ENCODER})
        )
        model.copy_detector(own.model)
        pipes = {task: chew_hub.pipeline(task, model=model, feature_extractor=own.feature_extractor)}
    assert run({task: pickle.loads(pickle.dumps(pipes[task]))}, task) == run(pipes, task)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "preprocessor_config.json"])
def test_saving_never_replaces_what_is_not_ours(pipes, name, tmp_path):
    (tmp_path / name).write_text('{"mine": 1}')
    for saved in (pipes["oco-chewing"], pipes["oco-chewing"].model):
        with pytest.raises(FileExistsError, match=name):
            saved.save_pretrained(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"mine": 1}']


def test_a_failed_save_leaves_nothing_or_the_old_checkpoint(pipes, tmp_path, monkeypatch):
    pipes["chinese-cuisine"].save_pretrained(tmp_path / "old")
    before = {path.name: path.read_bytes() for path in (tmp_path / "old").iterdir()}
    monkeypatch.setattr(type(pipes["oco-chewing"].feature_extractor), "save_pretrained", None)
    for name in ("old", "new"):
        with pytest.raises(TypeError):
            pipes["oco-chewing"].save_pretrained(tmp_path / name)
    assert {path.name: path.read_bytes() for path in tmp_path.glob("*/*")} == before
    assert [path.name for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("licence", "shown"), [("CC BY 4.0", "cc-by-4.0"), ("our own terms", "other")])
def test_a_card_has_a_hub_licence_and_lines_that_load_it(licence, shown, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pipe = chew_hub.pipeline("oco-chewing")
    pipe.model.config.licence = licence
    pipe.save_pretrained("FOLDER")
    card, names = ModelCard.load("FOLDER/README.md"), {}
    exec(re.search(r"```python(.*?)```", card.text, re.S)[1], names)
    assert (card.data.license, names["pipe"].model.config.licence) == (shown, licence)


def test_a_data_set_keeps_its_licence_through_saving_and_loading(tmp_path):
    study = chew_hub.load_dataset("simulated-audio", subjects=2, recordings=1, duration_s=1)
    with pytest.raises(ValueError, match="no licence 'ccby'"):
        study.save_pretrained(tmp_path / "a", licence="ccby")
    study.save_pretrained(tmp_path / "a", licence="CC0-1.0")
    chew_hub.load_dataset(tmp_path / "a")["train"].take(1).save_pretrained(tmp_path / "b")
    card = DatasetCard.load(tmp_path / "b" / "README.md")
    assert card.data.license == "cc0-1.0" and "import chew_hub" in card.text


CHEW = {"start": 1.0, "end": 1.2, "label": "chew"}


@pytest.mark.parametrize(
    ("module", "predictions", "references", "key", "value"),
    [
        (cer, ["abd"], ["abc"], "cer", 1 / 3),
        (window_f1, ["a", "a"], ["a", "b"], "macro_f1", 1 / 3),
        (meal_detection, [[True, False]], [[True, False]], "found", 1),
        (event_f1, [[CHEW], []], [[CHEW], [CHEW]], "macro_f1", 2 / 3),
    ],
)
def test_evaluate_loads_each_metric_by_its_path(module, predictions, references, key, value, tmp_path):
    metric = evaluate.load(module.__file__, cache_dir=str(tmp_path))
    assert metric.compute(predictions=predictions, references=references)[key] == pytest.approx(value)
