"""Calibration refuses takes that do not show what their labels say."""

import numpy as np
import pandas as pd
import pytest
import soxr
from scipy.ndimage import gaussian_filter1d
from scipy.signal import butter, sosfilt

import chew_hub
from chew_hub.cli import main
from chew_hub.recording import Recording, Stream
from chew_hub.simulation import Wearer, simulate_watch_and_glasses
from tests.conftest import chewing_share, side_takes
from tests.plain_wearer import RATE, plain_chewing

JAW_RATE = WATCH_RATE = 50


def lefts(*seeds, seconds=21):
    return [plain_chewing(seed, [("left", seconds)])[0] for seed in seeds]


def with_rumble(seed, rows):
    (x,) = lefts(seed)
    noise = np.random.default_rng(seed).normal(0, 0.02, x.shape[1])
    return x + np.isin(range(4), rows)[:, None] * sosfilt(butter(2, 800, fs=RATE, output="sos"), noise)


def cut_by_the_clock(x):
    return [
        Recording({"mic": Stream(half, RATE)}, start_time=start)
        for half, start in zip(np.split(x, 2, 1), ("2026-05-04T12:00:00", "2026-05-04T12:00:21"), strict=True)
    ]


@pytest.mark.parametrize(
    ("right", "message"),
    [
        (lambda: [with_rumble(seed, [2, 3]) for seed in (3, 4)], "noise at one ear. Record both sides again"),
        (lambda: np.split(lefts(3, seconds=42)[0], 2, 1), "no more than reseated earbuds"),
        (lambda: [x := side_takes()["right"][0], 0.5 * x[:, 803:]], "same recording.*take 2 of 'right'"),
        (
            lambda: [x[[2, 3, 0, 1]] for x in lefts(1, 2)],
            "take 1 of 'left' and take 1 of 'right' are the same",
        ),
        (lambda: cut_by_the_clock(plain_chewing(3, [("right", 42)])[0]), "neighbouring pieces"),
        (
            lambda: [plain_chewing(s, [(None, 21)])[0] for s in (3, 4)],
            "take 1 of 'right' lacks a chew's rhythm",
        ),
    ],
)
def test_false_right_takes_are_refused_with_what_to_record(pipe, right, message):
    with pytest.raises(ValueError, match=message):
        pipe.calibrate({"left": lefts(1, 2), "right": right()}, sampling_rate=RATE)


def test_true_takes_pass_with_gaps_and_mixed_rates_in_any_letter_case(pipe):
    left, right = side_takes().values()
    left[0][:, 5 * RATE : 6 * RATE] = np.nan
    faster = Recording({"mic": Stream(soxr.resample(right[1].T, RATE, 11_025).T, 11_025)})
    mine = pipe.calibrate({"Left": left, "RIGHT": right[0], "right": faster}, sampling_rate=RATE)
    assert mine.model.config.calibration["labels"] == ["left", "right"]
    assert mine(lefts(8, seconds=35)[0], sampling_rate=RATE)["summary"]["preference"] == "left"


def test_results_say_when_the_cue_is_the_reverse_of_the_checkpoints(pipe, calibrated, meal, tmp_path):
    left, right = side_takes().values()
    pipe.calibrate({"left": right, "right": left}, sampling_rate=RATE).save_pretrained(tmp_path)
    swapped = chew_hub.pipeline("chewing-side", model=tmp_path)
    (note,) = swapped(meal[:, : 5 * RATE], sampling_rate=RATE)["summary"]["notes"]
    assert "reverse of the checkpoint's" in note
    assert calibrated(meal[:, : 5 * RATE], sampling_rate=RATE)["summary"]["notes"] == []


def jaw(seed, rate_hz=0.0, unsteadiness=0.12):
    """A minute of one channel: noise, and a beat whose pace wanders."""
    rng = np.random.default_rng(seed)
    wander = gaussian_filter1d(rng.normal(size=60 * JAW_RATE), 15)
    phase = 2 * np.pi * np.cumsum(rate_hz * np.exp(unsteadiness * wander / wander.std())) / JAW_RATE
    return (np.sin(phase) + rng.normal(0, 0.1, len(phase)))[None]


@pytest.mark.parametrize(
    ("chewing", "other", "message"),
    [
        (jaw(1, 4.5), jaw(2), "'chewing' lacks a chew's rhythm. Record it again"),
        (jaw(1), jaw(2, 1.5), "labels are swapped"),
        (jaw(1, 1.5), 3 * jaw(2, 1.5), "'other' has a chew's rhythm. Record it again"),
    ],
    ids=["talking", "swapped", "both chewing"],
)
def test_glasses_takes_need_the_rhythm_in_the_right_one(pipes, chewing, other, message):
    with pytest.raises(ValueError, match=message):
        pipes["oco-chewing"].calibrate({"chewing": chewing, "other": other}, sampling_rate=JAW_RATE)


def test_glasses_learn_a_sensor_that_feels_only_the_crunch(pipes):
    def crunch(seed, rate_hz):
        rng = np.random.default_rng(seed)
        return rng.normal(size=(2, 60 * JAW_RATE)) * (1 + 12 * (jaw(seed, rate_hz) > 0.6))

    oco = pipes["oco-chewing"]
    mine = oco.calibrate({"Chewing": crunch(0, 1.5), "Other": crunch(1, 0)}, sampling_rate=JAW_RATE)
    before, after = (chewing_share(own(crunch(2, 1.5), sampling_rate=JAW_RATE)) for own in (oco, mine))
    assert before < 0.5 and after > 0.9
    assert chewing_share(mine(crunch(3, 0), sampling_rate=JAW_RATE)) < 0.05
    assert chewing_share(mine(jaw(4, 1.5), sampling_rate=JAW_RATE)) > 0.95


def dish(name, seed=0):
    return (
        simulate_watch_and_glasses(np.random.default_rng(seed), Wearer(0), [(name, 120)])
        .streams["watch"]
        .data
    )


def typing():
    quiver = gaussian_filter1d(np.random.default_rng(0).normal(size=(6, 120 * WATCH_RATE)), 2)
    return quiver * np.repeat([1, 0.3], 3)[:, None] + np.array([[0], [-3], [9.3], [0], [0], [0]])


@pytest.mark.parametrize(
    ("third", "message"),
    [
        (lambda: dish("Congee")[:, 7:], "'congee' and take 1 of 'third' are the same recording"),
        (lambda: dish("Congee", 5), "cannot tell the classes apart.*record .* again"),
        (typing, "'third' does not show the hand carrying food to the mouth. Record it again"),
    ],
    ids=["copy", "one dish twice", "typing"],
)
def test_one_false_dish_among_true_ones_is_refused(pipes, third, message):
    takes = {"congee": dish("Congee"), "baozi": dish("Baozi", 1), "third": third()}
    with pytest.raises(ValueError, match=message):
        pipes["chinese-cuisine"].calibrate(takes, sampling_rate=WATCH_RATE)


def test_two_spellings_of_a_dish_are_one_dish(pipes):
    takes = {"Congee": dish("Congee"), "Baozi": dish("Baozi", 1), "CONGEE": dish("Congee", 2)}
    mine = pipes["chinese-cuisine"].calibrate(takes, sampling_rate=WATCH_RATE)
    assert mine.model.config.labels == ["Congee", "Baozi", "other"]


@pytest.mark.parametrize("paths", [["north", "south"], ["."]])
def test_two_sites_keep_their_own_p1(tmp_path, monkeypatch, paths):
    """Only north's P1 has takes."""
    for site, seeds in (("north", {"chewing": 1, "other": 2, "": 3}), ("south", {"": 4})):
        (tmp_path / site).mkdir()
        rows = ["file,subject,label,calibration,sampling_rate,date"]
        for label, seed in seeds.items():
            np.save(tmp_path / site / f"{seed}.npy", jaw(seed, 1.5 * (label != "other")))
            rows.append(f"{seed}.npy,P1,{label},{'yes' * bool(label)},{JAW_RATE},2026-05-04")
        rows += [f"5.npy,P2,,,{JAW_RATE},2026-05-04"] * (site == "south")
        (tmp_path / site / "metadata.csv").write_text("\n".join(rows))
    np.save(tmp_path / "south" / "5.npy", jaw(5, 1.5))
    monkeypatch.chdir(tmp_path)
    assert main(["analyze", "oco-chewing", *paths, "--out", "out"]) == 0
    tables = {
        name: pd.read_csv(f"out/{name}.csv", index_col="subject") for name in ("recordings", "people", "days")
    }
    assert all(list(table.index) == ["north/P1", "south/P1", "P2"] for table in tables.values())
    assert (
        tables["people"]["calibrated"].tolist()
        == tables["recordings"]["calibrated"].tolist()
        == [True, False, False]
    )
