"""A study's list, the options that every way in shares, and an account of every file."""

import io
import json
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

import chew_hub
from chew_hub.cli import main
from chew_hub.readers.studies.discovery import find_recordings, other_files
from chew_hub.readers.studies.metadata import read_cohort
from chew_hub.sensors.devices import AUDIO_LAYOUT, CUISINE_LAYOUT
from tests.cases import CASES
from tests.test_devices import sensor_logger
from tests.turning_wrist import G, Wrist


@pytest.mark.parametrize("cell", ["8.000", "8,000", "44.100"])
def test_a_rate_that_could_be_thousands_is_refused_unless_the_file_settles_it(tmp_path, cell):
    (path := tmp_path / "metadata.csv").write_text(f"file;sampling_rate\na.npy;{cell}\n")
    with pytest.raises(ValueError, match=f"line 2: sampling_rate '{cell}' is ambiguous"):
        read_cohort(path)
    path.write_text(f"file;sampling_rate\na.npy;{cell}\nb.npy;12{',' if '.' in cell else '.'}5\n")
    assert [entry.cells["sampling_rate"] for entry in read_cohort(path)] == [int(cell[:-4] + cell[-3:]), 12.5]


def test_a_workbook_lists_a_study(tmp_path):
    rows = {
        "File": ["a.npy"],
        "Subject": [7],
        "Sampling rate": [12.125],
        "Date": [pd.Timestamp("2026-02-01")],
    }
    with pd.ExcelWriter(tmp_path / "Metadata.xlsx") as book:
        pd.DataFrame({"About": ["The list is on the next sheet"]}).to_excel(book, sheet_name="Read me")
        pd.DataFrame(rows).to_excel(book, sheet_name="List", index=False, startrow=1)
    assert read_cohort(tmp_path / "Metadata.xlsx")[0].cells == {
        "subject": "7",
        "sampling_rate": 12.125,
        "date": "2026-02-01",
    }
    np.save(tmp_path / "a.npy", Wrist().x)
    assert chew_hub.load_dataset("watch", data_dir=tmp_path)["train"]["subject"] == ["7"]


@pytest.mark.parametrize(
    "options",
    [
        {"columns": "4,5,6,1,2,3", "units": "g,deg/s", "sampling_rate": 50},
        {"channels": "gyro_x,gyro_y,gyro_z,acc_x,acc_y,acc_z", "units": "g,deg/s", "sampling_rate": 50},
    ],
)
def test_the_call_read_the_command_and_the_list_take_the_same_options(pipes, tmp_path, capsys, options):
    pipe, x, path = pipes["chinese-cuisine"], CASES["chinese-cuisine"]().x[:, :3000], tmp_path / "a.csv"
    np.savetxt(path, np.concatenate([np.degrees(x[3:]), x[:3] / G]).T)
    expected = pipe(path, **options)
    assert [w["label"] for w in expected["windows"]] == [
        w["label"] for w in pipe(x, sampling_rate=50)["windows"]
    ]
    assert pipe(chew_hub.read(path, **options)) == expected
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    assert main(["analyze", "chinese-cuisine", str(path), "--json", *flags]) == 0
    pd.DataFrame([{"file": "a.csv", **options}]).to_csv(tmp_path / "metadata.csv", index=False)
    assert main(["analyze", "chinese-cuisine", str(tmp_path), "--json"]) == 0
    assert list(map(json.loads, capsys.readouterr().out.splitlines())) == [expected] * 2


def test_a_misspelt_channel_or_a_files_option_on_an_array_is_refused(pipes, tmp_path):
    np.save(tmp_path / "a.npy", x := CASES["chewing-side"]().x[::2, :40_000])
    with pytest.raises(ValueError, match="no channel 'rigth_inner'"):
        pipes["chewing-side"](
            chew_hub.read(tmp_path / "a.npy", sampling_rate=8000, channels="left_inner,rigth_inner")
        )
    with pytest.raises(ValueError, match="columns= says how to read a file"):
        pipes["chewing-side"](x, sampling_rate=8000, columns="1")


def test_every_file_is_analysed_failed_or_listed_even_on_a_cp1252_console(tmp_path, monkeypatch):
    study, out = tmp_path / "study", tmp_path / "study" / "out"
    table = CASES["oco-chewing"]().write(study / "P1" / "饺子")
    for name in (
        "P1/饺子.eaf",
        "P1/photo.jpg",
        "P1/talk.m4a",
        "P2/bad.zip",
        "P2/.DS_Store",
        "P3/spare.csv",
        "README.txt",
    ):
        (study / name).parent.mkdir(exist_ok=True)
        (study / name).write_text("text")
    (study / "P3" / "metadata.csv").write_text("file,subject\npacked.zip,P3\n")
    with zipfile.ZipFile(study / "P3" / "packed.zip", "w") as archive:
        archive.write(table, "lunch.csv")
    monkeypatch.setattr(
        sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    )
    monkeypatch.chdir(study)
    files = sorted(path.relative_to(study).as_posix() for path in study.rglob("*") if path.is_file())
    for _ in range(2):
        assert main(["analyze", "oco-chewing", ".", "--out", "out"]) == 1
        done, failed, others = (
            pd.read_csv(out / f"{name}.csv") for name in ("recordings", "failures", "other_files")
        )
        assert done["recording"].tolist() == ["P1/饺子.csv", "packed.zip"]
        assert sorted(["P1/饺子.csv", "P3/packed.zip", *failed["recording"], *others["file"]]) == files
    reasons = others.set_index("file")["reason"]
    assert "cannot be unpacked" in failed["cause"].item() and "not listed" in reasons["P3/spare.csv"]
    assert "photo.jpg" in (out / "index.html").read_text() and b"\\u997a" in console.buffer.getvalue()


def test_an_export_hides_neither_its_sound_nor_the_recordings_below_it(tmp_path):
    sensor_logger(sensor_logger(tmp_path / "P1", Wrist(), extra="WristMotion") / "friday", Wrist())
    (tmp_path / "P1" / "Microphone.m4a").touch()
    (tmp_path / "week.gt3x").write_text("ActiGraph's own format")
    entries = find_recordings([tmp_path], CUISINE_LAYOUT)
    assert [entry.name for entry in entries] == ["week.gt3x", "P1", "P1/friday"]
    unused = {
        path.name for path in other_files([tmp_path], entries, CUISINE_LAYOUT) if path.parent.name == "P1"
    }
    assert unused == {path.name for path in (tmp_path / "P1").glob("*.*")} - {"WristMotion.csv"}
    with pytest.raises(ValueError, match="export raw CSV"):
        entries[0].read()
    assert "P1/Microphone.m4a" in [entry.name for entry in find_recordings([tmp_path], AUDIO_LAYOUT)]
