import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
from scipy.signal import resample_poly

import chew_hub
from chew_hub.simulation import Wearer, script_meal, simulate_earbuds
from tests.conftest import chewing_share, labels
from tests.plain_wearer import RATE, plain_chewing

MIRROR = {"left": "right", "right": "left"}
RATES = {"mic": 8000, "bone": 1600, "imu": 100}


@pytest.fixture(scope="module")
def streams():
    rng, wearer = np.random.default_rng(0), Wearer(0)
    recording = simulate_earbuds(rng, wearer, script_meal(rng, wearer, 90, 0.5))
    return {name: stream.data for name, stream in recording.streams.items()}


def test_the_result_is_plain_json_and_consistent(calibrated, meal):
    result = calibrated(meal, sampling_rate=RATE)
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    assert [(w["start"], w["end"]) for w in result["windows"]] == [(t, t + 2) for t in range(59)]
    summary = result["summary"]
    assert (summary["duration_s"], summary["missing_s"], summary["side_switches"]) == (60, 0, 1)
    assert (summary["left_s"], summary["right_s"]) == pytest.approx((30, 20), abs=1.5)
    assert summary["asymmetry_index"] == pytest.approx(1 - 2 * summary["left_share"], abs=1e-3)
    assert summary["left_share_interval"][0] < summary["left_share"] < summary["left_share_interval"][1]
    assert sum(s["chew_count"] for s in result["segments"]) == summary["chew_count"] == len(result["events"])
    assert sum(s["end"] - s["start"] for s in result["segments"]) == summary["chewing_s"]


def test_sides_are_withheld_until_calibration_and_on_short_meals(pipe, calibrated, meal):
    for result, reason in (
        (pipe(meal, sampling_rate=RATE), "calibrate"),
        (calibrated(meal[:, : 25 * RATE], sampling_rate=RATE), "30 s"),
    ):
        assert reason in result["summary"]["sides_withheld"]
        measures = ("left_share", "left_share_interval", "asymmetry_index", "side_switches", "preference")
        assert [result["summary"][name] for name in measures] == [None] * 5
        assert "simulat" in result["model"]["trained_on"]


@pytest.mark.parametrize("rate_hz", [1.0, 1.4, 2.0])
def test_each_chew_is_found_once_at_its_time_with_its_side(calibrated, rate_hz):
    x, truth = plain_chewing(5, [("left", 70), (None, 8), ("right", 70)], rate_hz=rate_hz)
    events = calibrated(x, sampling_rate=RATE)["events"]
    times = np.array([(event["start"] + event["end"]) / 2 for event in events])
    assert len(times) == pytest.approx(len(truth), rel=0.02)
    assert np.mean(np.abs(times[:, None] - truth).min(0) < 0.08) > 0.97
    assert np.mean([event["side"] == ("left" if event["start"] < 74 else "right") for event in events]) > 0.97


@pytest.mark.parametrize("names", [["mic"], ["bone"], ["imu"], ["mic", "imu"], ["bone", "imu"], list(RATES)])
def test_any_subset_works_and_swapping_the_ears_swaps_the_sides_exactly(pipe, streams, names):
    result = pipe({name: streams[name] for name in names}, sampling_rate=RATES)
    swapped = pipe(
        {name: np.roll(streams[name], len(streams[name]) // 2, 0) for name in names}, sampling_rate=RATES
    )
    assert chewing_share(result) > 0.5
    assert set(labels(result)) & MIRROR.keys()
    assert [{**w, "label": MIRROR.get(w["label"], w["label"])} for w in swapped["windows"]] == result[
        "windows"
    ]


@pytest.mark.parametrize(
    ("rows", "channels"),
    [(0, None), ([0, 1], ["left inner", "left outer"]), ([0, 1, 0, 1], None)],
    ids=["mono", "one earbud", "copied"],
)
def test_one_ear_gives_chewing_without_a_side(calibrated, meal, rows, channels):
    result = calibrated(meal[rows], sampling_rate=RATE, channels=channels)
    assert set(labels(result)) == {"chewing", "other"}
    assert {event["side"] for event in result["events"]} == {None}


def test_two_named_channels_give_sides(calibrated, meal):
    result = calibrated(meal[[2, 0]], sampling_rate=RATE, channels=["right_inner", "left_inner"])
    assert result["summary"]["left_share"] == pytest.approx(0.6, abs=0.04)


def test_equal_ears_give_no_side(pipe):
    result = pipe(plain_chewing(0, [("left", 60)], advantage_db=0)[0], sampling_rate=RATE)
    assert np.mean(labels(result) == "chewing") > 0.9


@pytest.mark.parametrize("gain", [0.5, 2.0])
def test_an_earbuds_gain_does_not_move_the_share(calibrated, meal, gain):
    louder = meal * np.array([[gain], [gain], [1], [1]])
    shares = [calibrated(x, sampling_rate=RATE)["summary"]["left_share"] for x in (meal, louder)]
    assert shares[0] == pytest.approx(shares[1], abs=0.005)


@pytest.mark.parametrize(
    ("convert", "rate"),
    [
        (lambda x: x.T, RATE),
        (lambda x: torch.tensor(x, requires_grad=True), RATE),
        (lambda x: np.rint(x * 2**15).astype(np.int16), RATE),
        (lambda x: np.rint(x.astype(float) * 2**31).astype(np.int32), RATE),
        (lambda x: resample_poly(x, 2, 1, axis=1), 16_000),
        (lambda x: resample_poly(x, 441, 80, axis=1), 44_100),
        (lambda x: resample_poly(x, 6, 1, axis=1), 48_000),
    ],
)
def test_the_same_signal_in_another_form_gives_the_same_result(calibrated, meal, convert, rate):
    expected, found = calibrated(meal, sampling_rate=RATE), calibrated(convert(meal), sampling_rate=rate)
    assert labels(found).tolist() == labels(expected).tolist()
    assert found["summary"]["chew_count"] == expected["summary"]["chew_count"]


def test_files_give_the_arrays_result(calibrated, meal, tmp_path):
    soundfile.write(tmp_path / "m.WAV", meal.T, RATE, "FLOAT")
    np.save(tmp_path / "m.npy", meal)
    columns = {"Right Inner": meal[2], "Right Outer": meal[3], "LeftInner": meal[0], "left_outer": meal[1]}
    pd.DataFrame({"time": np.arange(meal.shape[1]) / RATE, **columns}).to_csv(tmp_path / "m.csv", index=False)
    expected = calibrated(meal, sampling_rate=RATE)
    assert (
        calibrated(str(tmp_path / "m.WAV")) == calibrated(tmp_path / "m.npy", sampling_rate=RATE) == expected
    )
    assert labels(calibrated(tmp_path / "m.csv")).tolist() == labels(expected).tolist()


@pytest.mark.parametrize("suffix", ["mp3", "ogg"])
def test_compressed_sound_longer_than_one_block(pipe, tmp_path, suffix):
    x, truth = plain_chewing(3, [("left", 70), (None, 20), ("left", 60)])
    with soundfile.SoundFile(tmp_path / f"m.{suffix}", "w", RATE, 1) as file:
        for second in x[0].reshape(-1, RATE):
            file.write(second)
    summary = pipe(tmp_path / f"m.{suffix}")["summary"]
    assert (summary["chew_count"], summary["missing_s"]) == (pytest.approx(len(truth), rel=0.03), 0)


def test_a_plain_stereo_file_is_heard_as_one_microphone(calibrated, meal, tmp_path):
    soundfile.write(tmp_path / "m.flac", meal[[0, 2]].T, RATE)
    result = calibrated(tmp_path / "m.flac")
    assert set(labels(result)) == {"chewing", "other"}
    assert "channels=" in result["summary"]["notes"][0]
    assert "left" in labels(calibrated(tmp_path / "m.flac", channels=["left", "right"]))


def test_batching_and_repeating_change_nothing(pipe, streams):
    short = {name: x[:, : 20 * RATES[name]] for name, x in streams.items()}
    untouched = {name: x.copy() for name, x in streams.items()}
    together = pipe([short, streams], sampling_rate=RATES)
    assert together == [pipe(short, sampling_rate=RATES), pipe(streams, sampling_rate=RATES)]
    cut_finely = pipe(streams, sampling_rate=RATES, batch_size=7)
    assert labels(cut_finely).tolist() == labels(together[1]).tolist()
    assert [e["start"] for e in cut_finely["events"]] == [e["start"] for e in together[1]["events"]]
    np.testing.assert_equal(streams, untouched)


@pytest.mark.parametrize("rate", [RATE, 48_000])
def test_a_gap_is_missing_and_left_out_of_every_measure(calibrated, meal, rate):
    x = resample_poly(meal, rate // RATE, 1, axis=1)
    x[:, 10 * rate : 20 * rate] = np.nan
    result = calibrated(x, sampling_rate=rate)
    assert np.flatnonzero(labels(result) == "missing").tolist() == list(range(9, 20))
    assert "other" not in labels(result)[:28]
    assert result["summary"]["missing_s"] + result["summary"]["left_s"] == pytest.approx(30, abs=1)
    assert not [event for event in result["events"] if 10 < event["start"] < 20]


@pytest.mark.parametrize("rows", [[0], [3], [2, 3]])
@pytest.mark.parametrize("value", [0, np.nan])
@pytest.mark.parametrize("rate", [RATE, 48_000])
def test_a_channel_that_dies_ends_the_sides_but_not_the_chewing(calibrated, meal, rows, value, rate):
    x = resample_poly(meal, rate // RATE, 1, axis=1)
    x[rows, round(15.4 * rate) :] = value
    found = labels(calibrated(x, sampling_rate=rate))
    assert set(found[:13]) == {"left"}
    assert set(found[15:28]) == set(found[41:]) == {"chewing"}


def test_a_dead_channel_is_named(pipe, meal):
    assert pipe(meal * [[1], [1], [1], [0]], sampling_rate=RATE)["summary"]["notes"] == [
        "mic: no signal in right_outer"
    ]


def test_an_earbud_left_on_the_table_gives_no_side(calibrated, meal):
    x = np.concatenate([meal[:2], np.random.default_rng(0).normal(0, 0.002, meal[2:].shape)])
    assert np.isin(labels(calibrated(x, sampling_rate=RATE)), ["left", "right"]).mean() < 0.05


def test_a_slow_stream_is_left_out_and_the_result_says_so(pipe, streams):
    result = pipe(
        {"imu": streams["imu"], "bone": streams["bone"][:, ::32]}, sampling_rate={"imu": 100, "bone": 50}
    )
    assert "bone was left out: 50 Hz" in result["summary"]["notes"][0]
    assert result["windows"] == pipe({"imu": streams["imu"]}, sampling_rate=100)["windows"]


def test_other_units_must_be_named(pipe, streams):
    in_g = streams["imu"] / np.tile(np.repeat([9.80665, np.pi / 180], 3), 2)[:, None]
    with pytest.raises(ValueError, match="units="):
        pipe({"imu": in_g}, sampling_rate=100)
    found = pipe({"imu": in_g}, sampling_rate=100, units={"acc": "g", "gyro": "deg/s"})
    assert labels(found).tolist() == labels(pipe({"imu": streams["imu"]}, sampling_rate=100)).tolist()


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        (np.zeros((4, 24_000)), {}, "sampling_rate="),
        (np.zeros((4, 24_000)), {"sampling_rate": -1}, "positive"),
        (np.zeros((3, 24_000)), {"sampling_rate": RATE}, "expected 4 channels .left_inner, left_outer"),
        (np.zeros((2, 24_000)), {"sampling_rate": RATE}, "channels="),
        (np.zeros((2, 24_000)), {"sampling_rate": RATE, "channels": ["left", "nose"]}, "no channel 'nose'"),
        (np.zeros((4, 15_000)), {"sampling_rate": RATE}, "minimum is 2 s"),
        (np.zeros((4, 0)), {"sampling_rate": RATE}, "minimum is 2 s"),
        (np.zeros((0, 4)), {"sampling_rate": RATE}, "minimum is 2 s"),
        (np.zeros((2, 4, 24_000)), {"sampling_rate": RATE}, "shape"),
        ({"mike": np.zeros(24_000)}, {"sampling_rate": RATE}, "among mic, bone"),
        ({"bone": np.zeros((6, 500))}, {"sampling_rate": 50}, "far below"),
        (
            {"mic": np.zeros(24_000), "imu": np.zeros((12, 300))},
            {"sampling_rate": RATE},
            "rate for each stream",
        ),
        (
            np.broadcast_to(np.float32(0), (4, RATE * 86_400 * 15)),
            {"sampling_rate": RATE},
            "limit of 14 days",
        ),
    ],
)
def test_bad_input_gets_a_clear_error(pipe, inputs, options, message):
    with pytest.raises(ValueError, match=message):
        pipe(inputs, **options)


@pytest.mark.parametrize("level", [1e-4, 0.1])
def test_silence_and_hiss_are_neither_chewing_nor_missing(pipe, level):
    result = pipe(np.random.default_rng(0).normal(0, level, (4, 30 * RATE)), sampling_rate=RATE)
    assert set(labels(result)) == {"other"}
    assert result["summary"]["chewing_rate_hz"] is None


@pytest.mark.parametrize(
    "pattern", ["open/common-voice-ja/*.wav", "open/noise/brahms.ogg", "check-only/openearable-app/*"]
)
def test_real_recordings_without_chewing(pipe, data, pattern):
    found = np.concatenate([labels(result) for result in pipe(sorted(data.glob(pattern)))])
    assert np.mean(found == "other") > 0.98


def test_a_saved_pipeline_loads_in_a_new_process_without_the_training_stack(calibrated, meal, tmp_path):
    calibrated.save_pretrained(tmp_path / "me")
    assert {file.suffix for file in (tmp_path / "me").iterdir()} == {".json", ".md", ".safetensors"}
    np.save(tmp_path / "meal.npy", meal)
    program = """
import json, sys, transformers
from transformers import AutoModel, PreTrainedModel, pipeline
stock = set(sys.modules)  # Some versions of transformers load torchaudio themselves.
import chew_hub
pipe = transformers.pipeline("chewing-side", model="me")
logits = pipe.model(**pipe.feature_extractor("meal.npy", sampling_rate=8000)).logits.tolist()
print(json.dumps([logits, pipe("meal.npy", sampling_rate=8000)]))
assert not {"torchaudio", "speechbrain", "datasets"} & (sys.modules.keys() - stock)
"""
    output = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, stdout=subprocess.PIPE)
    logits = calibrated.model(**calibrated.feature_extractor(meal, sampling_rate=RATE)).logits.tolist()
    assert json.loads(output.stdout) == [logits, calibrated(meal, sampling_rate=RATE)]
    assert chew_hub.pipeline is __import__("transformers").pipeline
