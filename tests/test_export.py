import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import soundfile
import soxr

import chew_hub
from chew_hub import models
from chew_hub.cli import main
from chew_hub.export import export_onnx
from chew_hub.simulation import Wearer, script_meal, simulate_earbuds, simulate_watch_and_glasses
from tests.cases import CASES
from tests.conftest import TINY_ENCODER
from tests.plain_wearer import plain_chewing

ROOT = Path(__file__).parent.parent


def opened(path):
    session = onnxruntime.InferenceSession(path)
    return session, json.loads(session.get_modelmeta().custom_metadata_map["chew_hub"])


def assert_like_pytorch(pipe, path, arrays, atol=0.02):
    """Windows cut from whole recordings, against the same windows through the feature extractor."""
    session, facts = opened(path)
    rates = {name: own["sampling_rate"] for name, own in facts["inputs"].items()}
    expected = pipe.model(**pipe.feature_extractor(arrays, rates)).logits.exp().detach().numpy()
    edge = int(np.ceil(facts["context_s"] / facts["hop_s"]))
    windows = range(edge, len(expected) - edge, max(1, len(expected) // 20))
    found = []
    for window in windows:
        start_s = window * facts["hop_s"] - facts["context_s"]
        fed = {
            w.name: arrays[w.name][:, round(start_s * rates[w.name]) :][:, : w.shape[1]].astype(np.float32)
            for w in session.get_inputs()
        }
        found.append(np.exp(session.run(None, fed)[0]))
    np.testing.assert_allclose(found, expected[windows], atol=atol)
    return expected[windows]


def test_calibrated_earbuds_from_every_sensor_or_with_some_absent(calibrated, tmp_path):
    calibrated.save_pretrained(tmp_path / "me")
    path = tmp_path / "a.onnx"
    assert (
        main(
            [
                "export",
                "chewing-side",
                "--model",
                str(tmp_path / "me"),
                "--out",
                str(path),
            ]
        )
        == 0
    )
    assert path.stat().st_size < 8e6 and str(ROOT).encode() not in path.read_bytes()
    assert opened(path)[1]["sides_withheld"] is False
    rng = np.random.default_rng(0)
    meal = simulate_earbuds(rng, Wearer(0), script_meal(rng, Wearer(0), 40, 0.5))
    arrays = {
        name: calibrated.feature_extractor.at_model_rate(name, stream).data
        for name, stream in meal.streams.items()
    }
    assert_like_pytorch(calibrated, path, arrays)
    sound = plain_chewing(9, [("left", 15), (None, 10), ("right", 15)])[0]
    silent = {name: np.zeros_like(x) for name, x in arrays.items()}
    assert set(assert_like_pytorch(calibrated, path, silent | {"mic": sound}).argmax(1)) == {0, 1, 2}


def test_glasses_at_their_own_rate_and_the_example_without_torch(pipes, tmp_path):
    path, x = tmp_path / "glasses.onnx", CASES["oco-chewing"]().x[:1]
    assert (
        main(["export", "oco-chewing", "--sampling-rate", "50", "--channels", "jaw", "--out", str(path)]) == 0
    )
    assert path.stat().st_size < 8e6
    assert_like_pytorch(pipes["oco-chewing"], path, {"oco": x})
    example = str(ROOT / "examples" / "run_onnx.py")
    program = f"import runpy, sys; sys.modules.update(torch=None, chew_hub=None); runpy.run_path({example!r})"
    output = subprocess.run(
        [sys.executable, "-c", program, path], capture_output=True, text=True, check=True
    ).stdout
    assert [line.split()[2] for line in output.splitlines()] == ["other", "other", "chewing", "chewing"]
    assert main(["export", "oco-chewing", "--out", str(path)]) == 1


def test_a_watch_calibrated_for_new_dishes(pipes, tmp_path):
    rng = np.random.default_rng(0)
    mine = pipes["chinese-cuisine"].calibrate(
        {dish: simulate_watch_and_glasses(rng, Wearer(0), [(dish, 180)]) for dish in ("Dumplings", "Congee")}
    )
    export_onnx(mine, path := tmp_path / "watch.onnx")
    assert path.stat().st_size < 8e6 and opened(path)[1]["labels"] == ["Dumplings", "Congee", "other"]
    x = soxr.resample(CASES["chinese-cuisine"]().x.T, 50, 20).T
    assert_like_pytorch(mine, path, {"watch": x}, 1e-3)
    (track,) = opened(path)[0].run(["bites"], {"watch": x[:, 600:1000]})
    bites = np.array([bite["start"] + 0.5 for bite in mine(x, sampling_rate=20)["events"]])
    assert track.max() > 0.5 and np.abs(30 + track.argmax() / 5 - bites).min() < 0.5


@pytest.mark.parametrize("task", ["chewing-side", "oco-chewing", "chinese-cuisine"])
def test_the_papers_models(task, tmp_path):
    rng = np.random.default_rng(0)
    if task == "chewing-side":
        model, extractor = (
            models.ChompForChewingSide(models.ChompConfig(sensors=["imu"])),
            models.ChompFeatureExtractor(["imu"]),
        )
        arrays = {"imu": rng.normal(5.7, 0.5, (12, 4000))}
        with pytest.raises(ValueError, match="calibrate it first"):
            export_onnx(
                chew_hub.pipeline(task, model=model, feature_extractor=extractor), tmp_path / "a.onnx"
            )
        extractor = extractor.for_wearer([extractor.prepare(arrays, 100)])
    elif task == "oco-chewing":
        model, extractor, arrays = (
            models.OcoNetForChewing(models.OcoNetConfig()),
            models.OcoNetFeatureExtractor(),
            {"oco": CASES[task]().x},
        )
    else:
        config = models.CuisineSenseConfig(sensors=["watch"], gate_width=4, swin_width=8)
        model, extractor = (
            models.CuisineSenseForCuisine(config),
            models.CuisineSenseFeatureExtractor(sampling_rates={"watch": 50}),
        )
        arrays = {"watch": CASES[task]().x}
    pipe = chew_hub.pipeline(task, model=model.eval(), feature_extractor=extractor)
    export_onnx(pipe, tmp_path / "a.onnx")
    assert_like_pytorch(pipe, tmp_path / "a.onnx", arrays, 2e-3)


def test_sound_at_48_khz_gives_the_pipelines_events(pipes, tmp_path):
    pipe, sound = (
        pipes["speech-eating"],
        soxr.resample(CASES["speech-eating"]().x[0, :128_000], 16_000, 48_000),
    )
    command = ["export", "speech-eating", "--no-transcribe", "--sampling-rate", "48000", "--sound-s", "8"]
    assert main([*command, "--out", str(tmp_path / "a.onnx")]) == 0
    events, _speech = opened(tmp_path / "a.onnx")[0].run(None, {"audio": sound[None]})
    expected = pipe.model(**pipe.feature_extractor(sound, 48_000)).logits[0, :, 1:3].exp().detach()
    np.testing.assert_allclose(events, expected, atol=0.02)
    assert expected.max() > 0.5


def test_the_bundled_recogniser_and_the_papers_joint_model_give_text(pipes, data, tmp_path):
    sound = soundfile.read(
        data / "open" / "librispeech" / "audio" / "1088-134315-0018.flac", dtype="float32"
    )[0][None, :80_000]
    joint = models.JointCtcForSpeechEating(
        models.JointCtcConfig(encoder=TINY_ENCODER, vocabulary=["", "a"], head_width=8)
    )
    export_onnx(
        chew_hub.pipeline(
            "speech-eating", model=joint, feature_extractor=models.SpeechEatingFeatureExtractor()
        ),
        tmp_path / "j.onnx",
        sound_s=5,
    )
    assert [x.shape for x in opened(tmp_path / "j.onnx")[0].run(None, {"audio": sound})] == [
        (250, 2),
        (250,),
        (250, 2),
    ]
    export_onnx(pipes["speech-eating"], tmp_path / "a.onnx", sound_s=5)
    session, facts = opened(tmp_path / "a.onnx")
    tokens = session.run(["text"], {"audio": sound})[0].argmax(1)
    text = "".join(facts["vocabulary"][token] for token in tokens[np.diff(tokens, prepend=-1) != 0])
    assert text.startswith("TO REFUSE THE FAVO")
