"""Units are judged by gravity: by its size, and by how the gyroscope must turn it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import chew_hub
from tests.turning_wrist import NAMES, G, Wrist, axes


@pytest.fixture(scope="module")
def watch(pipes):
    return pipes["chinese-cuisine"]


def times(acc, gyro):
    return np.repeat([acc, gyro], 3)[:, None]


@given(st.integers(0, 999), st.floats(0.05, 0.9), st.floats(0, 12), st.sampled_from([12.5, 25, 100]))
def test_true_units_pass_however_hard_the_motion(watch, seed, turn, shake, rate):
    wrist = Wrist(rate, turn=turn, shake=shake, seed=seed)
    wrist.assert_read(watch, wrist.x, sampling_rate=rate)


@given(st.integers(0, 999), st.floats(0.05, 0.3))
def test_slow_degrees_are_not_taken_for_radians(watch, seed, turn):
    wrist = Wrist(turn=turn, shake=0.05, seed=seed)
    degrees = wrist.x * times(1, 180 / np.pi)
    with pytest.raises(ValueError, match='units="deg/s"'):
        watch(degrees, sampling_rate=25)
    wrist.assert_read(watch, degrees, sampling_rate=25, units="deg/s")


@given(st.integers(0, 999), st.floats(0.1, 12), st.sampled_from([1, G]))
def test_no_motion_passes_for_gravity_nor_g_for_metres(watch, seed, shake, per_unit):
    wrist = Wrist(shake=shake, seed=seed)
    with pytest.raises(ValueError, match="gravity taken out"):
        watch(np.concatenate([wrist.linear / per_unit, wrist.gyro]), sampling_rate=25)
    with pytest.raises(ValueError, match='units="g"'):
        watch(wrist.x * times(1 / G, 1), sampling_rate=25)


def test_units_are_judged_beyond_a_still_start(watch):
    moving = Wrist(seconds=400).x
    x = np.concatenate([np.repeat(moving[:, :1] * times(1, 0), 25 * 900, 1), moving], 1)
    with pytest.raises(ValueError, match="deg/s"):
        watch(x * times(1, 180 / np.pi), sampling_rate=25)


@pytest.mark.parametrize(
    ("stated", "factors", "true"),
    [
        (("m/s^2", "rad/s"), (1 / G, 1), "g"),
        (("g", "rad/s"), (1, 1), "m/s^2"),
        (("m/s^2", "rad/s"), (1, 180 / np.pi), "deg/s"),
        (("m/s^2", "deg/s"), (1, 1), "rad/s"),
        (("LSB", "rad/s"), (4096 / G, 1), "g/4096"),
    ],
)
def test_a_wrong_unit_in_the_header_is_refused_until_the_user_gives_the_true_one(
    watch, tmp_path, stated, factors, true
):
    wrist, path = Wrist(turn=0.6, shake=0.1), tmp_path / "a.csv"
    names = [f"{name} ({stated[row // 3]})" for row, name in enumerate(NAMES)]
    pd.DataFrame((wrist.x * times(*factors)).T, pd.Index(wrist.t, name="time"), names).to_csv(path)
    with pytest.raises(ValueError, match="units="):
        watch(path)
    wrist.assert_read(watch, path, units=true)


@pytest.mark.parametrize(
    ("acc", "gyro", "factors"),
    [
        ("Acc {X} [mg]", "Gyro {X} [mDeg/s]", (1000 / G, 180_000 / np.pi)),
        ("acc_{x}_g", "gyro_{x}_dps", (1 / G, 180 / np.pi)),
        ("acc{x} (m s-2)", "gyr{x} (mdps)", (1, 180_000 / np.pi)),
        ("right_wrist_accel_{x} (m/s/s)", "right_wrist_gyro_{x} (degrees/sec)", (1, 180 / np.pi)),
        ("加速度{X}(g)", "角速度{X}(°/s)", (1 / G, 180 / np.pi)),
    ],
)
def test_other_spellings(watch, tmp_path, acc, gyro, factors):
    wrist = Wrist()
    columns = axes(gyro, wrist.gyro * factors[1], "zxy") | axes(acc, wrist.acc * factors[0], "yzx")
    pd.DataFrame({"time": wrist.t, **columns}).to_csv(tmp_path / "a.csv")
    wrist.assert_read(watch, tmp_path / "a.csv")


def test_apples_sign_can_be_given(watch):
    wrist = Wrist()
    wrist.assert_read(watch, wrist.x * times(-1 / G, 1), sampling_rate=25, units="-g")


@pytest.mark.parametrize("shake", [0.3, 12])
@pytest.mark.parametrize("part", ["linear", "acc"])
def test_gravity_that_is_logged_apart_is_counted_once(watch, shake, part):
    wrist = Wrist(shake=shake)
    columns = axes("acceleration {x}", getattr(wrist, part)) | axes("gravity {x}", wrist.gravity)
    wrist.assert_read(watch, pd.DataFrame({"time": wrist.t, **columns, **axes("gyro {x}", wrist.gyro)}))


def test_two_wrists_in_one_table_need_a_choice(watch):
    wrist = Wrist()
    with pytest.raises(ValueError, match=r"two sensors.*columns="):
        watch(
            pd.DataFrame(axes("left_acc_{x}", wrist.acc) | axes("right_acc_{x}", wrist.acc)), sampling_rate=25
        )


@pytest.mark.parametrize(
    ("factor", "step", "decimals"), [(8, 0.007622, 8), (8, 0.007622, 2), (1, 0.060976, 8)]
)
def test_the_apps_old_gyro_is_corrected_even_with_dropped_samples_or_rounding(
    tmp_path, factor, step, decimals
):
    wrist = Wrist(100, turn=0.5, shake=0.1)
    kept = np.random.default_rng(0).random(len(wrist.t)) > 0.1
    gyro = (np.rint(np.degrees(wrist.gyro) / factor / step) * step).round(decimals)
    for group, values in {"ACCELEROMETER": wrist.acc, "GYROSCOPE": gyro}.items():
        stamps = pd.Index(10**8 + np.arange(len(kept)) * 10_000, name="timestamp")
        pd.DataFrame(values.T, stamps, [*"XYZ"])[kept].to_csv(tmp_path / f"OpenEarable-0A00_{group}.csv")
    found = chew_hub.read(tmp_path).streams["imu"].data[3:]
    np.testing.assert_allclose(np.nanstd(found, 1), wrist.gyro.std(1), rtol=0.03)


def test_no_real_wrist_is_refused_and_each_is_in_g(watch, data):
    paths = sorted((data / "open" / "daily-sports").glob("*.npz"))[::3]
    for path in [*paths, *sorted((data / "check-only" / "bites" / "myo").glob("*.npz"))[::4]]:
        with np.load(path) as saved:
            x, rate = saved["x"][:6].astype(np.float32), saved["sampling_rate"].item()
        assert watch.preprocess(x, sampling_rate=rate).duration_s > 60
        with pytest.raises(ValueError, match="units="):
            watch.preprocess(x * times(1 / G, 1), sampling_rate=rate)
