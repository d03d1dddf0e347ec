"""Tables with the headers that phone and watch loggers write."""

import numpy as np
import pandas as pd
import pytest

import chew_hub

G, START = 9.80665, 1_780_000_000
SECONDS = np.arange(1000) / 50
GRAVITY = G * np.stack([np.sin(SECONDS / 4), 0 * SECONDS, np.cos(SECONDS / 4)])
LINEAR, GYRO = np.random.default_rng(0).normal(0, 0.3, (2, 3, 1000))
ACC, NS = GRAVITY + LINEAR, START * 10**9 + np.arange(1000) * 20_000_000


def axes(pattern, values, order="xyz"):
    return {pattern.format(x=axis, X=axis.upper()): values["xyz".index(axis)] for axis in order}


def sensor_logger(values):
    return {"time": NS, "seconds_elapsed": SECONDS, **axes("{x}", values, "zyx")}


def metawear(unit, values):
    stamps = pd.to_datetime(NS).strftime("%Y-%m-%dT%H:%M:%S.%f")
    return {
        "epoch (ms)": NS // 10**6,
        "time (01:00)": stamps,
        "elapsed (s)": SECONDS,
        **axes(f"{{x}}-axis ({unit})", values),
    }


LOGGERS = {
    "sensor logger": {
        "Accelerometer": sensor_logger(LINEAR),
        "AccelerometerUncalibrated": sensor_logger(ACC + 1),
        "Gravity": sensor_logger(GRAVITY),
        "Gyroscope": sensor_logger(GYRO),
        "Magnetometer": sensor_logger(40 + GYRO),
        "Metadata": {"version": [3], "device name": ["phone"]},
    },
    "sensor logger, total": {
        "Accelerometer": sensor_logger(LINEAR),
        "TotalAcceleration": sensor_logger(ACC),
        "Gyroscope": sensor_logger(GYRO),
    },
    "phyphox": {
        "Accelerometer": {"Time (s)": SECONDS, **axes("Acceleration {x} (m/s^2)", ACC)},
        "Linear Acceleration": {"Time (s)": SECONDS, **axes("Linear Acceleration {x} (m/s^2)", LINEAR)},
        "Gyroscope": {"Time (s)": SECONDS, **axes("Gyroscope {x} (rad/s)", GYRO)},
    },
    "metawear": {
        "P1_MetaWear_Accelerometer_50.000Hz_1.4.4": metawear("g", ACC / G),
        "P1_MetaWear_Gyroscope_25.000Hz_1.4.4": metawear("deg/s", np.degrees(GYRO)),
    },
    "plain": {
        "watch_accelerometer": {"timestamp": NS // 10**6, **axes("{x}", ACC)},
        "watch_gyroscope": {"timestamp": NS // 10**6, **axes("{x}", GYRO)},
    },
    "physics toolbox": {
        "log": {
            "time": SECONDS,
            **axes("gF{x}", ACC / G),
            **axes("a{x}", LINEAR),
            **axes("w{x}", GYRO),
            **axes("B{x}", GYRO + 9),
        }
    },
    "apple watch": {
        "WristMotion": {
            "time": NS,
            **axes("rotationRate{X}", GYRO),
            **axes("gravity{X}", -GRAVITY / G),
            **axes("acceleration{X}", -LINEAR / G),
            **axes("quaternion{X}", GYRO),
        }
    },
    "one table": {
        "log": {
            "t": SECONDS,
            **axes("Gyro {X} [°/s]", np.degrees(GYRO)),
            **axes("Accel {X} [mg]", 1000 * ACC / G),
            "battery": SECONDS,
        }
    },
}


def write(folder, files):
    for name, columns in files.items():
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)
    return folder if len(files) > 1 else folder / f"{name}.csv"


def assert_true_motion(pipes, source, **options):
    stream = pipes["chinese-cuisine"].preprocess(source, **options).streams["watch"]
    assert stream.sampling_rate == 50
    order = np.argsort(stream.channels)
    np.testing.assert_allclose(stream.data[order], np.concatenate([ACC, GYRO]), atol=1e-4)


@pytest.mark.parametrize("logger", LOGGERS)
def test_a_loggers_export_gives_acceleration_with_gravity_and_angular_rate(pipes, tmp_path, logger):
    assert_true_motion(pipes, write(tmp_path, LOGGERS[logger]))


def test_acceleration_without_gravity_is_refused(tmp_path):
    with pytest.raises(ValueError, match="gravity taken out"):
        chew_hub.read(
            write(tmp_path, {"Accelerometer": sensor_logger(LINEAR), "Gyroscope": sensor_logger(GYRO)})
        )


@pytest.mark.parametrize(
    "columns",
    [
        "Zeit,B1,B2,B3,D1,D2,D3",
        "1,6,7,8,3,4,5",
        "gyro_x=D1,gyro_y=d2,gyro_z=D3,acc_x=B1,acc_y=B2,acc_z=B3,time=Zeit",
    ],
)
def test_any_other_table_is_read_by_naming_its_columns(pipes, tmp_path, columns):
    table = {
        "Zeit": SECONDS,
        "Akku": 90 - SECONDS,
        **dict(zip(["D1", "D2", "D3", "B1", "B2", "B3"], [*GYRO, *ACC / G], strict=True)),
    }
    path = write(tmp_path, {"log": table})
    assert_true_motion(pipes, chew_hub.read(path, columns=columns), units="g")
    with pytest.raises(ValueError, match="no column 'B4'; it has Zeit"):
        chew_hub.read(path, columns="B4")


@pytest.mark.parametrize(
    ("spelling", "start_time"),
    [
        ("%Y-%m-%d %H:%M:%S.%f", "2026-05-28T20:26:40"),
        ("%Y-%m-%dT%H:%M:%S.%f+09:00", "2026-05-28T20:26:40+09:00"),
        ("%H:%M:%S.%f", "20:26:40"),
    ],
)
def test_the_start_time_is_the_files_own_clock(tmp_path, spelling, start_time):
    recording = chew_hub.read(
        write(tmp_path, {"log": {"time": pd.to_datetime(NS).strftime(spelling), "a": GYRO[0]}})
    )
    assert recording.start_time == start_time


@pytest.mark.parametrize(("name", "size"), [("big.csv", 5e9), ("big.oe", 17e9)])
def test_a_file_past_its_limit_is_refused_unread(tmp_path, name, size):
    with (tmp_path / name).open("wb") as file:
        file.truncate(int(size))
    with pytest.raises(ValueError, match="larger than the limit"):
        chew_hub.read(tmp_path / name)
