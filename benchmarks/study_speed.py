"""Reports, corrections and agreement, beside the scripts that a user would write. Times are CPU seconds.

OMP_NUM_THREADS=1 python -m benchmarks.study_speed
"""

import contextlib
import io
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from bokeh.embed import file_html
from bokeh.plotting import figure
from matplotlib.figure import Figure
from sklearn.metrics import cohen_kappa_score, confusion_matrix, f1_score

import chew_hub
from benchmarks.common import best_cpu_seconds, row
from benchmarks.speed_tasks import DAY_S, TASKS
from chew_hub.cli import main as command
from chew_hub.report import write_report

TASK = next(task for task in TASKS if task.name == "oco-chewing")
PEOPLE, MEAL_S = 40, 900


def quietly(*arguments: Any) -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        assert command([*map(str, arguments)]) == 0


def bokeh_page(result: Any, signal: np.ndarray, path: Path) -> None:
    """One channel at 25 Hz and the chews, and nothing else."""
    plot, chews = figure(), np.array([event["start"] for event in result["events"]])
    plot.line(np.arange(0, len(signal), 2, dtype=np.float32) / TASK.rate, signal[::2])
    plot.scatter(chews, np.zeros(len(chews)))
    path.write_text(file_html(plot, "inline"), "utf-8")


def scripted_results(pipe: Any, study: Path) -> list[tuple[Path, np.ndarray, Any]]:
    signals = {
        path: pd.read_csv(path, engine="pyarrow").to_numpy(np.float32)[:, 1:]
        for path in study.glob("*/*.csv")
    }
    return [(path, x, pipe(x, sampling_rate=TASK.rate)) for path, x in signals.items()]


def scripted_cohort(pipe: Any, study: Path, out: Path) -> None:
    summaries = []
    for path, x, result in scripted_results(pipe, study):
        bokeh_page(result, x[:, 0], out / f"{path.parent.name}.html")
        for name in ("windows", "segments", "events"):
            pd.DataFrame(result[name]).to_csv(out / f"{path.parent.name}-{name}.csv")
        summaries.append(result["summary"])
    pd.DataFrame(summaries).to_csv(out / "recordings.csv")


def scripted_agreement(pipe: Any, study: Path, out: Path) -> None:
    """The windows' scores, one Bland-Altman plot and ten pages; no matching of chews or meals."""
    counts, results = [], scripted_results(pipe, study)
    for path, _, result in results:
        marks = pd.read_csv(path.with_suffix(".txt"), sep="\t", names=["start", "end", "label"])
        middles, is_true = np.array([w["start"] + 2 for w in result["windows"]]), False
        for start, end, _ in marks[marks["label"] == "chewing"].itertuples(index=False):
            is_true |= (middles >= start) & (middles < end)
        for score in (f1_score, cohen_kappa_score, confusion_matrix):
            score(is_true, [window["label"] == "chewing" for window in result["windows"]])
        counts.append([(marks["label"] == "chew").sum(), result["summary"]["chew_count"]])
    (plot := Figure()).subplots().scatter(np.mean(counts, 1), np.diff(counts))
    plot.savefig(out / "agreement.svg")
    for path, x, result in results[:10]:
        bokeh_page(result, x[:, 0], out / f"{path.parent.name}.html")


def compare(name: str, ours: Any, theirs: Any, rounds: int = 3) -> None:
    ours_s, theirs_s = best_cpu_seconds({"ours": ours, "theirs": theirs}, rounds).values()
    row(name, f"{ours_s:.2f}", f"{theirs_s:.2f}", f"{theirs_s / ours_s:.1f}x")


def pages(pipe: Any, name: str, seconds: int, scratch: Path) -> None:
    recording = pipe.preprocess(x := TASK.signal(seconds), sampling_rate=TASK.rate)
    result, ours, theirs = pipe(recording), scratch / "ours.html", scratch / "theirs.html"
    compare(
        f"A report of {name}",
        lambda: write_report(result, ours, recording),
        lambda: bokeh_page(result, x[0], theirs),
    )
    row("Its size (MB)", *(f"{path.stat().st_size / 1e6:.1f}" for path in (ours, theirs)))


def cohort(pipe: Any, scratch: Path) -> None:
    study, out, x = scratch / "study", scratch / "out", TASK.signal(PEOPLE * MEAL_S // 10)
    for person in range(PEOPLE):
        (study / f"P{person}").mkdir(parents=True)
        own = np.roll(x, 10 * person * TASK.rate, 1)[:, : MEAL_S * TASK.rate].T.round(3)
        pd.DataFrame(own, pd.Index(np.arange(len(own)) / TASK.rate, name="time")).add_prefix("c").to_csv(
            study / f"P{person}" / "a.csv"
        )

    def afresh() -> None:
        shutil.rmtree(out, ignore_errors=True)
        quietly("analyze", TASK.name, study, "--out", out)

    def corrected() -> None:
        track = out / "P0_a" / "labels.txt"
        track.write_text(track.read_text().rstrip().rpartition("\n")[0])
        quietly("analyze", TASK.name, study, "--out", out)

    compare(f"`analyze --out`, {PEOPLE} recordings", afresh, lambda: scripted_cohort(pipe, study, scratch), 2)
    compare("The same, after one correction", corrected, lambda: scripted_cohort(pipe, study, scratch), 2)
    for person in range(PEOPLE):
        shutil.copy(out / f"P{person}_a" / "labels.txt", study / f"P{person}" / "a.txt")
    compare(
        "`evaluate --model --out`",
        lambda: quietly("evaluate", TASK.name, study, "--model", "bundled", "--out", scratch / "check"),
        lambda: scripted_agreement(pipe, study, scratch),
        2,
    )


def main() -> None:
    pipe = chew_hub.pipeline(TASK.name)
    row("Path", "Ours (s)", "A script (s)", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        pages(pipe, "15 min", MEAL_S, Path(scratch))
        pages(pipe, "a day", DAY_S, Path(scratch))
        cohort(pipe, Path(scratch))


if __name__ == "__main__":
    main()
