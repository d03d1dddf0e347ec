"""`chew-hub analyze --out`, from a folder of files to tables and pages."""

import json
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile
from distributed import LocalCluster

import chew_hub
from chew_hub.cli import main
from chew_hub.report import plot_foods, plot_sides, plot_timeline, write_report
from chew_hub.task import TASKS
from tests.cases import CASES
from tests.conftest import side_takes
from tests.oe_writer import pcm, write_oe
from tests.plain_wearer import RATE, plain_chewing

SCRIPT = "<script>alert(1)<script>"


def analyze(task, path, out, *options):
    return main(
        [
            "analyze",
            task,
            str(path),
            "--out",
            str(out),
            *options,
            *["--no-transcribe"] * (task == "speech-eating"),
        ]
    )


def table(out, name):
    return pd.read_csv(out / f"{name}.csv")


@pytest.mark.parametrize("task", TASKS)
def test_every_output_of_a_recording_agrees_with_the_pipeline_and_keeps_text_as_text(
    task, pipes, tmp_path, browser
):
    case = CASES[task]()
    holed = replace(case, x=np.insert(case.x, [case.x.shape[1] // 2] * 15 * case.rate, np.nan, axis=1))
    path = holed.write(tmp_path / "in" / f"=1+1{SCRIPT}")
    (tmp_path / "in" / "metadata.csv").write_text(f"file,subject,label\n{path.name},=1+1,{SCRIPT}\n")
    out = tmp_path / "out"
    assert analyze(task, tmp_path / "in", out) == 0
    row = table(out, "recordings").iloc[0]
    assert (row["recording"], row["subject"], row["label"]) == (f"'{path.name}", "'=1+1", SCRIPT)

    saved, expected = (
        json.loads((out / row["folder"] / "result.json").read_text()),
        pipes[task](path, **case.options),
    )
    run = saved.pop("run")
    assert saved == expected
    assert run["version"] == chew_hub.__version__ and run["checkpoint"].startswith(task)
    assert row[case.measure] == expected["summary"][case.measure] == table(out, "people")[case.measure][0]
    for name in ("windows", "segments", "events"):
        written = table(out / row["folder"], name)
        assert written[["start", "end", "label"]].values.tolist() == [
            [p["start"], p["end"], p["label"]] for p in TASKS[task].shown(expected)[name]
        ]
        assert (written["checkpoint"] == run["checkpoint"]).all()
    track = pd.read_csv(out / row["folder"] / "labels.txt", sep="\t", names=["start", "end", "label"])
    assert (track["label"] == "chew").sum() == expected["summary"].get("chew_count", 0)
    assert "missing" in set(track["label"]) and not {"left", "right"} & set(track["label"])

    page, requests = browser.new_page(viewport={"width": 700, "height": 900}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((out / "index.html").as_uri())
    assert not page.locator("script").count()
    page.get_by_role("link", name=path.name).click()
    assert page.locator("h1").inner_text() == path.name
    assert (
        "of eating" if task == "chinese-cuisine" else f"{expected['summary']['chew_count']} chews"
    ) in page.locator("p").first.inner_text()
    assert expected["model"]["trained_on"] in page.locator("p").nth(1).inner_text()
    page.wait_for_selector("#close-up[data-ready]")
    assert page.locator("figure svg").count() == 2 and page.locator("svg #gaps").first.is_visible()
    assert case.is_sound or "12:01" in page.locator("svg").first.text_content()
    assert not page.locator("script", has_text="alert(1)").count() and len(requests) == 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    assert page.pdf().count(b"/Type /Page\n") in (1, 2)


def test_withheld_sides_are_only_in_the_results_own_windows_and_chews(tmp_path, capsys):
    soundfile.write(tmp_path / "a.wav", plain_chewing(3, [("left", 20), ("right", 20)])[0].T, RATE, "FLOAT")
    assert analyze("chewing-side", tmp_path / "a.wav", tmp_path / "out") == 0
    (folder,) = (path.parent for path in tmp_path.glob("out/*/result.json"))
    result = json.loads((folder / "result.json").read_text())
    assert {window["label"] for window in result["windows"]} >= {"left", "right"}
    assert {chew["side"] for chew in result["events"]} >= {"left", "right"}
    assert result["summary"]["left_s"] is result["summary"]["right_s"] is None
    assert "left" not in capsys.readouterr().out.replace(str(tmp_path), "")
    for name in ("windows.csv", "segments.csv", "events.csv", "labels.txt"):
        assert "left" not in (text := (folder / name).read_text()) and "right" not in text
    assert table(folder, "segments")["chew_count"].tolist() == [result["summary"]["chew_count"]]


def test_only_the_person_with_takes_is_calibrated_and_shown_sides(tmp_path, meal):
    rows = ["file,subject,label,calibration,date"]
    for side, takes in side_takes().items():
        for number, take in enumerate(takes):
            soundfile.write(tmp_path / f"{side}{number}.wav", take.T, RATE, "FLOAT")
            rows.append(f"{side}{number}.wav,Ana,{side},yes,")
    for name, person, date in (
        ("a", "ana", "13/05/2026"),
        ("b", "ANA", "02/06/2026"),
        ("c", "Bo", ""),
        ("d", "Cy", ""),
    ):
        soundfile.write(tmp_path / f"{name}.wav", meal.T, RATE, "FLOAT")
        rows.append(f"{name}.wav,{person},,,{date}")
    soundfile.write(tmp_path / "lone.wav", meal.T, RATE)
    (tmp_path / "metadata.csv").write_text("\n".join([*rows, "lone.wav,Cy,left,yes,"]))
    out = tmp_path / "out"
    assert analyze("chewing-side", tmp_path, out) == 1
    people, recordings = table(out, "people").set_index("subject"), table(out, "recordings")
    assert people["calibrated"].to_dict() == {"Ana": True, "Bo": False, "Cy": False}
    assert people["left_share"]["Ana"] == pytest.approx(0.6, abs=0.03)
    assert people.loc[["Bo", "Cy"], ["left_share", "left_s"]].isna().all().all()
    assert "two takes" in table(out, "failures")["cause"].item()
    assert table(out, "days")["date"].tolist() == ["2026-05-13", "2026-06-02"]
    assert "Ana, day by day" in (out / "index.html").read_text()
    pages = [(out / folder / "report.html").read_text() for folder in recordings["folder"]]
    assert (
        ["90% interval" in page for page in pages]
        == [">left<" in page for page in pages]
        == [True, True, False, False]
    )


def test_calibrated_people_are_checked_as_they_are_analysed_and_keep_no_old_name(tmp_path, meal):
    rows = ["file,subject,label,calibration"]
    for person in ("Ana", "Bo"):
        for side, takes in side_takes().items():
            for number, take in enumerate(takes):
                soundfile.write(tmp_path / f"{person}{side}{number}.wav", take.T, RATE, "FLOAT")
                rows.append(f"{person}{side}{number}.wav,{person},{side},yes")
    for person in ("Ana", "Bo", "Cy"):
        soundfile.write(tmp_path / f"{person}.wav", meal.T, RATE, "FLOAT")
        (tmp_path / f"{person}.txt").write_text("0\t30\tleft\n40\t60\tright\n")
        rows.append(f"{person}.wav,{person},,")
    for name in ("Bo", "P2"):
        (tmp_path / "metadata.csv").write_text("\n".join(rows).replace(",Bo,", f",{name},"))
        assert analyze("chewing-side", tmp_path, tmp_path / "out") == 0
    assert sorted(path.name for path in tmp_path.glob("out/calibrations/*")) == ["Ana", "P2"]
    check = [
        "evaluate",
        "chewing-side",
        str(tmp_path),
        "--model",
        "bundled",
        "--out",
        str(tmp_path / "check"),
    ]
    assert main(check) == 0
    checked, analysed = table(tmp_path / "check", "people"), table(tmp_path / "out", "people")
    assert checked["left_share_found"].equals(analysed["left_share"])
    assert checked["left_share_labelled"].tolist()[:2] == [0.6, 0.6]


def test_a_rerun_skips_what_is_done_unless_the_file_model_or_options_changed(tmp_path, pipes, capsys):
    case, out = CASES["oco-chewing"](), tmp_path / "in" / "out"
    paths = [case.write(tmp_path / "in" / person / "lunch") for person in ("P1", "P2")]
    (tmp_path / "in" / "P2" / "broken.csv").write_text("time,a\n1,oops\n")

    def counts(*options):
        assert analyze("oco-chewing", tmp_path / "in", out, *options) == 1
        return capsys.readouterr().err.splitlines()[-1].partition(";")[0]

    assert counts() == "2 analysed, 0 skipped as done, 1 failed"
    first = (out / "recordings.csv").read_text()
    assert table(out, "recordings")["subject"].tolist() == ["P1", "P2"]
    assert counts() == "0 analysed, 2 skipped as done, 1 failed"
    assert (out / "recordings.csv").read_text() == first
    paths[0].write_text(paths[0].read_text().replace("2026-05-04", "2026-05-05"))
    assert counts() == "1 analysed, 1 skipped as done, 1 failed"
    next(out.glob("*/events.csv")).unlink()
    assert counts() == "1 analysed, 1 skipped as done, 1 failed"
    assert counts("--columns", "c0,c1").startswith("2 analysed")
    pipes["oco-chewing"].save_pretrained(model := tmp_path / "model")
    (model / "config.json").write_text(
        (model / "config.json").read_text().replace('"gate_offset": -0.5', '"gate_offset": -0.4')
    )
    assert counts("--columns", "c0,c1", "--model", str(model)).startswith("2 analysed")
    assert not list(out.rglob("*.partial"))


def test_two_folders_with_one_file_name_stay_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for day in ("monday", "friday"):
        CASES["oco-chewing"]().write(tmp_path / day / "lunch")
    assert main(["analyze", "oco-chewing", "monday", "friday", "--out", "out"]) == 0
    recordings = table(tmp_path / "out", "recordings")
    assert recordings["recording"].tolist() == ["monday/lunch.csv", "friday/lunch.csv"]
    assert recordings["folder"].nunique() == 2


def test_outputs_among_the_recordings_are_not_taken_for_recordings(tmp_path):
    CASES["oco-chewing"]().write(tmp_path / "lunch")
    assert [analyze("oco-chewing", tmp_path, tmp_path) for _ in range(2)] == [0, 0]
    assert table(tmp_path, "recordings")["recording"].tolist() == ["lunch.csv"]


def test_jobs_and_a_dask_cluster_give_the_same_table(tmp_path):
    for name in "abc":
        CASES["oco-chewing"]().write(tmp_path / "in" / name)
    with LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address=None,
    ) as cluster:
        for name, options in {
            "one": [],
            "two": ["--jobs", "2"],
            "dask": ["--dask", cluster.scheduler_address],
        }.items():
            assert analyze("oco-chewing", tmp_path / "in", tmp_path / name, *options) == 0
    assert len({(tmp_path / name / "recordings.csv").read_text() for name in ("one", "two", "dask")}) == 1


def test_earbuds_are_paired_by_side_and_time_and_an_unclear_pair_is_refused(tmp_path):
    sound = plain_chewing(0, [("left", 6)])[0]
    starts = {
        "left_01": 0,
        "right_07": 1,
        "left_02": 3600,
        "right_03": 3601,
        "left_04": 7200,
        "right_05": 7201,
        "right_06": 7202,
        "left_09": 9000,
    }
    for name, start_s in starts.items():
        write_oe(
            tmp_path / f"{name}.oe",
            3,
            (1_780_000_000 + start_s) * 10**6,
            mic=pcm(sound[:2] if "left" in name else sound[2:]),
        )
    out = tmp_path / "out"
    assert analyze("chewing-side", tmp_path, out, "--timezone", "Asia/Tokyo") == 1
    recordings = table(out, "recordings")
    assert recordings["recording"].tolist() == [
        "left_01.oe + right_07.oe",
        "left_02.oe + right_03.oe",
        "left_09.oe",
    ]
    assert recordings["start_time"][0] == "2026-05-29T05:26:40.000+09:00"
    assert table(out, "failures")["recording"].tolist() == ["left_04.oe", "right_05.oe", "right_06.oe"]


@pytest.mark.parametrize("task", ["oco-chewing", "chinese-cuisine"])
def test_a_recording_past_midnight_is_shared_between_its_days(task, tmp_path):
    case = CASES[task]()
    case.write(tmp_path / "in" / "P1" / "night", "2026-05-04 23:59:30")
    assert analyze(task, tmp_path / "in", tmp_path / "out") == 0
    days, whole = table(tmp_path / "out", "days"), table(tmp_path / "out", "recordings")
    assert (days["date"].tolist(), days["duration_s"][0]) == (["2026-05-04", "2026-05-05"], 30)
    assert days[case.measure].min() > 0 and days[case.measure].sum() == pytest.approx(whole[case.measure][0])


@pytest.mark.parametrize("suffix", ["flac", "ogg", "mp3"])
def test_compressed_sound_gives_the_wavs_chews(pipes, tmp_path, suffix):
    case = CASES["speech-eating"]()
    with soundfile.SoundFile(tmp_path / f"a.{suffix}", "w", case.rate, 1) as file:
        for block in np.array_split(case.x[0], 40):
            file.write(block)
    found, clean = (
        pipes[case.task](x, sampling_rate=case.rate, transcribe=False)["summary"]
        for x in (tmp_path / f"a.{suffix}", case.x)
    )
    assert found["chew_count"] == pytest.approx(clean["chew_count"], abs=2)
    assert found["missing_s"] == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["gone.csv"], "gone.csv: No such file"),
        (["empty"], "holds no recording"),
        (["a.csv", "--model", "nowhere"], "neither a checkpoint"),
        (["a.csv", "--no-transcribe"], "for speech-eating"),
        (["a.csv", "--timezone", "Mars"], "unknown time zone"),
        (["a.csv", "--columns", "jaw"], "no column 'jaw'"),
        (["a.csv", "--out", "a.csv"], "a.csv"),
        (["a.csv", "--out", "."], "people.csv would be written over"),
    ],
)
def test_a_mistake_is_one_line_and_harms_nothing(tmp_path, monkeypatch, capsys, options, cause):
    monkeypatch.chdir(tmp_path)
    CASES["oco-chewing"]().write(tmp_path / "a")
    (tmp_path / "empty").mkdir()
    (tmp_path / "people.csv").write_text("mine")
    assert main(["analyze", "oco-chewing", *options]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert (tmp_path / "people.csv").read_text() == "mine"


def test_plots_from_python_keep_odd_labels_as_text_and_draw_no_withheld_sides(pipes, meal, tmp_path):
    with pytest.raises(ValueError, match="no sides to draw"):
        plot_sides(pipes["chewing-side"](meal, sampling_rate=RATE))
    result = pipes["chinese-cuisine"](CASES["chinese-cuisine"]().x, sampling_rate=50)
    food = next(iter(result["summary"]["foods"]))
    result = json.loads(json.dumps(result).replace(f'"{food}"', '"<b>$饺_{$"'))
    assert "<b>$饺_{$" in [label.get_text() for label in plot_timeline(result).axes[0].get_yticklabels()]
    with warnings.catch_warnings(
        action="error"
    ):  # matplotlib warns of each character that it draws as a box.
        for plot in (plot_timeline, plot_foods):
            plot(result).savefig(tmp_path / "plot.png")
    write_report(result, tmp_path / "page.html")
    assert "<b>$" not in (tmp_path / "page.html").read_text()
    assert (tmp_path / "page.html").read_text().count("&lt;b&gt;$饺_{$") == 3
