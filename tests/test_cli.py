import json

import pytest
import soundfile

from chew_hub.cli import main
from tests.conftest import side_takes
from tests.plain_wearer import RATE
from tests.test_oe import write_pair


def test_the_demo_finds_the_true_preference(capsys):
    assert main(["demo"]) == 0
    row = next(line for line in capsys.readouterr().out.splitlines() if "preference" in line)
    assert row.split() == ["preference", "left", "left"]


@pytest.mark.parametrize(("task", "measure"), [("oco-chewing", "chews"), ("chinese-cuisine", "Congee")])
def test_the_other_demos_come_near_the_truth(capsys, task, measure):
    assert main(["demo", task]) == 0
    row = next(line for line in capsys.readouterr().out.splitlines() if line.startswith(f"  {measure} "))
    measured, truth = map(float, row.split()[-2:])
    assert measured == pytest.approx(truth, rel=0.15)


def test_calibrate_then_analyze_a_pair(tmp_path, meal, capsys):
    command = ["calibrate", "chewing-side", "--out", str(tmp_path / "me")]
    for side, takes in side_takes().items():
        for number, take in enumerate(takes):
            command += [
                "--take",
                side,
                *map(str, write_pair(tmp_path, take, 3.0, name=f"take{len(command)}{number}")),
            ]
    assert main(command) == 0
    capsys.readouterr()
    left, right = write_pair(tmp_path, meal, 12.5, late_s=0.25)
    assert (
        main(["analyze", "chewing-side", str(right), str(left), "--model", str(tmp_path / "me"), "--json"])
        == 0
    )
    summary = json.loads(capsys.readouterr().out)["summary"]
    assert summary["left_share"] == pytest.approx(0.6, abs=0.03)
    assert summary["clock_offset_s"] == pytest.approx(12.5, abs=1e-3)


def test_a_bad_file_is_one_line_and_the_others_go_on(tmp_path, meal, capsys):
    paths = [tmp_path / folder / "meal.wav" for folder in "abc"]
    for path in paths:
        path.parent.mkdir()
        soundfile.write(path, meal[0], RATE)
    paths[1].write_text("not sound")
    assert main(["analyze", "chewing-side", *map(str, paths), "--out", str(tmp_path / "out")]) == 1
    errors = [line for line in capsys.readouterr().err.splitlines() if line.startswith("chew-hub:")]
    assert len(errors) == 1
    assert str(paths[1]) in errors[0]
    results = [json.loads(file.read_text()) for file in tmp_path.glob("out/*/result.json")]
    assert [result["summary"]["duration_s"] for result in results] == [60, 60]


def test_pairs_are_matched_by_name_and_never_guessed(tmp_path, meal, capsys):
    pairs = [
        write_pair(tmp_path, meal[:, : 5 * RATE], offset_s, name=name)
        for offset_s, name in ((1, "a"), (2, "b"))
    ]
    paths = [pairs[0][0], pairs[1][1], pairs[1][0], pairs[0][1]]
    assert main(["analyze", "chewing-side", *map(str, paths), "--json"]) == 0
    assert [round(result["summary"]["clock_offset_s"]) for result in json.loads(capsys.readouterr().out)] == [
        1,
        2,
    ]
    paths[1] = paths[1].rename(tmp_path / "right_c.oe")
    assert main(["analyze", "chewing-side", *map(str, paths)]) == 1
    assert "belong together" in capsys.readouterr().err
