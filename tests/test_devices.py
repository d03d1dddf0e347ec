"""Exports as each maker lays them out, and the containers that they come in."""

import bz2
import gzip
import io
import shutil
import struct
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.io

import chew_hub
from tests.turning_wrist import NAMES, START, G, Wrist, axes


@pytest.fixture(scope="module")
def watch(pipes):
    return pipes["chinese-cuisine"]


def rows(columns, separator=",", header=True, **options):
    return pd.DataFrame(columns).to_csv(index=False, sep=separator, header=header, **options)


def sensor_logger(folder, wrist, platform="ios", standardised=False, extra=None):
    """The phone lies elsewhere if there is an `extra` device."""
    folder.mkdir(exist_ok=True)
    sign, phone = -1 if platform == "ios" and not standardised else 1, Wrist(seed=9) if extra else wrist
    clock = {"time": START * 10**9 + np.rint(wrist.t * 1e9).astype(int), "seconds_elapsed": wrist.t}
    files = {"Accelerometer": sign * phone.linear, "Gravity": sign * phone.gravity, "Gyroscope": phone.gyro}
    if extra == "Wear OS":
        files |= {"WatchTotalAcceleration": wrist.acc, "WatchGyroscope": wrist.gyro}
    for name, values in files.items():
        (folder / f"{name}.csv").write_text(rows(clock | axes("{x}", values, "zyx")))
    if extra in ("WristMotion", "Headphone"):
        unit = 1 if standardised else -1 / G
        columns = axes("rotationRate{X}", wrist.gyro) | axes("acceleration{X}", wrist.linear * unit)
        columns |= axes("gravity{X}", wrist.gravity * (unit if extra == "WristMotion" else sign))
        (folder / f"{extra}.csv").write_text(rows(clock | columns))
    (folder / "Annotation.csv").touch()
    (folder / "Metadata.csv").write_text(
        f"version,device name,platform,standardisation\n3,x,{platform},{standardised}"
    )
    return folder


@pytest.mark.parametrize(
    ("platform", "standardised", "extra"),
    [
        ("ios", False, None),
        ("ios", True, None),
        ("android", False, None),
        ("ios", False, "WristMotion"),
        ("ios", True, "WristMotion"),
        ("android", False, "Wear OS"),
    ],
)
def test_sensor_logger_gives_the_watch_if_it_has_one_with_androids_sign(
    watch, tmp_path, platform, standardised, extra
):
    wrist = Wrist(shake=8)
    folder = sensor_logger(tmp_path / "lunch", wrist, platform, standardised, extra)
    packed = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "lunch")
    for source in (folder, packed):
        wrist.assert_read(watch, source)
        assert any("phone" in note for note in chew_hub.read(source).notes) == (extra is None)


@pytest.mark.parametrize("standardised", [False, True])
def test_sensor_loggers_headphones_are_an_earbuds_motion(watch, tmp_path, standardised):
    wrist = Wrist()
    path = sensor_logger(tmp_path, wrist, "ios", standardised, "Headphone") / "Headphone.csv"
    np.testing.assert_allclose(chew_hub.read(path).streams["imu"].data, wrist.x, atol=1e-4)
    with pytest.raises(ValueError, match=r"headphones.*use the task chewing-side"):
        watch(path)


def actigraph(wrist, header=True, stamps=False, epoch="00:00:00"):
    title = (
        f"--- Data File Created By ActiGraph GT9X ActiLife v6 date format dd/MM/yyyy at {wrist.rate} Hz ---\n"
        f"Serial Number: X\nStart Time 12:30:00\nStart Date 12/03/2026\nEpoch Period (hh:mm:ss) {epoch}\n"
        f"Current Battery Voltage: 4,11     Mode = 12\n{'-' * 50}\n"
    )
    clock = {"Timestamp": wrist.dates("%d/%m/%Y %H:%M:%S.%f")} if stamps else {}
    return title + rows(clock | axes("Accelerometer {X}", wrist.acc / G), header=header)


def with_ms_after_a_colon(wrist):
    return [stamp[:-3] for stamp in wrist.dates("%Y-%m-%d %H:%M:%S:%f")]


def geneactiv(wrist):
    title = [
        "Device Type,GENEActiv\0\0",
        "Measurement Frequency,40.0 Hz",
        "Range,-8 to 8",
        "Resolution,0.0039",
    ]
    columns = {
        "t": with_ms_after_a_colon(wrist),
        **axes("{x}", wrist.acc / G),
        "lux": 9,
        "button": 0,
        "°C": 30.5,
    }
    return "\n".join(title + [""] * 96) + "\n" + rows(columns, header=False)


def empatica(wrist):
    title = ", ".join([f"{START}.000000"] * 3) + "\n" + ", ".join([f"{wrist.rate}.000000"] * 3) + "\n"
    return title + rows(axes("{x}", wrist.acc / G * 64), header=False)


def shimmer(wrist):
    columns = {"RightArm_TimestampSync_Unix_CAL": 1000 * (START + wrist.t)}
    columns |= axes("RightArm_Accel_LN_{X}_CAL", wrist.acc) | axes("RightArm_Accel_WR_{X}_CAL", wrist.acc)
    columns |= axes("RightArm_Gyro_{X}_CAL", np.degrees(wrist.gyro)) | axes(
        "RightArm_Mag_{X}_CAL", wrist.gyro
    )
    header, body = rows(columns, lineterminator=",\n").split("\n", 1)
    return f'"sep=,"\n{header}\nms,{"m/(s^2)," * 6}{"deg/s," * 3}{"local_flux," * 3}\n{body}'


def xsens_dot(wrist):
    clock = {"PacketCounter": range(len(wrist.t)), "SampleTimeFine": (np.rint(wrist.t * 1e6) - 5e6) % 2**32}
    columns = clock | axes("Acc_{X}", wrist.acc) | axes("Gyr_{X}", np.degrees(wrist.gyro))
    return "sep=,\nDeviceTag:,wrist\nOutputRate:,40Hz\n\n" + rows(columns)


def xsens_mt(wrist, stamps):
    clock = {"PacketCounter": range(len(wrist.t)), "SampleTimeFine": 7e5 + wrist.t * 1e4 if stamps else None}
    columns = (
        clock | {"Year": None, "Second": None} | axes("Acc_{X}", wrist.acc) | axes("Gyr_{X}", wrist.gyro)
    )
    return f"// Start Time: Unknown\n// Update Rate: {wrist.rate}.0Hz\n" + rows(columns, "\t")


def androsensor(wrist):
    columns = axes("ACCELEROMETER {X} (m/s²)", wrist.acc) | axes(
        "LINEAR ACCELERATION {X} (m/s²)", wrist.linear
    )
    columns |= axes("GYROSCOPE {X} (°/s)", np.degrees(wrist.gyro)) | {"Satellites in range": "3 / 12"}
    clocks = {
        "Time since start in ms ": wrist.t * 1000,
        "YYYY-MO-DD HH-MI-SS_SSS": with_ms_after_a_colon(wrist),
    }
    return "sep=;\n" + rows(columns | clocks, ";")


EXPORTS = {
    "actigraph": (actigraph, 3, "2026-03-12T12:30:00"),
    "actigraph, no header": (lambda wrist: actigraph(wrist, header=False), 3, "2026-03-12T12:30:00"),
    "actigraph, stamps": (lambda wrist: actigraph(wrist, stamps=True), 3, "2026-03-12T12:30:00"),
    "geneactiv": (geneactiv, 3, "2026-03-12T12:30:00"),
    "empatica": (empatica, 3, "2026-03-12T12:30:00+00:00"),
    "shimmer": (shimmer, 6, "2026-03-12T12:30:00+00:00"),
    "xsens dot": (xsens_dot, 6, None),
    "xsens mt": (lambda wrist: xsens_mt(wrist, True), 6, None),
    "xsens mt, no stamps": (lambda wrist: xsens_mt(wrist, False), 6, None),
    "androsensor": (androsensor, 6, "2026-03-12T12:30:00"),
}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("device", EXPORTS)
def test_a_devices_export(watch, tmp_path, device, encoding):
    (write, count, start_time), wrist, path = EXPORTS[device], Wrist(40), tmp_path / "export.csv"
    path.write_text(write(wrist), encoding, newline="\r\n" if encoding == "cp1252" else "\n")
    wrist.assert_read(watch, path, count)
    assert chew_hub.read(path).start_time == start_time


def test_actigraphs_epoch_counts_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text(actigraph(Wrist(), epoch="00:01:00"))
    with pytest.raises(ValueError, match="export the raw data"):
        chew_hub.read(tmp_path / "a.csv")


def test_empaticas_archive_gives_its_accelerometer(watch, tmp_path):
    with zipfile.ZipFile(tmp_path / "e4.zip", "w") as archive:
        archive.writestr("ACC.csv", empatica(wrist := Wrist(32)))
        archive.writestr("BVP.csv", f"{START}.00\n64.00\n" + "0.5\n" * 999)
        archive.writestr("info.txt", "About these files")
    wrist.assert_read(watch, tmp_path / "e4.zip", 3)


@pytest.mark.parametrize("second_starts_s", [12, -9000])
def test_wisdms_raw_text_whatever_its_clock_does_between_activities(watch, tmp_path, second_starts_s):
    wrist = Wrist(20)
    stamps = np.rint((90_000 + wrist.t + (wrist.t >= 12) * (second_starts_s - 12)) * 1e9).astype(int)
    for sensor, values in {"accel": wrist.acc, "gyro": wrist.gyro}.items():
        columns = {"person": 7, "activity": np.where(wrist.t < 12, "H", "A"), "ns": stamps} | axes(
            "{x}", values
        )
        (tmp_path / sensor).mkdir()
        (tmp_path / sensor / f"data_7_{sensor}_watch.txt").write_text(
            rows(columns, header=False, lineterminator=";\n")
        )
    found = watch.preprocess(tmp_path / "accel" / "data_7_accel_watch.txt").streams["watch"].data
    assert found.shape[1] == 480 + 600 * (second_starts_s != 12)
    np.testing.assert_allclose(found[:, np.isfinite(found[0])], wrist.x, atol=1e-4)


def write_cwa(path, wrist):
    """An AX3 at 50 Hz and 8 g, unpacked, by Open Movement's description of the format."""
    code = 0x40 | 9
    header = bytearray(b"MD" + struct.pack("<HBHI", 1020, 0, 1, 1) + bytes(1013))
    header[36] = code
    counts, packets = np.rint(wrist.acc.T / G * 256).astype("<i2"), []
    for number, first in enumerate(range(0, len(counts), 80)):
        second = -(-first // 50)
        stamp = 26 << 26 | 3 << 22 | 12 << 17 | 12 << 12 | 30 << 6 | second
        fields = (508, 0, 1, number, stamp, 0, 300, 0, 200, code, 0x32, second * 50 - first, 80)
        packet = b"AX" + struct.pack("<HHIIIHHBBBBhH", *fields) + counts[first : first + 80].tobytes()
        packets.append(packet + struct.pack("<H", -int(np.frombuffer(packet, "<u2").sum()) % 2**16))
    path.write_bytes(header + b"".join(packets))
    return path


def test_axivity_needs_its_extra_and_says_so(watch, tmp_path, monkeypatch):
    path = write_cwa(tmp_path / "a.CWA", wrist := Wrist(50))
    monkeypatch.setattr("chew_hub.readers.devices.axivity._PACKETS_AT_ONCE", 4)
    wrist.assert_read(watch, path, 3, atol=0.03)
    assert chew_hub.read(path).start_time == "2026-03-12T12:30:00"
    monkeypatch.setitem(sys.modules, "cwa_reader_rs", None)
    with pytest.raises(ValueError, match=r"pip install 'chew-hub\[axivity\]'"):
        chew_hub.read(path)


def phyphox_workbook(path, wrist):
    with pd.ExcelWriter(path) as book:
        for sheet, name, values in [
            ("Accelerometer", "Acceleration {x} (m/s^2)", wrist.acc),
            ("Gyroscope", "Gyroscope {x} (rad/s)", wrist.gyro),
        ]:
            pd.DataFrame({"Time (s)": wrist.t} | axes(name, values)).to_excel(
                book, sheet_name=sheet, index=False
            )
        pd.DataFrame({"property": ["deviceModel"] * 40, "value": "unknown"}).to_excel(
            book, sheet_name="Metadata Device"
        )


def dated(wrist):
    return wrist.frame(time=pd.to_datetime(wrist.dates("%Y-%m-%d %H:%M:%S.%f")))


CONTAINERS = {
    "a.csv.gz": lambda path, wrist: wrist.frame().to_csv(path),
    "a.CSV.bz2": lambda path, wrist: path.write_bytes(bz2.compress(wrist.frame().to_csv().encode())),
    "one.zip": lambda path, wrist: wrist.frame().to_csv(
        path, compression={"method": "zip", "archive_name": "a.csv"}
    ),
    "dates.xlsx": lambda path, wrist: dated(wrist).to_excel(path, startrow=2, startcol=1, index=False),
    "phyphox.xlsx": phyphox_workbook,
    "plain.parquet": lambda path, wrist: wrist.frame(note="lunch").to_parquet(path),
    "index.parquet": lambda path, wrist: (
        dated(wrist).set_index("time").rename_axis(None).tz_localize("CET").to_parquet(path)
    ),
    "rate.npz": lambda path, wrist: np.savez(path, x=wrist.x, fs=25, bites=np.ones((9, 2))),
    "named.npz": lambda path, wrist: np.savez_compressed(path, gyro=wrist.gyro.T, acc=wrist.acc.T, t=wrist.t),
    "times.mat": lambda path, wrist: scipy.io.savemat(path, {"data": wrist.x.T, "time": wrist.t}),
    "struct.mat": lambda path, wrist: scipy.io.savemat(
        path, {"s": dict(zip(NAMES, wrist.x, strict=True)) | {"Fs": 25}}
    ),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_container_gives_the_tables_motion_and_a_broken_one_an_error(watch, tmp_path, name):
    CONTAINERS[name](path := tmp_path / name, wrist := Wrist())
    wrist.assert_read(watch, path)
    path.write_bytes(path.read_bytes()[:140])
    with pytest.raises(ValueError, match=name):
        chew_hub.read(path)


def test_several_signals_in_one_file_need_a_choice(watch, tmp_path):
    left, right = Wrist(), Wrist(seed=1)
    np.savez(tmp_path / "a.npz", left=left.x, right=right.x, sampling_rate=25)
    with pytest.raises(ValueError, match=r"left, right.*columns="):
        watch(tmp_path / "a.npz")
    right.assert_read(watch, tmp_path / "a.npz", columns="right")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("monday.csv", "../friday.csv"):
            archive.writestr(name, left.frame().to_csv())
    with pytest.raises(ValueError, match=r"a\.zip holds 2 recordings"):
        watch(tmp_path / "a.zip")


def test_a_packed_file_that_was_cut_keeps_what_is_whole(tmp_path):
    packed = gzip.compress(Wrist().frame().to_csv(index=False).encode())
    (tmp_path / "a.csv.gz").write_bytes(packed[: len(packed) // 2])
    recording = chew_hub.read(tmp_path / "a.csv.gz")
    assert recording.duration_s == pytest.approx(12, abs=1) and "truncated" in recording.notes[0]


def test_an_archive_is_limited_by_its_unpacked_size(tmp_path, monkeypatch):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.csv", "time,a\n")
        archive.infolist()[0].file_size = 5 * 10**9
    (tmp_path / "a.zip").write_bytes(packed.getvalue())
    (tmp_path / "a.xlsx").write_bytes(packed.getvalue())
    (tmp_path / "a.npz").write_bytes(packed.getvalue())
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"time,a\n" + b"1,2\n" * 10**6))
    monkeypatch.setattr("chew_hub.readers.formats.text.MAX_TABLE_BYTES", 10**6)
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="unpacked, is larger than the limit"):
            chew_hub.read(path)
