import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import chew_hub

VALUES = np.random.default_rng(0).normal(size=(2, 800)).round(3)


def table(stamps, name="time", separator=","):
    rows = [[name, "a", "b"], *zip(stamps, *VALUES, strict=False)]
    return "\n".join(separator.join(map(str, row)) for row in rows) + "\n"


def read(folder, text, **options):
    (folder / "t.csv").write_bytes(text.encode())
    return chew_hub.read(folder / "t.csv", **options).streams["signal"]


def assert_clean(stream, rate=80):
    assert stream.sampling_rate == rate
    np.testing.assert_allclose(stream.data, VALUES, atol=1e-6)


SECONDS = np.arange(800) * 25 // 2 / 1000  # 80 Hz, cut to milliseconds.
DATES = pd.Timestamp("2026-05-04 12:00") + pd.to_timedelta(SECONDS, unit="s").round("ms")


@pytest.mark.parametrize("start_s", [0, 490, 1_780_000_000])
@pytest.mark.parametrize("ticks", [1, 10**3, 10**6, 10**9])
def test_the_true_rate_comes_from_stamps_in_any_unit(tmp_path, start_s, ticks):
    stamps = start_s + SECONDS if ticks == 1 else start_s * ticks + np.rint(SECONDS * ticks).astype(int)
    assert_clean(read(tmp_path, table(stamps)))


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y-%m-%d %H:%M:%S.%f",
        "%d.%m.%Y %H:%M:%S.%f",
        "%m/%d/%Y %I:%M:%S.%f %p",
        "%H:%M:%S.%f",
    ],
)
def test_dates_in_any_spelling(tmp_path, spelling):
    assert_clean(read(tmp_path, table(DATES.strftime(spelling))))


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", "  "),
        lambda text: text.replace(",", ", "),
        lambda text: "\ufeff" + text.upper().replace("\n", "\r\n"),
        lambda text: "Study 7, visit 2\n\nsampling rate,50\n" + text,
        lambda text: text.replace("\n", "\n\n,,\n"),
        lambda text: text.replace("\n", ",\n"),
        lambda text: text.replace("\n", "\ns,m/s^2,-\n", 1),
        lambda text: text.partition("\n")[2],
    ],
)
def test_files_as_people_save_them(tmp_path, resave):
    assert_clean(read(tmp_path, resave(table(SECONDS))))


@pytest.mark.parametrize(
    ("separator", "spell"),
    [
        (",", lambda x: f'"{x:,.2f}"'),
        (";", lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,"))),
        (";", lambda x: f"{x:,.2f}".replace(",", "\N{NO-BREAK SPACE}").replace(".", ",")),
        ("\t", lambda x: f"{x:.2f}".replace("-", "\N{MINUS SIGN}")),
        ("\t", lambda x: f"({-x:.2f})" if x < 0 else f"{x:.2f}"),
    ],
)
def test_numbers_as_spreadsheets_show_them_above_a_total(tmp_path, separator, spell):
    values = np.stack([-1000 * np.abs(VALUES[0]) - 0.25, 1000 * VALUES[1]])
    rows = [
        ["time", "a", "b"],
        *([spell(x) for x in (990 + i / 50, *row)] for i, row in enumerate(values.T)),
        ["Total", "1", "2"],
    ]
    stream = read(tmp_path, "\n".join(map(separator.join, rows)))
    assert stream.sampling_rate == 50
    np.testing.assert_allclose(stream.data, values, atol=0.01)


def test_a_slow_log_in_seconds_is_not_taken_for_milliseconds(tmp_path):
    assert_clean(read(tmp_path, table(np.arange(800) / 5)), rate=5)


def test_stamps_win_over_a_given_rate(tmp_path):
    assert_clean(read(tmp_path, table(SECONDS), sampling_rate=50))


@given(st.integers(0, 1000))
def test_stamps_that_repeat_or_step_back_are_jitter(tmp_path_factory, seed):
    rng, stamps = np.random.default_rng(seed), 10**6 + np.arange(800) * 12_500
    for row in rng.choice(np.arange(1, 800, 3), 40, replace=False):
        stamps[row] = stamps[row - 1] - rng.choice([0, 4000])
    assert_clean(read(tmp_path_factory.mktemp("jitter"), table(stamps)))


@pytest.mark.parametrize("moment", ["2026-03-29 00:59:55", "2026-10-25 00:59:55"])
def test_a_daylight_saving_change_keeps_the_true_duration(tmp_path, moment):
    local = (pd.Timestamp(moment, tz="UTC") + (DATES - DATES[0])).tz_convert("Europe/Berlin")
    assert_clean(read(tmp_path, table(local.strftime("%Y-%m-%d %H:%M:%S.%f"))))


def test_a_gap_is_nan_and_later_samples_keep_their_time(tmp_path):
    stream = read(tmp_path, table(np.arange(800) / 80 + 5 * (np.arange(800) >= 300)))
    np.testing.assert_allclose(stream.data, np.insert(VALUES, [300] * 400, np.nan, axis=1), atol=1e-5)


def test_uneven_samples_are_placed_by_their_time(tmp_path):
    times = np.concatenate([np.arange(0, 20, 0.05), np.arange(20, 21, 0.01), np.arange(21, 40, 0.05)])
    stream = read(tmp_path, "t,x\n" + "".join(f"{t:.3f},{np.sin(t):.5f}\n" for t in times))
    np.testing.assert_allclose(stream.data[0], np.sin(np.arange(stream.length) / 20), atol=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table(np.arange(800) % 500 / 80), "goes back .* line 502"),
        (table(SECONDS).replace(f",{VALUES[0, 400]},{VALUES[1, 400]}", ",oops,1"), "line 402: 'oops'"),
        (table(SECONDS + 1e7 * (SECONDS > 5)), "limit of 14 days"),
        (table(SECONDS).replace(f"0.0,{VALUES[0, 0]}", "0.0 s,oops"), "line 2"),
        ("a,b\n1,2\n3,4\n", "sampling_rate="),
        ("time,a\n", "no rows"),
        ("", "empty"),
    ],
    ids=["reset", "text", "span", "first row", "no times", "header only", "empty"],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=rf"t\.csv.*{message}"):
        read(tmp_path, text)


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "x.npy", np.array([{"a": 1}], dtype=object))
    with pytest.raises(ValueError, match=r"x\.npy"):
        chew_hub.read(tmp_path / "x.npy", sampling_rate=100)


@pytest.mark.parametrize("suffix", [".wav", ".flac"])
def test_truncated_sound_keeps_what_is_whole_and_says_so(tmp_path, meal, suffix):
    path = tmp_path / f"cut{suffix}"
    soundfile.write(path, meal.T, 8000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    recording = chew_hub.read(path)
    assert "truncated" in recording.notes[0]
    np.testing.assert_allclose(recording.streams["signal"].data[:, :200_000], meal[:, :200_000], atol=1e-4)


def test_an_app_export_of_two_earbuds(tmp_path):
    rng, written = np.random.default_rng(0), {}
    groups = {"ACCELEROMETER": (16_384, 1600, 0), "ACCELEROMETER_1": (9.8, 100, 0), "GYROSCOPE": (5, 100, 3)}
    for side in "LR":
        for group, (size, rate, late) in groups.items():
            written[side, group] = values = rng.normal(size * 0.58, size / 50, (3 * rate - late, 3))
            stamps = pd.Index(
                1_780_000_000 * 10**6 + np.arange(late, 3 * rate) * 10**6 // rate, name="timestamp"
            )
            pd.DataFrame(values, stamps, ["X", "Y", "Z"]).to_csv(
                tmp_path / f"OpenEarable-0FF9-{side}-{group}.csv"
            )
    streams = chew_hub.read(tmp_path).streams
    assert streams["imu"].channels[9] == "right_gyro_x"
    np.testing.assert_allclose(
        streams["imu"].data[9:, 3:].T, np.radians(written["R", "GYROSCOPE"]), rtol=1e-5
    )
    np.testing.assert_allclose(streams["imu"].data[:3].T, written["L", "ACCELEROMETER_1"], rtol=1e-5)
    np.testing.assert_allclose(
        streams["bone"].data[3:].T, written["R", "ACCELEROMETER"] * 9.80665 / 16_384, 1e-5
    )


def test_a_real_app_export_has_its_old_gyro_corrected(data):
    folder = min((data / "check-only" / "openearable-app").iterdir())
    streams = chew_hub.read(folder).streams
    raw = pd.read_csv(next(folder.glob("*GYROSCOPE.csv")))[["X", "Y", "Z"]].to_numpy()
    np.testing.assert_allclose(
        np.nanstd(streams["imu"].data[3:], axis=1), 8 * np.radians(raw).std(0), rtol=0.02
    )
    assert streams["bone"].sampling_rate == pytest.approx(50, abs=0.5)
