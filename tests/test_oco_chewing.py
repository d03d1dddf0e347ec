import itertools
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat

import chew_hub
from benchmarks.five_chews import five_chews, roughened, with_dips
from chew_hub.signal.hmm import viterbi
from chew_hub.simulation import Wearer, script_activity, script_free_meal, simulate_ocosense
from chew_hub.simulation.gait import simulate_gait
from tests.conftest import chewing_share, labels


@pytest.fixture(scope="module")
def oco():
    return chew_hub.pipeline("oco-chewing")


def jaw(plan, rate=50, chews_per_s=1.4, seed=0):
    """One channel of raised-cosine chews over noise, and their times. `plan` lists (is_chewing, seconds)."""
    rng = np.random.default_rng(seed)
    time = np.arange(round(sum(seconds for _, seconds in plan) * rate)) / rate
    x, times, start = rng.normal(0, 0.02, len(time)), [], 0
    for is_chewing, seconds in plan:
        at = start
        while is_chewing and at + (period := rng.normal(1, 0.06) / chews_per_s) <= start + seconds:
            within = slice(*np.searchsorted(time, [at, at + period]))
            x[within] += rng.uniform(0.8, 1.2) * np.sin(np.pi * (time[within] - at) / period) ** 4
            times.append(at + period / 2)
            at += period
        start += seconds
    return x, np.array(times)


MEAL = [
    (False, 60),
    (True, 40),
    (False, 20),
    (True, 30),
    (False, 45),
    (True, 30),
    (False, 300),
    (True, 50),
    (False, 30),
]


@given(st.floats(0.9, 2.4), st.sampled_from([20, 50, 128, 1000]), st.sampled_from([-1e-3, 1, 4e4]))
def test_count_chews_finds_each_chew_whatever_the_rate_unit_and_sign(chews_per_s, rate, scale):
    x, truth = jaw([(False, 1), (True, 20), (False, 1)], rate, chews_per_s)
    found = chew_hub.count_chews(scale * (x + 30), sampling_rate=rate)
    np.testing.assert_allclose(found, truth, atol=0.1)


@pytest.mark.parametrize("phase", np.linspace(0, np.pi, 7))
def test_five_cycles_count_as_five_wherever_they_are_cut(phase):
    assert len(chew_hub.count_chews(np.sin(np.linspace(0, 10 * np.pi, 420) + phase), sampling_rate=128)) == 5


def pulses(times, duration_s, rate=50):
    time = np.arange(round(duration_s * rate)) / rate
    return np.exp(-0.5 * ((time[:, None] - times) / 0.07) ** 2).sum(1)


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize(
    ("times", "duration_s"),
    [
        ([0.2, 0.85, 1.5, 2.15, 2.8, 3.45], 3.62),
        ([0.4, 1.1, 1.8, 2.15, 2.9, 3.6, 4.3], 4.7),
        ([0.4, 1.0, 1.6, 2.8, 3.4, 4.0], 4.4),
    ],
    ids=["cut close to the first and last", "one hurried", "one skipped"],
)
def test_every_plain_chew_counts_and_no_other(times, duration_s, sign):
    x = sign * pulses(times, duration_s)
    x += np.random.default_rng(0).normal(0, 0.02, len(x)) + np.linspace(0, 0.5, len(x))
    np.testing.assert_allclose(chew_hub.count_chews(x, 50), times, atol=0.06)


@pytest.mark.parametrize("start_s", [10, 10.25, 10.5, 10.75])
def test_a_short_bout_keeps_its_first_and_last_chew(oco, start_s):
    x, truth = jaw([(False, start_s), (True, 4.5), (False, 10)])
    result = oco(x, sampling_rate=50, top_k=1)
    assert all(window["scores"] == {window["label"]: window["score"]} for window in result["windows"])
    np.testing.assert_allclose([(e["start"] + e["end"]) / 2 for e in result["events"]], truth, atol=0.1)
    assert set(labels(result)[np.floor(truth - 1.5).astype(int)]) == {"chewing"}


def test_real_chews_are_counted_as_their_dips_show(data):
    rng, cases = np.random.default_rng(0), with_dips(five_chews(data / "check-only", "bend", studied=False))
    clean = [len(chew_hub.count_chews(x, 128)) / dips for x, dips in cases]
    rough = [len(chew_hub.count_chews(roughened(rng, x), 50)) / dips for x, dips in cases]
    assert np.abs(np.subtract(clean, 1)).mean() < 0.015
    assert np.abs(np.subtract(rough, 1)).mean() < 0.025


def test_count_chews_joins_channels_and_skips_gaps_and_pauses():
    x, truth = jaw([(True, 20), (False, 10), (True, 20)])
    channels = np.stack([np.random.default_rng(1).normal(0, 50, len(x)), -x, 0 * x, 3 * x], axis=1)
    channels[250:500] = np.nan
    found = chew_hub.count_chews(channels, sampling_rate=50)
    assert len(found) == pytest.approx(np.sum((truth < 5) | (truth > 10)), abs=2)
    assert not np.any(((found > 5) & (found < 10)) | ((found > 21) & (found < 29)))
    assert len(chew_hub.count_chews(np.ones(500), sampling_rate=50)) == 0
    with pytest.raises(ValueError, match="minimum"):
        chew_hub.count_chews([], sampling_rate=50)


def test_meals_carry_their_bouts_and_chews_and_pauses_hold_none(oco):
    x, truth = jaw(MEAL)
    result = oco(x, sampling_rate=50)
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    first, second = result["segments"]
    assert (first["start"], first["end"], second["start"], second["end"]) == pytest.approx(
        (60, 225, 525, 575), abs=2
    )
    assert (first["bout_count"], len(first["bouts"]), second["bout_count"]) == (3, 3, 1)
    assert (first["chewing_s"], first["duration_s"]) == pytest.approx((100, 165), abs=4)
    assert (
        first["chew_count"] + second["chew_count"]
        == result["summary"]["chew_count"]
        == pytest.approx(len(truth), rel=0.02)
    )
    assert result["summary"]["chewing_rate_hz"] == pytest.approx(1.4, abs=0.06)
    assert first["dominant_rate_hz"] == pytest.approx(1.4, abs=0.06)
    assert result["summary"]["eating_s"] == first["duration_s"] + second["duration_s"]
    times = np.array([(event["start"] + event["end"]) / 2 for event in result["events"]])
    assert np.mean(np.abs(times[:, None] - truth).min(1) < 0.1) > 0.98


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: -1e-6 * x,
        lambda x: np.rint(900 * x + 20_000).astype(np.int16),
        lambda x: np.diff(x, prepend=x[0]),
        lambda x: np.stack([0 * x, np.random.default_rng(0).normal(0, 99, len(x)), x], axis=1),
    ],
    ids=["unit and sign", "counts", "displacement", "among other channels"],
)
@pytest.mark.parametrize("rate", [20, 50, 128])
def test_any_sensor_gives_the_same_meal(oco, convert, rate):
    x, truth = jaw([(False, 30), (True, 60), (False, 30)], rate)
    summary = oco(convert(x), sampling_rate=rate)["summary"]
    assert summary["chewing_s"] == pytest.approx(60, rel=0.1)
    assert summary["chew_count"] == pytest.approx(len(truth), rel=0.1)


@pytest.mark.parametrize("rate", [50, 128, 200])
@pytest.mark.parametrize("kind", ["noise", "walk", "drift", "steps", "hum"])
def test_an_idle_sensor_is_not_chewing(oco, kind, rate):
    time = np.arange(300 * rate) / rate
    noise = np.random.default_rng(0).normal(size=(8, len(time)))
    hum = np.sin(2 * np.pi * np.array([[50], [60]]) * time + 1)
    signals = {
        "noise": noise,
        "walk": noise.cumsum(1),
        "drift": 3 + time,
        "steps": np.rint(time / 7),
        "hum": hum,
    }
    result = oco(signals[kind], sampling_rate=rate)
    assert chewing_share(result) < 0.02
    assert (result["segments"], result["summary"]["missing_s"]) == ([], 0)


@pytest.mark.parametrize("activity", ["talking", "walking", "brushing", "grinding"])
def test_simulated_confusers_are_not_chewing(oco, activity):
    rng = np.random.default_rng(0)
    results = [oco(simulate_ocosense(rng, Wearer(n), script_activity(rng, activity, 60))) for n in range(8)]
    assert np.mean([chewing_share(result) for result in results]) < 0.02


def test_a_gap_is_no_part_of_any_measure_and_a_long_one_ends_the_meal(oco):
    x, _ = jaw([(True, 400)])
    x[50 * 50 : 70 * 50] = x[120 * 50 : 340 * 50] = np.nan
    result = oco(x, sampling_rate=50)
    summary = result["summary"]
    assert set(labels(result)) == {"chewing", "missing"}
    assert [meal["missing_s"] for meal in result["segments"]] == pytest.approx([20, 0], abs=4)
    assert summary["eating_s"] == summary["chewing_s"] == pytest.approx(400 - summary["missing_s"])
    assert summary["chewing_rate_hz"] == pytest.approx(1.4, abs=0.05)


@pytest.mark.parametrize(("rate", "batch_size"), [(50, 1), (50.003, 37)])
def test_batch_size_moves_no_score(oco, rate, batch_size):
    rng = np.random.default_rng(0)
    gait = simulate_gait(rng, "walking", np.arange(12_000) > 6000)
    meal = simulate_ocosense(rng, Wearer(0), script_free_meal(rng, Wearer(0), 120), gait)
    x = {name: stream.data for name, stream in meal.streams.items()}
    x["oco"][:, 1000:2000] = np.nan
    whole, cut = oco(x, sampling_rate=rate), oco(x, sampling_rate=rate, batch_size=batch_size)
    assert len(whole["segments"]) == 1
    assert labels(whole).tolist() == labels(cut).tolist()
    assert whole["summary"] == cut["summary"]
    for part in ("windows", "events"):
        np.testing.assert_allclose(*([own["score"] for own in r[part]] for r in (whole, cut)), atol=3e-4)


@given(st.integers(0, 10_000))
def test_viterbi_finds_the_best_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    evidence, moves = rng.normal(size=(6, 3)), rng.normal(size=(3, 3))
    paths = map(np.array, itertools.product(range(3), repeat=6))
    best = max(paths, key=lambda path: evidence[range(6), path].sum() + moves[path[:-1], path[1:]].sum())
    assert viterbi(evidence, moves).tolist() == best.tolist()


@pytest.mark.parametrize(
    ("time", "column", "header"),
    [
        ("Timestamp", "Nav/Raw.{axis}[{side}{place}]", ""),
        ("Software Timestamp", "Navigation {side} {place} {axis}", ""),
        ("Timestamp", "Nav/Raw.{axis}[{side}{place}]", "#Device,OCOsense\n#Nav/Properties.rawDivisor,240\n"),
    ],
)
def test_the_reader_orders_the_channels_and_uses_the_stated_divisor(tmp_path, time, column, header):
    names = [
        column.format(side=s, place=p, axis=a)
        for p in ("Cheek", "Temple", "Brow")
        for s in ("Left", "Right")
        for a in "XY"
    ]
    counts = pd.DataFrame(np.random.default_rng(0).integers(-40, 40, (300, 12)), columns=names)
    table = counts[names[::-1]].assign(
        **{time: 5000 + 20 * np.arange(300), "Prox/Raw[LeftCheek]": 7, "Label": ""}
    )
    (tmp_path / "oco.csv").write_text(header + table.to_csv(index=False))
    stream = chew_hub.read(tmp_path / "oco.csv").streams["oco"]
    assert (stream.sampling_rate, stream.units[0]) == (50, "mm" if header else "counts")
    np.testing.assert_allclose(stream.data.T * (240 if header else 1), counts[names[:8]], rtol=1e-6)


def test_real_expressions_are_no_meal_and_their_gap_is_missing(oco, data):
    result = oco(data / "check-only" / "ocosense" / "expressions.csv")
    assert result["segments"] == []
    assert chewing_share(result) < 0.02
    assert result["summary"]["missing_s"] == pytest.approx(28, abs=3)


def test_real_sensors_that_it_never_saw(oco, data):
    for path in data.glob("check-only/glasses-proximity/*.csv"):
        assert np.mean(labels(oco(path))[20:100] == "chewing") > 0.9
    files = [list(loadmat(path).values())[-1] for path in data.glob("check-only/five-chews/bend_*.mat")]
    joined = oco([np.concatenate(list(file.flat)) for file in files], sampling_rate=128)
    assert np.mean([chewing_share(result) for result in joined]) > 0.97
