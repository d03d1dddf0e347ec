"""A results folder over many runs: each recording once, nothing stale, and the user's own columns."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import chew_hub
from chew_hub.cli import main
from chew_hub.writing import held
from tests.cases import CASES
from tests.test_cohort import table
from tests.test_corrections import edit

LIST = """File,Participant,Arm,Visit,chew count
p0/a.csv,p0,Diet,1,90
p0/b.csv,p0,Diet,2,
p1/a.csv,p1,diet,1,
p2/a.csv,张三,对照,1,
"""


def write(stem, seconds):
    case = CASES["oco-chewing"]()
    return replace(case, x=case.x[:, : 50 * seconds]).write(Path(stem))


def run(*arguments):
    return main(["analyze", "oco-chewing", "--out", "out", *arguments])


def folders():
    return sorted(path.parent.name for path in Path("out").glob("*/report.html"))


def tables():
    return {path.name: path.read_bytes() for path in Path("out").glob("*.*")}


def column(name, key):
    return table(Path("out"), name)[key].tolist()


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("cohort"))
        for stem, seconds in (("p0/a", 30), ("p0/b", 50), ("p1/a", 60), ("p2/a", 70)):
            write(f"co/{stem}", seconds)
        Path("co/metadata.csv").write_text(LIST)
        assert run("co") == 0
    return folder


@pytest.fixture(autouse=True)
def here(analysed, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(analysed, tmp_path / "here"))


def test_own_columns_are_carried_and_groups_count_each_person_once(capsys):
    assert folders() == ["p0_a", "p0_b", "p1_a", "张三_p2_a"]
    assert run("co", "--group-by", "ARM") == 0
    assert "0 analysed" in capsys.readouterr().err
    assert (column("people", "arm"), column("people", "visit")) == (
        ["Diet", "diet", "对照"],
        ["1; 2", "1", "1"],
    )
    counts = column("recordings", "chew_count")
    assert column("recordings", "metadata_chew_count")[0] == 90 != counts[0]
    groups = table(Path("out"), "groups").set_index(["arm", "measure"])
    people, diet = [np.mean(counts[:2]), counts[2]], groups.loc["Diet", "chew_count_per_recording"]
    expected = [
        2,
        np.mean(people),
        np.std(people, ddof=1),
        *stats.ttest_1samp(people, 0).confidence_interval(),
    ]
    assert diet[["people", "mean", "sd", "mean_low", "mean_high"]].tolist() == pytest.approx(
        expected, abs=1e-3
    )
    assert groups.loc["对照", "chew_count"]["mean"] == counts[3]
    assert Path("out/people.csv").read_bytes().startswith(b"\xef\xbb\xbfsubject,")  # Excel needs the mark.
    assert Path("out/groups.png").exists() and "By arm" in Path("out/index.html").read_text()
    assert run("co") == 0 and not list(Path("out").glob("group*"))


@pytest.mark.parametrize(
    "arguments",
    [["oc"], ["co/p9"], ["empty"], ["co", "--columns", "jaw"], ["co", "--group-by", "sex"], ["bad.csv"]],
)
def test_a_run_that_fails_changes_no_table(arguments):
    Path("empty").mkdir()
    Path("bad.csv").write_text("time,a\n1,oops\n")
    before = tables(), folders()
    assert run(*arguments) == 1
    assert (tables(), folders()) == before


def test_a_second_run_at_once_and_a_list_that_cannot_be_read_take_nothing_away():
    with held(Path("out"), ""):
        assert run("co") == 1
    Path("co/metadata.csv").write_text("file,date\np0/a.csv,never\n")
    assert run("co", str(write("extra", 20))) == 1
    assert len(folders()) == len(column("recordings", "recording")) == 5


def test_the_tables_cover_all_that_the_folder_holds():
    before = table(Path("out"), "recordings")
    assert run("co/p0/b.csv", "co/p1") == 0
    assert table(Path("out"), "recordings").equals(before)
    assert run(str(write("extra", 30))) == 0  # The same bytes as p0/a.csv, which is still there.
    assert run("co", "co/p0") == 0
    assert column("recordings", "recording") == [*before["recording"], "extra.csv"]
    assert column("people", "subject") == ["p0", "p1", "张三"]
    assert "each is counted: p0/a.csv, extra.csv" in Path("out/index.html").read_text().replace(
        "co/p0/", "p0/"
    )


@pytest.mark.parametrize("runs", [[["co/p0", "co/p1"]], [["co/p0"], ["co/p1"]]])
def test_each_of_several_folders_is_a_person(runs):
    shutil.rmtree("out")
    Path("co/metadata.csv").unlink()
    assert [run(*paths) for paths in runs] == [0] * len(runs)
    assert (column("people", "subject"), column("people", "recordings")) == (["p0", "p1"], [2, 1])
    assert folders() == ["p0_a", "p0_b", "p1_a"]


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_moved_cohort_keeps_its_folders_and_its_edits(move, capsys):
    edit(Path("out/p1_a/labels.txt"), lambda _, label: label == "chew")
    move("co", "elsewhere")
    Path("elsewhere/metadata.csv").write_text(LIST.replace(",p1,", ",Bo,"))
    assert run("elsewhere") == 0
    assert "0 analysed, 4 skipped" in capsys.readouterr().err
    assert folders() == ["Bo_p1_a", "p0_a", "p0_b", "张三_p2_a"]
    assert column("recordings", "chew_count")[2] == 0
    assert all(Path("out", name, "report.html").exists() for name in column("recordings", "folder"))


def test_what_fails_or_has_gone_leaves_no_report_and_loses_nothing_of_the_users():
    mine, whole = (
        edit(Path("out/p0_a/labels.txt"), lambda _, label: label == "chew"),
        Path("co/p0/a.csv").read_text(),
    )
    Path("out/p0_a/project.aup3").write_text("mine")
    for name in ("a", "b"):
        Path(f"co/p0/{name}.csv").write_text("time,a\n1,oops\n")
    Path("co/p1/a.csv").unlink()
    Path("co/metadata.csv").write_text(LIST.replace("p1/a.csv,p1,diet,1,\n", ""))
    assert run("co") == 1
    assert (folders(), column("failures", "recording")) == (["张三_p2_a"], ["p0/a.csv", "p0/b.csv"])
    assert sorted(path.name for path in Path("out").glob("p[01]*/[!.]*")) == ["labels.txt", "project.aup3"]
    assert json.loads(Path("out/removed/p1_a/last.json").read_text())["summary"]["duration_s"] == 60

    Path("co/p0/a.csv").write_text(whole)
    assert run("co/p0/a.csv") == 0
    assert (column("recordings", "chew_count")[0], column("failures", "recording")) == (0, ["p0/b.csv"])
    assert Path("out/p0_a/labels.txt").read_bytes() == mine


def test_a_backup_is_left_alone_and_mixed_options_are_called_out(capsys):
    shutil.copytree("out/p0_a", "out/p0_a - Copy")
    assert run("co/p1", "--threshold", "0.9") == 0
    assert all(
        "different checkpoints" in told
        for told in (capsys.readouterr().err, Path("out/index.html").read_text())
    )
    assert run("co") == 0
    assert "different checkpoints" not in capsys.readouterr().err
    assert len(column("recordings", "folder")) == 4 and "p0_a - Copy" in folders()


def test_folders_of_an_earlier_version_are_taken_over_with_their_edits(capsys):
    for number, folder in enumerate(sorted(Path("out").glob("p0_*"))):
        (folder / ".record.json").unlink()
        edit(track := folder / "labels.txt", add=[(1, 1, "chew")] * number)
        track.write_text("0\t0\t# chew_hub 0.3.0; oco-chewing; \n" + track.read_text().partition("\n")[2])
        folder.rename(f"out/{folder.name[-1]}-0123456{number}")
    listed = Path("out/recordings.csv")
    listed.write_text(listed.read_text().replace("p0_a", "a-01234560").replace("p0_b", "b-01234561"))
    shutil.copytree("out/a-01234560", "out/a-89abcdef")  # As a moved cohort left it.
    mine, people = Path("out/b-01234561/labels.txt").read_bytes(), column("people", "chew_count")
    assert run("co", "--columns", "jaw") == 1
    for path, held_count in (("co/p1", 0), ("co", 1)):
        assert run(path) == 0
        assert folders() == ["p0_a", "p0_b", "p1_a", "张三_p2_a"]
        assert sorted(column("people", "chew_count")) == sorted(people)
        assert Path("out/p0_b/labels.txt").read_bytes() == mine
        assert capsys.readouterr().err.count("kept but not applied") == held_count


def test_a_hash_of_code_follows_just_what_it_imports(tmp_path):
    package = shutil.copytree(
        Path(chew_hub.__file__).parent, tmp_path / "chew_hub", ignore=lambda *_: ["checkpoints"]
    )
    modules = ("datasets.study", "tasks.oco_chewing.pipeline")
    script = (
        f"from digests import code_digest; print(*(code_digest('chew_hub.' + name) for name in {modules}))"
    )

    def digests(edited):
        with (package / edited).open("a") as file:
            file.write("EDITED = True\n")
        command = [sys.executable, "-P", "-c", f"import sys; sys.path.append({str(package)!r}); {script}"]
        return np.array(subprocess.check_output(command).split())

    hashes = [
        digests(name)
        for name in ("cli/demo.py", "report/plots.py", "decoding/meals.py", "readers/formats/clocks.py")
    ]
    changes = [(later != earlier).tolist() for earlier, later in pairwise(hashes)]
    assert changes == [[False, False], [False, True], [True, True]]


def test_a_change_of_code_is_analysed_again(monkeypatch, capsys):
    monkeypatch.setattr("chew_hub.cohort.checkpoints.code_digest", lambda *modules: "another")
    assert run("co/p1") == 0
    assert "1 analysed, 0 skipped" in capsys.readouterr().err


def test_a_data_sets_cache_rests_on_its_recordings_and_labels_alone():
    def cache():
        return chew_hub.load_dataset("ocosense", data_dir="co")["train"].cache_files

    first = cache()
    Path("co/README.md").write_text("Notes")
    Path("co/metadata.csv").write_text(LIST.replace("Diet", "Fast"))
    assert cache() == first
    Path("co/p0/a.txt").write_text("0\t10\tchewing\n")
    assert cache() != first
