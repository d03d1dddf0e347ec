"""Stopped sensors, long gaps, other devices and live frames, on every task."""

import tracemalloc
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import chew_hub
from chew_hub.recording import Recording, Stream
from chew_hub.sensors.frozen import without_frozen
from chew_hub.signal.resampling import end_to_end
from tests.cases import CASES
from tests.turning_wrist import START, Wrist


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]()


def first(case, seconds):
    return case.x[:, : seconds * case.rate]


@pytest.mark.parametrize("fault", ["frozen", "zeros"])
def test_a_sensor_that_stops_is_missing_as_if_its_samples_were_lost(pipes, case, fault):
    x = first(case, 20 if case.is_sound else 60)
    after = np.repeat(x[:, -1:] * (fault == "frozen"), 15 * case.rate, 1)
    stopped, lost = (
        pipes[case.task](np.concatenate([x, tail], 1), sampling_rate=case.rate, **case.options)["summary"]
        for tail in (after, after * np.nan)
    )
    assert stopped["missing_s"] == pytest.approx(lost["missing_s"], abs=1) and lost["missing_s"] >= 14
    chunks = np.array_split(np.concatenate([x, after], 1), 30, 1)
    live = list(pipes[case.task].stream(chunks, sampling_rate=case.rate, **case.options))[-1]["summary"]
    assert live["missing_s"] == pytest.approx(lost["missing_s"], abs=5)


def test_a_sensor_that_never_moves_at_all_is_missing(pipes, case):
    x = np.repeat(case.x[:, :1], 12 * case.rate, 1)
    assert pipes[case.task](x, sampling_rate=case.rate, **case.options)["summary"]["missing_s"] == 12


@given(st.integers(0, 999))
def test_frozen_stretches_are_the_same_however_they_are_read(seed):
    rng = np.random.default_rng(seed)
    x, expected = rng.normal(size=(2, 4000)).astype(np.float32), np.zeros(4000, bool)
    for start in range(0, 4000, 1000):
        start, length = start + rng.choice([0, rng.integers(400)]), rng.choice([249, 250, 590])
        x[:, start : start + length], expected[start : start + length] = x[:, start, None], length >= 250
    stream, edges = without_frozen(Stream(x, 50)), np.unique([0, 4000, *rng.integers(0, 4000, 30)])
    found = np.concatenate([stream.read(a, b) for a, b in pairwise(edges)], 1)
    np.testing.assert_array_equal(found, np.where(expected, np.nan, x))


def test_a_long_gap_gives_the_result_of_its_samples_each_at_its_own_time(pipes, case):
    x, late_s = first(case, 12 if case.is_sound else 60), 2 * 86_400
    halves = [Stream(x, case.rate), Stream(x, case.rate, start_s=late_s)]
    result, alone = (
        pipes[case.task](Recording({"signal": stream}), **case.options)
        for stream in (end_to_end(halves), halves[0])
    )
    summary, own_s = result["summary"], alone["summary"]["duration_s"]
    assert summary["duration_s"] == late_s + own_s and len(result["windows"]) < 2000
    assert summary["missing_s"] == pytest.approx(late_s - own_s, abs=case.edge_s + 1)
    assert summary[case.measure] == pytest.approx(2 * alone["summary"][case.measure], rel=0.2)
    found = [part for part in result["events"] + result["segments"] if part["label"] != "missing"]
    assert {part["start"] > own_s for part in found} == {False, True}
    assert all(part["start"] % late_s < part["end"] % late_s <= own_s + 1 for part in found)


def test_a_clock_that_jumps_for_days_takes_the_memory_of_its_samples(pipes, tmp_path):
    x = first(CASES["oco-chewing"](), 80)
    t = np.arange(x.shape[1]) / 50
    pd.DataFrame(x.T, pd.Index(START + t + 13 * 86_400 * (t >= 40), name="time")).add_prefix("c").to_csv(
        tmp_path / "a.csv"
    )
    tracemalloc.start()
    summary = pipes["oco-chewing"](tmp_path / "a.csv")["summary"]
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert peak < 50e6 and summary["chew_count"] > 20
    assert summary["missing_s"] == pytest.approx(13 * 86_400, abs=5)


def test_a_stream_a_hair_under_its_limit_is_kept(pipes):
    bone = np.random.default_rng(0).normal(size=(3, 8000))
    assert "bone" in pipes["chewing-side"].preprocess({"bone": bone}, sampling_rate=799).streams


def test_opposite_channels_of_a_stereo_file_give_one_channels_chews(pipes, tmp_path):
    case = CASES["chewing-side"]()
    mono = first(case, 12)[0]
    soundfile.write(tmp_path / "a.wav", np.stack([mono, -mono], 1), case.rate, "FLOAT")
    found, clean = (
        pipes[case.task](x, sampling_rate=case.rate)["summary"] for x in (tmp_path / "a.wav", mono)
    )
    assert found["chew_count"] == clean["chew_count"] > 10


@pytest.mark.parametrize(
    ("task", "recording", "advice"),
    [
        ("oco-chewing", {"signal": Stream(np.ones((1, 80_000)), 16_000)}, "sound.*speech-eating"),
        ("oco-chewing", {"watch": Stream(Wrist().x, 25)}, "watch.*chinese-cuisine"),
        ("chinese-cuisine", {"oco": Stream(np.ones((8, 999)), 50)}, "jaw.*oco-chewing"),
        ("speech-eating", {"bone": Stream(np.ones((3, 9999)), 1600)}, "earbuds.*chewing-side"),
    ],
)
def test_another_devices_recording_is_refused_with_the_task_that_fits(pipes, task, recording, advice):
    with pytest.raises(ValueError, match=advice):
        pipes[task](Recording(recording))


def last_summary(pipe, chunks, rate):
    return list(pipe.stream(chunks, sampling_rate=rate))[-1]["summary"]


@pytest.mark.parametrize(
    ("rows", "shape"),
    [
        (8, (8,)),
        (8, (1, 8)),
        (8, (8, 1)),
        (3, (3,)),
        (3, (1, 3)),
        (3, (2, 3)),
        (8, (8, 8)),
        (1, (8,)),
        (1, (10,)),
        (1, (25,)),
    ],
)
def test_live_frames_of_any_shape_give_the_result_of_whole_chunks(pipes, rows, shape):
    pipe, x = pipes["oco-chewing"], first(CASES["oco-chewing"](), 40)[:rows]
    whole = last_summary(pipe, [x], 50)
    assert last_summary(pipe, iter(x.T.reshape(-1, *shape)), 50) == whole
    assert whole["duration_s"] == 40 and whole["chew_count"] > 10


def test_live_samples_may_be_plain_numbers(pipes):
    pipe, x = pipes["oco-chewing"], first(CASES["oco-chewing"](), 30)[0]
    assert last_summary(pipe, x.tolist(), 50) == last_summary(pipe, [x], 50)


def test_frames_that_could_be_either_are_refused_until_their_channels_are_named(pipes):
    frames = np.random.default_rng(0).normal(size=(1000, 5))
    with pytest.raises(ValueError, match=r"either way round.*channels="):
        last_summary(pipes["oco-chewing"], frames, 50)
    updates = pipes["oco-chewing"].stream(frames, sampling_rate=50, channels="a,b,c,d,e")
    assert list(updates)[-1]["summary"]["duration_s"] == 20


def test_a_data_set_refuses_a_gap_that_it_would_have_to_fill(tmp_path):
    t = np.arange(2000) / 50
    pd.DataFrame({"time": t + 13 * 86_400 * (t >= 20), "a": t, "b": t, "c": t}).to_csv(
        tmp_path / "a.csv", index=False
    )
    (tmp_path / "metadata.csv").write_text("file,subject\na.csv,P1\n")
    with pytest.raises(ValueError, match="split the file there"):
        chew_hub.load_dataset("ocosense", data_dir=tmp_path)


def test_traces_that_wait_on_disk_give_the_same_result(pipes, monkeypatch):
    case = CASES["oco-chewing"]()
    held = pipes[case.task](case.x, sampling_rate=case.rate, batch_size=8)
    monkeypatch.setattr("chew_hub.pipelines.window_scores._MOST_HELD_BYTES", 20_000)
    assert pipes[case.task](case.x, sampling_rate=case.rate, batch_size=8) == held and held["events"]
