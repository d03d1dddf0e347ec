"""`evaluate --model`, and the statistics on its page, against references of their own."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import chew_hub
from chew_hub.cli import main
from chew_hub.metrics.agreement import agreement, icc
from chew_hub.metrics.counts import window_scores
from tests.cases import CASES
from tests.test_cohort import SCRIPT, table

# Shrout and Fleiss (1979), Table 2: six targets and four judges.
JUDGED = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
# Bland and Altman (1986): peak flow by the large meter and by the mini meter.
LARGE = [494, 395, 516, 434, 476, 557, 413, 442, 650, 433, 417, 656, 267, 478, 178, 423, 427]
MINI = [512, 430, 520, 428, 500, 600, 364, 380, 658, 445, 432, 626, 260, 477, 259, 350, 451]


def test_the_published_examples():
    assert icc(np.array(JUDGED, float)) == pytest.approx((0.29, 0.019, 0.761), abs=1e-3)
    figures = agreement(MINI, LARGE)
    assert (figures["bias"], figures["sd"]) == pytest.approx((-2.1, 38.8), abs=0.05)
    assert (figures["bias_margin"], figures["limit_margin"]) == pytest.approx((19.9, 34.6), rel=0.02)
    assert figures["upper_limit"] == pytest.approx(-2.1 + 1.96 * 38.8, abs=0.1)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=5))
def test_agreement_is_a_number_or_unknown_however_few_and_alike_the_values(pairs):
    figures = agreement(*zip(*pairs, strict=True))
    json.dumps(figures, allow_nan=False)
    assert (
        figures["icc"] is None
        or figures["icc_low"] - 1e-9 <= figures["icc"] <= figures["icc_high"] + 1e-9 <= 1.01
    )


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcd")), max_size=30))
def test_window_scores_are_scikit_learns(pairs):
    truth, found = zip(*(pairs := [("a", "a"), ("b", "a"), *pairs]), strict=True)
    scores = window_scores(Counter(pairs))
    assert [scores[name] for name in ("macro_f1", "accuracy", "kappa")] == pytest.approx(
        [
            metrics.f1_score(truth, found, labels=sorted({*truth}), average="macro"),
            metrics.accuracy_score(truth, found),
            metrics.cohen_kappa_score(truth, found),
        ]
    )


def scored(capsys, task, study, *options):
    assert main(["evaluate", task, str(study), "--model", "bundled", "--json", *options]) == 0
    return json.loads(capsys.readouterr().out)["bundled"]


def labels_text(marks):
    return "".join(f"{start}\t{end}\t{label}\n" for start, end, label in marks)


def test_the_page_gives_known_errors_and_links_the_worst_recording(pipes, tmp_path, capsys, browser):
    case, rows, counts = CASES["oco-chewing"](), ["file,subject"], []
    takes = (("P1", 40, 0), ("P1", 50, 2), (SCRIPT, 60, 5), ("P3", 80, 11))
    for number, (person, seconds, unmarked) in enumerate(takes):
        path = replace(case, x=case.x[:, : 50 * seconds]).write(tmp_path / "study" / f"r{number}")
        chews = [(chew["start"] + chew["end"]) / 2 for chew in pipes[case.task](path)["events"]]
        marks = [(0, seconds, "chewing"), (0, seconds, "meal"), *((t, t, "chew") for t in chews[unmarked:])]
        path.with_suffix(".txt").write_text(labels_text(marks))
        rows.append(f"{path.name},{person}")
        counts.append(len(chews))
    case.write(tmp_path / "study" / "unlabelled")
    (tmp_path / "study" / "metadata.csv").write_text("\n".join([*rows, "unlabelled.csv,P4"]))
    scores = scored(capsys, case.task, tmp_path / "study", "--out", str(out := tmp_path / "out"))
    total, pooled, own = sum(counts), scores["pooled"], scores["agreement"]["person"]["chew_count"]
    assert pooled["events"]["chew"] == {"labelled": total - 18, "found": total, "hits": total - 18}
    assert pooled["chew_count_error"] == pytest.approx(
        np.mean([t[2] / (n - t[2]) for t, n in zip(takes, counts, strict=True)])
    )
    assert (pooled["meals"]["hits"], pooled["meals"]["false"], pooled["f1"]["meal"]) == (4, 0, 1)
    assert (own["n"], own["bias"], own["lower_limit"]) == pytest.approx(
        (3, 6, 6 - 1.96 * np.std([2, 5, 11], ddof=1))
    )
    assert scores["agreement"]["recording"]["chew_count"]["bias"] == 4.5
    people = table(out, "people")
    assert (people["chew_count_found"] - people["chew_count_labelled"]).tolist() == [2, 5, 11]

    page = browser.new_page(viewport={"width": 700, "height": 900})
    page.goto((out / "index.html").as_uri())
    assert (
        "+6.0" in (row := page.get_by_role("row", name="Chews 3").inner_text()) and f"{own['icc']:.3f}" in row
    )
    assert page.locator("svg #upper_limit").count() == 8 and not page.locator("script").count()
    assert all(text in page.inner_text("body") for text in (SCRIPT, "unlabelled.csv", "Confusion of windows"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    page.get_by_role("link").first.click()
    page.wait_for_selector("#close-up[data-ready]")
    assert page.locator("h1").inner_text() == "r3.csv" and "chew (yours)" in page.inner_text("#close-up-view")
    assert list(scored(capsys, case.task, tmp_path / "study", "--test-people", "p3")["folds"]) == ["P3"]


@pytest.mark.parametrize(
    ("marks", "label", "false_s", "measures"),
    [
        ([(0, 40, "chewing")], "", 40, {"chewing_s"}),
        ([(0, 40, "chewing"), (40, 50, "other")], "", 10, {"chewing_s"}),
        ([(0, 40, "meal")], "other", None, {"eating_s"}),
        ([], "other", 0, set()),
    ],
)
def test_only_what_was_coded_is_scored(tmp_path, capsys, marks, label, false_s, measures):
    CASES["oco-chewing"]().write(tmp_path / "a").with_suffix(".txt").write_text(labels_text(marks))
    (tmp_path / "metadata.csv").write_text(f"file,subject,label\na.csv,P1,{label}\n")
    scores = scored(capsys, "oco-chewing", tmp_path)
    figures = scores["agreement"]["person"]
    assert figures.keys() == measures
    if false_s == 0:
        assert (scores["pooled"]["events"]["chew"]["labelled"], scores["pooled"]["meals"]["false"]) == (0, 1)
    elif false_s:  # The recording is chewing throughout, and a label must cover 3 s of a window.
        assert figures["chewing_s"]["bias"] == false_s
        assert scores["pooled"]["confusion"]["other"]["chewing"] == false_s - 2
    else:
        assert "accuracy" not in scores["pooled"] and scores["pooled"]["meals"]["end_error_s"] == 40


def test_a_saved_data_set_scores_as_its_files_do_and_a_tolerance_forgives_late_marks(pipes, tmp_path, capsys):
    case = CASES["speech-eating"]()
    events = pipes[case.task](path := case.write(tmp_path / "study" / "P1" / "a"), transcribe=False)["events"]
    path.with_suffix(".txt").write_text(
        labels_text((e["end"] + 0.07, e["end"] + 0.1, e["label"]) for e in events if e["end"] < 39)
    )
    chew_hub.load_dataset("audio", data_dir=tmp_path / "study").save_pretrained(tmp_path / "saved")
    files, saved = (scored(capsys, case.task, tmp_path / name) for name in ("study", "saved"))
    assert files == saved and files["pooled"]["f1"] == {"chew": 0, "swallow": 0}
    assert scored(capsys, case.task, tmp_path / "study", "--tolerance-s", "0.1")["pooled"]["recall"] == {
        "chew": 1,
        "swallow": 1,
    }


def test_where_a_study_marks_swallows_a_recording_with_chews_alone_has_none(tmp_path, capsys):
    for name, marks in (("a", [(1, 1, "chew"), (6.7, 6.7, "swallow")]), ("b", [(1, 1, "chew")])):
        CASES["speech-eating"]().write(tmp_path / name).with_suffix(".txt").write_text(labels_text(marks))
    both, alone = (scored(capsys, "speech-eating", path)["pooled"] for path in (tmp_path, tmp_path / "b.wav"))
    assert both["events"]["swallow"] == {"labelled": 1, "found": 4, "hits": 1}
    assert "swallow" not in alone["events"]


@pytest.mark.parametrize(
    "text", ["Time,Label\n0.85,Chew\n6.7,swallow\n", "start,end,label\n0.85,,chew\n6.7,,swallow\n"]
)
def test_a_spreadsheets_events_need_no_end(tmp_path, capsys, text):
    CASES["speech-eating"]().write(tmp_path / "a").with_suffix(".labels.csv").write_text(text)
    assert scored(capsys, "speech-eating", tmp_path)["pooled"]["recall"] == {"chew": 1, "swallow": 1}


def test_a_watch_is_scored_by_runs_and_by_single_windows(pipes, tmp_path, capsys):
    case = CASES["chinese-cuisine"]()
    case = replace(
        case,
        x=np.insert(case.x, [6000] * 750, case.x[:, 6000:6001], 1)
        + np.random.default_rng(0).normal(0, 0.01, (6, 12_750)),
    )
    windows = pd.DataFrame(pipes[case.task](path := case.write(tmp_path / "a"), per_window=True)["windows"])
    assert windows["own_score"].nunique() > 5 * windows["score"].nunique()
    (tmp_path / "metadata.csv").write_text(f"file,subject,label\n{path.name},P1,soup\n")
    pooled = scored(capsys, case.task, tmp_path)["pooled"]
    shares = [(windows[key] == "utensil_food").mean() for key in ("label", "own_label")]
    assert [pooled["accuracy"], pooled["per_window_accuracy"]] == pytest.approx(shares) and shares[
        0
    ] != shares[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "bundled", "--by", "food"], "takes no --by"),
        (["--model", "bundled", "--test-people", "P9"], "no person 'P9'"),
        (["--model", "bundled", "--test-people", "paper"], "no fixed test people"),
        (["--model", "bundled"], "'chwe' at 1.00 s"),
        (["--tolerance-s", "1"], "need --model"),
    ],
)
def test_a_mistake_is_named(tmp_path, capsys, options, cause):
    CASES["oco-chewing"]().write(tmp_path / "P1" / "a").with_suffix(".txt").write_text("1\t2\tchwe\n")
    assert main(["evaluate", "oco-chewing", str(tmp_path), *options]) == 1
    assert cause in capsys.readouterr().err
