"""Kinds of input that break tools like this one, each across all four tasks."""

import json
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
import torch

import chew_hub
from chew_hub.task import TASKS
from chew_hub.tasks.chinese_cuisine.wrist_recipe import WristRecipe
from chew_hub.tasks.oco_chewing.paper_recipe import OcoRecipe
from chew_hub.tasks.speech_eating.head_recipe import HeadRecipe
from chew_hub.training.folds import cross_validate
from tests.cases import CASES, Case


@pytest.fixture(params=TASKS)
def case(request) -> Case:
    return CASES[request.param]()


@pytest.fixture
def pipe(case):
    return chew_hub.pipeline(case.task, **case.options)


def assert_alike(one, other, case, tolerance=0.05):
    assert one["summary"]["duration_s"] == pytest.approx(other["summary"]["duration_s"], abs=0.1)
    assert one["summary"]["missing_s"] == other["summary"]["missing_s"]
    assert one["summary"][case.measure] == pytest.approx(other["summary"][case.measure], rel=tolerance)
    assert one["summary"][case.measure] > 0


@dataclass
class Table:
    """A case's first seconds as a table with a time column. Sound is kept short, at 8 kHz."""

    case: Case
    folder: object

    def __post_init__(self):
        self.x, self.rate = self.case.x, self.case.rate
        if self.case.is_sound:
            self.x, self.rate = soxr.resample(self.x[:1, : 6 * self.rate].T, self.rate, 8000).T, 8000
        self.seconds = np.arange(self.x.shape[1]) / self.rate

    def write(self, stamps, title=""):
        frame = pd.DataFrame(
            self.x.T, pd.Index(stamps, name="time"), [f"c{row}" for row in range(len(self.x))]
        )
        (self.folder / "t.csv").write_text(title + frame.to_csv(float_format=None))
        return self.folder / "t.csv"


@pytest.fixture
def table(case, tmp_path):
    return Table(case, tmp_path)


def test_an_array_without_a_rate_is_asked_for_one(pipe, case):
    with pytest.raises(ValueError, match="sampling_rate="):
        pipe(case.x)


def test_rate_type_and_orientation_do_not_matter(pipe, case):
    clean = pipe(case.x, sampling_rate=case.rate)
    assert pipe(torch.tensor(case.x.T), sampling_rate=case.rate) == clean
    fast = soxr.resample(case.x.T - case.x[:, 0], case.rate, 3 * case.rate) + case.x[:, 0]
    assert_alike(pipe(fast, sampling_rate=3 * case.rate), clean, case)
    for dtype in (np.int16, np.int32):
        if case.task == "chinese-cuisine":  # Whole numbers are no use for m/s², but are for mg and deg/s.
            whole = np.rint(case.x * np.repeat([1000 / 9.80665, 180 / np.pi], 3)[:, None]).astype(dtype)
            assert_alike(pipe(whole, sampling_rate=case.rate, units="mg,deg/s"), clean, case)
        else:
            whole = np.rint(case.x / np.abs(case.x).max() * 0.9 * np.iinfo(dtype).max).astype(dtype)
            assert_alike(pipe(whole, sampling_rate=case.rate), clean, case)


def test_a_channel_count_that_fits_no_layout_names_what_is_expected(pipe, case):
    count, expected = {"chewing-side": (5, "left_inner"), "chinese-cuisine": (5, "acc_x")}.get(
        case.task, (65, "limit of 64")
    )
    with pytest.raises(ValueError, match=expected):
        pipe(np.repeat(case.x[:1], count, 0), sampling_rate=case.rate)


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns", "iso"])
def test_stamps_give_the_true_rate_whatever_the_header_or_the_caller_says(pipe, case, table, unit):
    seconds = table.seconds if case.is_sound else np.floor(table.seconds * 1000 + 1e-6) / 1000
    ticks = {"s": 1, "ms": 1e3, "us": 1e6}.get(unit, 1e9)
    stamps = 1_780_000_000 * int(ticks) + (
        np.rint(seconds * ticks).astype(int) if ticks > 1e3 else seconds * ticks
    )
    stamps = pd.to_datetime(stamps).strftime("%Y-%m-%dT%H:%M:%S.%fZ") if unit == "iso" else stamps
    result = pipe(table.write(stamps, "sampling rate: 123 Hz\n"), sampling_rate=2 * table.rate)
    assert_alike(result, pipe(table.x, sampling_rate=table.rate), case, 0)


def test_stamps_that_repeat_or_step_back_give_the_clean_result(pipe, case, table):
    stamps = table.seconds.copy()
    stamps[10::17], stamps[15::17] = stamps[9::17][: len(stamps[10::17])], stamps[15::17] - 1.4 / table.rate
    assert pipe(table.write(stamps)) == pipe(table.write(table.seconds))


def test_a_clock_that_resets_is_refused_by_its_line(pipe, table):
    half = len(table.seconds) // 2
    with pytest.raises(ValueError, match=f"goes back .* line {half + 2}"):
        pipe(table.write(np.concatenate([table.seconds[:half], table.seconds[:-half]])))


def test_a_daylight_saving_change_keeps_the_true_duration(pipe, case, table):
    moments = pd.Timestamp("2026-10-25 00:59:58", tz="UTC") + pd.to_timedelta(table.seconds, unit="s").round(
        "us"
    )
    result = pipe(table.write(moments.tz_convert("Europe/Berlin").strftime("%Y-%m-%d %H:%M:%S.%f")))
    assert_alike(result, pipe(table.x, sampling_rate=table.rate), case, 0)


@pytest.mark.parametrize(("task", "name"), [("chewing-side", "imu"), ("chinese-cuisine", "watch")])
def test_acceleration_in_g_is_refused_where_the_unit_matters(pipes, task, name):
    with pytest.raises(ValueError, match="units="):
        pipes[task]({name: CASES["chinese-cuisine"]().x / 9.81}, sampling_rate=50)


def test_a_gap_is_missing_and_counts_towards_nothing(pipe, case):
    gap_s = 40
    holed = np.insert(case.x, [case.x.shape[1] // 2] * (gap_s * case.rate), np.nan, axis=1)
    clean, result = (pipe(x, sampling_rate=case.rate)["summary"] for x in (case.x, holed))
    assert gap_s <= result["missing_s"] <= gap_s + case.edge_s
    assert result[case.measure] == pytest.approx(clean[case.measure], rel=0.15)


def test_a_dead_channel_leaves_the_rest_to_go_on(pipe, case):
    x = np.concatenate([case.x, case.x]) if len(case.x) == 1 else case.x.copy()
    x[-1, x.shape[1] // 2 :] = np.nan
    found, clean = (pipe(samples, sampling_rate=case.rate)["summary"] for samples in (x, case.x))
    unnamed_s = found.get("foods", {}).get("unknown_food", 0)  # Without a channel, the food is not named.
    assert found[case.measure] + unnamed_s == pytest.approx(clean[case.measure], rel=0.15)
    assert found["missing_s"] == 0
    x[:] = np.nan
    summary = pipe(x, sampling_rate=case.rate)["summary"]
    assert (summary["missing_s"], summary[case.measure]) == (summary["duration_s"], 0)


def test_a_rate_far_below_the_models_is_never_upsampled_silently(pipe, case):
    with pytest.raises(ValueError, match="far below"):
        pipe(case.x[:, ::8], sampling_rate=case.rate / 8)


@pytest.mark.parametrize("length", [0, 7])
def test_too_little_names_the_minimum(pipe, case, length):
    with pytest.raises(ValueError, match="minimum"):
        pipe(case.x[:, :length], sampling_rate=case.rate)


def test_a_truncated_file_keeps_what_is_whole_and_an_empty_one_is_named(pipe, case, tmp_path):
    path = case.write(tmp_path / "cut")
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.index(b"\n", len(whole) * 3 // 4) + 30])
    summary = pipe(path)["summary"]
    assert summary["duration_s"] == pytest.approx(0.75 * case.x.shape[1] / case.rate, rel=0.05)
    assert any("truncated" in note for note in summary["notes"])
    path.write_bytes(b"")
    with pytest.raises(ValueError, match=r"cut\.(wav|csv): is empty"):
        pipe(path)


def test_how_a_recording_is_cut_or_batched_does_not_matter(pipe, case):
    before, alone = case.x.copy(), pipe(case.x, sampling_rate=case.rate)
    assert pipe([np.tile(case.x, 2), case.x], sampling_rate=case.rate, batch_size=None)[1] == alone
    np.testing.assert_array_equal(case.x, before)
    cut = pipe(
        case.x,
        sampling_rate=case.rate,
        **({"chunk_s": 3} if case.task == "speech-eating" else {"batch_size": 3}),
    )
    assert [w["label"] for w in cut["windows"]] == [w["label"] for w in alone["windows"]]
    np.testing.assert_allclose(
        *([event["start"] for event in result["events"]] for result in (cut, alone)), atol=0.05
    )


def test_saved_then_loaded_in_a_new_process_gives_identical_logits(pipes, tmp_path):
    expected = {}
    for task, pipe in pipes.items():
        case = CASES[task]()
        chew_hub.pipeline(task).save_pretrained(
            tmp_path / task, **({"with_recogniser": False} if case.options else {})
        )
        np.save(tmp_path / f"{task}.npy", case.x)
        expected[task] = [case.rate, pipe.model(**pipe.feature_extractor(case.x, case.rate)).logits.tolist()]
    (tmp_path / "expected.json").write_text(json.dumps(expected))
    program = """
import json, chew_hub
for task, (rate, logits) in json.load(open("expected.json")).items():
    pipe = chew_hub.pipeline(task, model=task)
    assert pipe.model(**pipe.feature_extractor(task + ".npy", rate)).logits.tolist() == logits, task
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_channels_come_back_from_a_data_set_in_order(case, tmp_path):
    x = case.x if len(case.x) > 1 else np.concatenate([case.x, -0.5 * case.x])
    if case.task == "chewing-side":
        x = x[::2]
    soundfile.write(tmp_path / "a.wav", x.T, case.rate, "FLOAT")
    (tmp_path / "metadata.csv").write_text("file,subject\na.wav,P1\n")
    chew_hub.load_dataset(case.builder, data_dir=tmp_path).save_pretrained(tmp_path / "saved")
    np.testing.assert_array_equal(
        chew_hub.load_dataset(tmp_path / "saved")["train"][0]["streams"][0]["samples"], x
    )


@pytest.mark.parametrize("task", ["oco-chewing", "speech-eating", "chinese-cuisine"])
def test_labels_that_depend_only_on_the_person_cannot_be_learnt(task, tmp_path):
    """People differ only in level and in label. Chewing side's is in test_training."""
    case, rows = CASES[task](), ["file,subject,label,sampling_rate"]
    recipe, names = {
        "oco-chewing": (OcoRecipe(network="cnn1d", epochs=3, batch_size=16), ["chewing", "other"] * 2),
        "speech-eating": (HeadRecipe(recogniser="", epochs=1, clips=16), ["a", "b", "c"]),
        "chinese-cuisine": (WristRecipe(members=1, epochs=2), ["a", "b", "c"]),
    }[task]
    for person, label in enumerate(names):
        np.save(tmp_path / f"{person}.npy", case.x * (1 + 0.1 * person))
        rows.append(f"{person}.npy,P{person},{label},{case.rate}")
        if task != "oco-chewing":
            (tmp_path / f"{person}.txt").write_text("0\t20\tother\n" + f"20\t20.4\t{label}\n" * case.is_sound)
    (tmp_path / "metadata.csv").write_text("\n".join(rows))
    scores = cross_validate(chew_hub.load_dataset(case.builder, data_dir=tmp_path)["train"], recipe)
    assert (
        np.mean([f1 for label, f1 in scores["pooled"]["f1"].items() if label in (*names, "unknown_food")])
        <= 0.5
    )
