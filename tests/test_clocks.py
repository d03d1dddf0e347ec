"""Coarse, odd and leaping clocks, and tables that are longer than one block."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import chew_hub
from tests.oe_writer import packets, random_sensors, write_packets
from tests.turning_wrist import START, Wrist


def read(folder, columns, **options):
    pd.DataFrame(columns).to_csv(folder / "t.csv", index=False)
    return chew_hub.read(folder / "t.csv", **options)


@given(
    st.sampled_from([12.5, 20, 25, 32, 51.2, 100]),
    st.floats(0, 0.99),
    st.sampled_from(["unix", "elapsed", "text"]),
)
def test_whole_second_stamps_give_the_true_rate(tmp_path_factory, rate, first_s, kind):
    t = first_s + np.arange(round(30 * rate)) / rate
    stamps = t.astype(int) + START * (kind != "elapsed")
    stamps = pd.to_datetime(stamps, unit="s") if kind == "text" else stamps
    stream = read(tmp_path_factory.mktemp("coarse"), {"time": stamps, "a": t}).streams["signal"]
    assert stream.sampling_rate == pytest.approx(rate, rel=0.002)
    np.testing.assert_allclose(stream.data[0], t, atol=1e-5)


def test_whole_second_stamps_keep_a_gap_in_its_place(tmp_path):
    t = np.arange(10, 1500) / 25
    kept = t[(t < 20.3) | (t > 31.5)]
    stream = read(tmp_path, {"time": START + kept.astype(int), "a": kept}).streams["signal"]
    assert stream.sampling_rate == 25
    np.testing.assert_allclose(stream.data[0], np.where(np.isin(t, kept), t, np.nan), atol=1e-3)


WRIST = Wrist()
DAYS = (START + WRIST.t) / 86_400
LOCAL = "2026-03-12T12:30:00"


@pytest.mark.parametrize(
    ("columns", "start_time"),
    [
        ({"time": (DAYS + 25_569).round(10)}, LOCAL),
        ({"time": DAYS + 719_529}, LOCAL),
        ({"time": DAYS % 1}, "12:30:00"),
        ({"Date": WRIST.dates("%Y/%m/%d"), "Time": WRIST.dates("%H:%M:%S.%f")}, LOCAL),
        ({"recorded": WRIST.dates("%d-%b-%Y %H:%M:%S.%f")}, LOCAL),
        ({"time": WRIST.dates("%Y-%m-%dT%H.%M.%S.%f")}, LOCAL),
        ({"time": [f"12:30:{int(t):02}:{round(t % 1 * 1000)}" for t in WRIST.t]}, "12:30:00"),
        (
            {"time": [f"{(59 + (50 + t) // 60) % 60:02.0f}:{(50 + t) % 60:05.2f}" for t in WRIST.t]},
            "00:59:50",
        ),
        ({"time": START + WRIST.t.astype(int), "elapsed (min)": WRIST.t / 60}, None),
    ],
    ids=["excel", "matlab", "part of a day", "two columns", "month", "dots", "colon", "minutes", "the finer"],
)
def test_other_clocks(tmp_path, columns, start_time):
    recording = read(tmp_path, columns | {"a": WRIST.x[0]})
    assert recording.streams["signal"].sampling_rate == 25
    np.testing.assert_allclose(recording.streams["signal"].data, WRIST.x[:1], atol=1e-5)
    if start_time:
        assert abs(pd.Timestamp(recording.start_time) - pd.Timestamp(start_time)) < pd.Timedelta("1ms")


@pytest.mark.parametrize("stamps", [range(600), WRIST.dates("%Y-%m-%d %H:%M")], ids=["counter", "one minute"])
def test_stamps_that_give_no_rate_ask_for_one(tmp_path, stamps):
    with pytest.raises(ValueError, match="sampling_rate="):
        read(tmp_path, {"time": stamps, "a": WRIST.x[0]})
    assert read(tmp_path, {"time": stamps, "a": WRIST.x[0]}, sampling_rate=25).duration_s == 24


def test_without_stamps_a_row_of_nan_keeps_its_place_and_an_index_is_no_channel(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n1,2\n\nNaN,NaN\n3,4\n")
    np.testing.assert_array_equal(
        chew_hub.read(tmp_path / "a.csv", sampling_rate=1).streams["signal"].data[0], [1, np.nan, 3]
    )
    pd.DataFrame({"Sample no": range(5, 605), "bend": WRIST.x[0]}).to_csv(tmp_path / "a.csv")
    assert chew_hub.read(tmp_path / "a.csv", sampling_rate=25).streams["signal"].channels == ("bend",)


@given(st.integers(0, 999), st.sampled_from([",", ";", "\t"]), st.sampled_from(["\n", "\r\n", "\r"]))
def test_blocks_make_no_difference(tmp_path_factory, seed, separator, ending):
    rng, path = np.random.default_rng(seed), tmp_path_factory.mktemp("blocks") / "a.csv"
    values = rng.normal(size=(2, 600)).round(3)
    lines = [separator.join(map(str, [row / 50, *values[:, row], ""])) for row in range(600)]
    lines[rng.integers(400, 600)] += "a remark"
    for row in sorted(rng.integers(1, 600, 2), reverse=True):
        lines.insert(row, separator * rng.integers(4))
    lines = ["title", separator.join(["time", "a", "b", "note"]), *lines]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("chew_hub.readers.formats.blocks._BLOCK_BYTES", int(rng.integers(900, 2000)))
        patch.setattr("chew_hub.readers.formats.blocks._FIRST_BYTES", 0)
        patch.setattr("chew_hub.readers.formats.spool._MOST_HELD_BYTES", 100)
        text = ending.join(lines) if separator != ";" else ending.join(lines).replace(".", ",")
        path.write_bytes(text.encode())
        np.testing.assert_allclose(chew_hub.read(path).streams["signal"].data, values, atol=1e-6)
        lines[bad := rng.integers(500, 600)] = separator.join(["11.9", "oops", "1.5", ""])
        path.write_bytes(ending.join(lines).encode())
        with pytest.raises(ValueError, match=f"line {bad + 1}: 'oops'"):
            chew_hub.read(path)


@pytest.mark.parametrize(
    ("before_us", "after_us"), [(40 * 10**6, START * 10**6), ((START + 90) * 10**6, START * 10**6)]
)
def test_an_oe_clock_that_is_set_once_loses_nothing(tmp_path, before_us, after_us):
    sensors = random_sensors(1, 4)
    steady = packets(2, after_us, **sensors)
    leaping = [
        (stamp + (before_us - after_us) * (stamp < after_us + 1_500_000), *rest) for stamp, *rest in steady
    ]
    found, clean = (
        chew_hub.read(write_packets(tmp_path / f"{len(n)}.oe", 2, own))
        for n, own in (("a", leaping), ("bb", steady))
    )
    assert found.start_time == clean.start_time and "clock was set" in found.notes[0]
    for name, stream in clean.streams.items():
        np.testing.assert_array_equal(found.streams[name].data, stream.data)
