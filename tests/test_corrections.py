"""An edited labels.txt is never lost, and every output follows from it."""

import json

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import chew_hub
from chew_hub import Interval
from chew_hub.cli import main
from chew_hub.marks import marks_in
from chew_hub.task import TASKS
from tests.cases import CASES
from tests.test_cohort import analyze, table

EVENT = {task: "bite" if task == "chinese-cuisine" else "chew" for task in TASKS}


def edit(path, drop=lambda start, label: False, add=()):
    """As Audacity saves it on Windows."""
    rows = [line.split("\t") for line in path.read_text().splitlines()]
    rows = [row for row in rows if not drop(float(row[0]), row[2])] + [list(map(str, row)) for row in add]
    path.write_bytes("".join("\t".join(row) + "\r\n" for row in rows).encode())
    return path.read_bytes()


@pytest.fixture
def glasses(tmp_path):
    """A recording, and its folder of results."""
    path = CASES["oco-chewing"]().write(tmp_path / "in" / "P1" / "lunch")
    assert analyze("oco-chewing", tmp_path / "in", tmp_path / "out") == 0
    return path, tmp_path / "out" / "P1_lunch"


def again(folder, *options):
    return analyze("oco-chewing", folder.parents[1] / "in", folder.parent, *options)


@pytest.fixture(scope="module")
def found(pipes):
    """By task: a prepared recording with a gap, its result as pages show it, and the options."""
    made = {}
    for task, case in ((task, case()) for task, case in CASES.items()):
        x = np.insert(case.x, [case.x.shape[1] // 2] * 15 * case.rate, np.nan, axis=1)
        recording = pipes[task].preprocess(x, sampling_rate=case.rate)
        made[task] = recording, TASKS[task].shown(pipes[task](recording, **case.options)), case.options
    return made


@pytest.mark.parametrize("task", TASKS)
def test_the_models_own_marks_give_its_own_result(pipes, found, task):
    recording, result, options = found[task]
    corrected = pipes[task].correct(result, recording, marks_in(result), **options)
    for key in result["summary"].keys() - {"notes", "chews_per_swallow", "sides_withheld"}:
        assert corrected["summary"][key] == result["summary"][key], key
    assert (corrected["windows"], corrected["events"]) == (result["windows"], result["events"])
    for own, before in zip(corrected["segments"], result["segments"], strict=True):
        same = before.keys() - {"score", "bouts", "dominant_rate_hz"}
        assert {key: own[key] for key in same} == pytest.approx({key: before[key] for key in same}, abs=1e-3)
    assert (corrected["corrected"]["added"], corrected["corrected"]["removed"]) == (0, 0)


@given(
    st.lists(
        st.tuples(st.integers(0, 90), st.integers(1, 40), st.sampled_from(["chewing", "other", "meal"]))
    ),
    st.sets(st.integers(0, 94)),
)
def test_measures_are_those_of_the_marks_counted_second_by_second(pipes, found, spans, chews):
    recording, result, _ = found["oco-chewing"]
    # Each has its own length, to a thousandth, so that it is plain which is the shorter.
    spans = [(start, start + length + n / 1000, label) for n, (start, length, label) in enumerate(spans)]
    marks = [Interval(*span) for span in spans] + [Interval(t + 0.25, t + 0.25, "CHEW") for t in chews]
    summary = pipes["oco-chewing"].correct(result, recording, marks)["summary"]
    times = np.arange(0.0005, 95, 0.001)
    (gap,) = (mark for mark in marks_in(result) if mark.label == "missing")
    is_seen, is_chewing, is_eating = (times < gap.start) | (times > gap.end), *np.zeros((2, len(times)), bool)
    for start, end, label in sorted(spans, key=lambda span: span[0] - span[1]):
        (is_eating if label == "meal" else is_chewing)[(times > start) & (times < end)] = label != "other"
    counted = [1000 * t + 250 for t in chews if is_seen[1000 * t + 250]]
    chewing_s = (is_chewing & is_seen).sum() / 1000
    assert summary["chew_count"] == len(counted)
    assert (summary["chewing_s"], summary["eating_s"]) == pytest.approx(
        (chewing_s, (is_eating & is_seen).sum() / 1000)
    )
    rate = pytest.approx(is_chewing[counted].sum() / chewing_s, abs=1e-4) if chewing_s else None
    assert summary["chewing_rate_hz"] == rate


def test_sides_and_dishes_that_a_user_marks_are_theirs_to_give(pipes, found):
    recording, result, _ = found["chewing-side"]
    sides = [Interval(0, 12, "Left"), Interval(12, 18, "right"), Interval(38, 54, "left")]
    summary = pipes["chewing-side"].correct(result, recording, sides)["summary"]
    assert (summary["left_s"], summary["right_s"], summary["side_switches"]) == (28, 6, 2)
    over = [*marks_in(result), Interval(0, 55, "right")]
    assert pipes["chewing-side"].correct(result, recording, over)["summary"]["left_share"] == 0
    recording, result, _ = found["chinese-cuisine"]
    with pytest.raises(ValueError, match="no food or drink"):
        pipes["chinese-cuisine"].correct(result, recording, [Interval(0, 60, "Smoking")])
    dishes = [Interval(0, 60, "饺子"), Interval(20, 30, "tea"), Interval(24, 24, "bite")]
    summary = pipes["chinese-cuisine"].correct(result, recording, dishes)["summary"]
    assert (summary["foods"], summary["drinking_s"], summary["bites_per_min"]) == (
        {"tea": 10, "饺子": 50},
        10,
        1,
    )
    assert any("count as intake: tea, 饺子" in note for note in summary["notes"])
    assert "饺子" not in pipes["chinese-cuisine"].model.config.labels


@pytest.mark.parametrize("task", TASKS)
def test_a_rerun_takes_the_edit_as_the_truth_and_it_serves_as_labels(task, tmp_path, capsys):
    CASES[task]().write(tmp_path / "in" / "P1" / "lunch")
    out, event = tmp_path / "out", EVENT[task]
    assert analyze(task, tmp_path / "in", out) == 0
    count, folder = table(out, "people")[f"{event}_count"].item(), out / "P1_lunch"
    dropped = [mark for mark in table(folder, "events").itertuples() if mark.label == event][:3]
    mine = edit(folder / "labels.txt", lambda start, label: label == event and start <= dropped[-1].start)
    for _ in range(2):
        assert analyze(task, tmp_path / "in", out) == 0
        assert "0 analysed, 1 skipped as done, 0 failed; 1 corrected" in capsys.readouterr().err
    assert (folder / "labels.txt").read_bytes() == mine
    for name in ("recordings", "people"):
        assert table(out, name)[[f"{event}_count", "corrected"]].values.tolist() == [[count - 3, True]]
    assert (table(folder, "events")["label"] == event).sum() == count - 3
    assert json.loads((folder / "uncorrected.json").read_text())["summary"][f"{event}_count"] == count
    assert all("corrected" in page.read_text() for page in (out / "index.html", folder / "report.html"))

    assert main(["evaluate", task, str(out), "--model", "bundled", "--json"]) == 0
    pooled = json.loads(capsys.readouterr().out)["bundled"]["pooled"]
    assert pooled["events"][event] == {"labelled": count - 3, "found": count, "hits": count - 3}
    assert pooled.get("accuracy", 1) == 1


def test_training_learns_from_the_corrected_recordings_alone(tmp_path):
    for person in ("P1", "P2"):
        CASES["oco-chewing"]().write(tmp_path / "in" / person / "lunch")
    out = tmp_path / "out"
    assert analyze("oco-chewing", tmp_path / "in", out) == 0
    command = ["train", "oco-chewing", str(out), "--model", "bundled", "--set", "epochs=1", "--out"]
    assert main([*command, str(tmp_path / "none")]) == 1
    edit(track := out / "P2_lunch" / "labels.txt", add=[(40, 80, "other")])
    assert main([*command, str(tmp_path / "model")]) == 0
    assert "1 wearer;" in json.loads((tmp_path / "model" / "config.json").read_text())["trained_on"]
    (tmp_path / "in" / "metadata.csv").write_text(f"file,subject,label_file\nP2/lunch.csv,P2,{track}\n")
    (row,) = chew_hub.load_dataset("ocosense", data_dir=tmp_path / "in")["train"]
    assert {"start": 40, "end": 80, "label": "other"} in row["intervals"]


def test_the_signal_for_audacity_is_on_the_tracks_clock_and_there_only_when_asked_for(glasses):
    _, folder = glasses
    assert again(folder, "--with-signal") == 0
    signal, rate = soundfile.read(folder / "signal.flac")
    x = CASES["oco-chewing"]().x
    assert rate == 50 and np.corrcoef(signal[: x.shape[1]], x)[0, 1:].max() > 0.9999
    assert again(folder) == 0 and not (folder / "signal.flac").exists()


def test_saving_is_no_edit_a_comment_is_one_and_deleting_the_track_undoes_it(glasses):
    _, folder = glasses

    def is_corrected():
        assert again(folder) == 0
        return table(folder.parent, "recordings")["corrected"].item()

    edit(folder / "labels.txt")
    assert not is_corrected()
    edit(folder / "labels.txt", add=[(1, 1, "# checked")])
    assert is_corrected()
    (folder / "labels.txt").unlink()
    assert not is_corrected() and not list(folder.glob("uncorrected*"))


@pytest.mark.parametrize(("change", "keeps_opening"), [("recording", True), ("model", False)])
def test_an_edit_is_kept_and_not_applied_once_its_recording_or_model_has_changed(
    glasses, pipes, tmp_path, capsys, change, keeps_opening
):
    (path, folder), options = glasses, []
    mine = edit(
        folder / "labels.txt", lambda _, label: label == "chew" or not (keeps_opening or "#" not in label)
    )
    if change == "recording":
        path.write_text("".join(path.read_text().splitlines(keepends=True)[:-5]))
    else:
        pipes["oco-chewing"].save_pretrained(model := tmp_path / "model")
        config = model / "config.json"
        config.write_text(config.read_text().replace('"gate_offset": -0.5', '"gate_offset": -0.4'))
        options = ["--model", str(model)]
    for _ in range(2):
        assert again(folder, *options) == 0
        row = table(folder.parent, "recordings").iloc[0]
        assert (
            row["chew_count"] > 100 and not row["corrected"] and (folder / "labels.txt").read_bytes() == mine
        )
        for told in (capsys.readouterr().err, row["notes"], (folder.parent / "index.html").read_text()):
            assert f"kept but not applied, as the {change} changed" in told
    for more in (["--apply-edits"], []):
        assert again(folder, *options, *more) == 0
        assert table(folder.parent, "recordings")["chew_count"].item() == 0


@pytest.mark.parametrize(
    ("mark", "cause"),
    [
        ((3, 4, "chwe"), "'chwe' at 3.00 s is none of"),
        ((3, 3, "meal"), "is a point"),
        ((3, 23, "chew"), "marks a single chew"),
        ((900, 901, "chew"), "past the recording's end"),
        ((3, 4, ""), "line 147"),
    ],
)
def test_a_slip_in_the_edit_is_named_and_loses_nothing(glasses, capsys, mark, cause):
    _, folder = glasses
    mine, before = edit(folder / "labels.txt", add=[mark]), (folder.parent / "recordings.csv").read_text()
    assert again(folder) == 1
    assert cause in capsys.readouterr().err
    assert ((folder / "labels.txt").read_bytes(), (folder.parent / "recordings.csv").read_text()) == (
        mine,
        before,
    )


def test_a_meal_across_midnight_is_shared_out_around_its_missing_time(tmp_path):
    CASES["oco-chewing"]().write(tmp_path / "in" / "P1" / "a", "2026-05-04 23:59:30")
    assert analyze("oco-chewing", tmp_path / "in", tmp_path / "out") == 0
    edit(tmp_path / "out" / "P1_a" / "labels.txt", add=[(5, 25, "missing")])
    assert again(tmp_path / "out" / "P1_a") == 0
    assert table(tmp_path / "out", "days")["eating_s"].tolist() == [10, 50]


def test_an_empty_track_is_a_failed_export_and_not_a_count_of_none(glasses, capsys):
    (glasses[1] / "labels.txt").write_text("")
    assert again(glasses[1]) == 1 and "labels.txt is empty" in capsys.readouterr().err


def test_words_can_be_corrected_and_none_outlives_a_run_that_asks_for_none(data, tmp_path):
    talk, rate = soundfile.read(min((data / "open" / "librispeech" / "audio").glob("*.flac")))
    for person in ("P1", "P2", "P3"):
        (tmp_path / "in" / person).mkdir(parents=True)
        soundfile.write(tmp_path / "in" / person / "a.wav", talk * (1 - int(person[1]) / 9), rate)
    command, out = ["analyze", "speech-eating", "--out", str(tmp_path / "out")], tmp_path / "out"
    assert main([*command, str(tmp_path / "in")]) == 0
    said = max(json.loads((out / "P1_a" / "result.json").read_text())["text"].split(), key=len)
    for person in ("P1", "P2", "P3"):
        edit(out / f"{person}_a" / "labels.txt", add=[(0.01, 0.02, "Word:Chew"), (1, 1, "swallow")])
    (tmp_path / "in" / "P3" / "a.wav").unlink()
    assert main([*command, str(tmp_path / "in")]) == 0
    result = json.loads((out / "P1_a" / "result.json").read_text())
    assert (
        result["text"].startswith("Chew ") and said in result["text"] and not result["summary"]["chew_count"]
    )

    (tmp_path / "in").rename(tmp_path / "moved")
    assert main([*command, str(tmp_path / "moved" / "P1"), "--no-transcribe"]) == 0
    files = [path for path in out.rglob("*") if path.is_file()]
    assert not [path for path in files if said in path.read_text()]
    assert sum("\tswallow" in path.read_text() for path in files if path.name == "labels.txt") == 3
    assert table(out, "recordings")["swallow_count"].tolist() == [1, 1]
