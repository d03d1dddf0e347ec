"""Every task through the pipeline, the command line, streaming and a training epoch, beside its baseline.

OMP_NUM_THREADS=1 python -m benchmarks.speed [TASK...] [pipeline|command|stream|training...] [short] [parts]
"""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.csv
import soundfile
from transformers import Trainer, TrainingArguments

import chew_hub
from benchmarks import speed_parts
from benchmarks.common import megabytes_of, row, seconds, seconds_and_megabytes
from benchmarks.speed_tasks import DAY_S, HOUR_S, TASKS, Task
from chew_hub.datasets.base import ROW_FEATURES
from chew_hub.sensors.rows import to_row
from chew_hub.training.fitting import fit
from chew_hub.training.speech.examples import collate
from chew_hub.training.speech.head import clip_dataset, fit_head
from chew_hub.training.windows import window_dataset

SHORT_S = 12.8  # Two windows of the watch models.
_baselines: dict[tuple[str, str], list[float]] = {}
Timing = tuple[float, float, float]  # Our seconds, the baseline's, and our peak megabytes.


def scaled(task: Task, path: str, duration_s: float, run: Callable[[np.ndarray], Any]) -> float:
    """The baseline's time. Past `baseline_s`, its fixed cost is counted once and the rest is scaled."""
    if (task.name, path) not in _baselines:
        run(task.signal(SHORT_S))  # The first run may compile a model.
        _baselines[task.name, path] = [seconds(run, task.signal(own)) for own in (SHORT_S, task.baseline_s)]
    short_s, longer_s = _baselines[task.name, path]
    return short_s + (longer_s - short_s) * (duration_s - SHORT_S) / (task.baseline_s - SHORT_S)


def through_pipeline(task: Task, pipe: Any, duration_s: float, **options: Any) -> Timing:
    ours_s, megabytes = seconds_and_megabytes(
        pipe, task.signal(duration_s), sampling_rate=task.rate, **options
    )
    return ours_s, scaled(task, "offline", duration_s, task.offline), megabytes


def through_stream(task: Task, pipe: Any, duration_s: float) -> Timing:
    def run(x: np.ndarray) -> None:
        chunks = (x[:, start : start + task.rate] for start in range(0, x.shape[1], task.rate))
        deque(pipe.stream(chunks, sampling_rate=task.rate), 0)

    ours_s, megabytes = seconds_and_megabytes(run, task.signal(duration_s))
    return ours_s, scaled(task, "live", duration_s, task.live), megabytes


def process(*command: str) -> tuple[float, float]:
    """Processor seconds and peak megabytes."""
    start, child = (
        os.times(),
        subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL),
    )
    megabytes = 0.0
    while child.poll() is None:
        megabytes = max(megabytes, megabytes_of("VmHWM", child.pid))
        time.sleep(0.02)
    assert child.returncode == 0, command
    return sum(os.times()[2:4]) - sum(start[2:4]), megabytes


def through_command(task: Task, pipe: Any, duration_s: float) -> Timing:
    """The baseline starts Python, imports transformers' pipeline, reads the file and does its work."""
    x = task.signal(duration_s)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "input.wav" if task.is_sound else "input.csv"))
        if task.is_sound:
            soundfile.write(path, x.T, task.rate)
        else:
            columns = {
                "time": np.arange(x.shape[1]) / task.rate,
                **{f"c{n}": own.round(4) for n, own in enumerate(x)},
            }
            pyarrow.csv.write_csv(pa.table(columns), path)
        reading = (
            f"import soundfile; soundfile.read({path!r}, dtype='float32')"
            if task.is_sound
            else f"import pandas; pandas.read_csv({path!r})"
        )
        loading = (
            f"; pipeline('automatic-speech-recognition', {pipe.model.config.recogniser!r})"
            if task.name == "speech-eating"
            else ""
        )
        start_s = process("-c", f"from transformers import pipeline; {reading}{loading}")[0]
        ours_s, megabytes = process("-m", "chew_hub", "analyze", task.name, path, "--json")
    return ours_s, start_s + scaled(task, "offline", duration_s, task.offline), megabytes


def study_of(task: Task, x: np.ndarray) -> datasets.Dataset:
    """In recordings of 15 minutes. The labels serve only to give the model something to learn."""
    size = 900 * task.rate
    name = {
        "chewing-side": "mic",
        "oco-chewing": "oco",
        "speech-eating": "audio",
        "chinese-cuisine": "watch",
    }[task.name]
    parts = (
        chew_hub.Recording({name: chew_hub.Stream(x[:, at : at + size], task.rate)})
        for at in range(0, x.shape[1], size)
    )
    rows = [to_row(part, id=str(number), subject="P", label=task.label) for number, part in enumerate(parts)]
    return datasets.Dataset.from_list(rows, features=ROW_FEATURES)


def through_training(task: Task, pipe: Any, duration_s: float) -> Timing:
    """From a data set to the end of an epoch, uncached, against the paper's model on a stock Trainer."""
    is_speech = task.name == "speech-eating"

    def examples(study: datasets.Dataset, length_s: float, model: Any, extractor: Any, folder: str) -> Any:
        if is_speech:
            return clip_dataset(study, extractor, model.config, max(1, round(length_s / 6)))
        return window_dataset(study, extractor, model.config, folder)

    def ours(study: datasets.Dataset) -> None:
        with tempfile.TemporaryDirectory() as folder:
            train = examples(study, duration_s, model, pipe.feature_extractor, folder)
            if is_speech:
                fit_head(model, train, 1, 1e-3, 0)
            else:
                fit(model, train, epochs=1, batch_size=128, learning_rate=1e-3, seed=0)

    def baseline(x: np.ndarray) -> None:
        with tempfile.TemporaryDirectory() as folder:
            if x.shape[1] not in studies:
                studies[x.shape[1]] = study_of(task, x)
            train = examples(studies[x.shape[1]], x.shape[1] / task.rate, *paper, folder)
            arguments = TrainingArguments(
                folder,
                num_train_epochs=1,
                per_device_train_batch_size=128 // (16 if is_speech else 1),
                save_strategy="no",
            )
            Trainer(paper[0], arguments, collate if is_speech else None, train).train()

    model, paper, studies = chew_hub.pipeline(task.name).model, task.paper(), dict[int, datasets.Dataset]()
    with contextlib.redirect_stdout(io.StringIO()):
        ours_s, megabytes = seconds_and_megabytes(ours, study_of(task, task.signal(duration_s)))
        return ours_s, scaled(task, "training", duration_s, baseline), megabytes


PATHS = {
    "pipeline": through_pipeline,
    "command": through_command,
    "stream": through_stream,
    "training": through_training,
}


def main(wanted: list[str]) -> None:
    tasks = [task for task in TASKS if task.name in wanted] or TASKS
    paths = {name: PATHS[name] for name in wanted if name in PATHS} or PATHS
    row("Task", "Path", "Input", "Ours (s)", "Baseline (s)", "Ratio", "Peak MB")
    for task in tasks if wanted != ["parts"] else []:
        pipe = chew_hub.pipeline(task.name)
        pipe(task.signal(SHORT_S), sampling_rate=task.rate)
        sizes = {"13 s": SHORT_S, "15 min": 900} | (
            {} if "short" in wanted else {"1 h": HOUR_S} if task.is_sound else {"24 h": DAY_S}
        )
        own: dict[str, Callable[..., Timing]] = dict(paths)
        if task.name == "speech-eating" and "pipeline" in own:
            own["`transcribe=False`"] = partial(through_pipeline, transcribe=False)
        for name, path in own.items():
            for size, duration_s in sizes.items():
                ours_s, baseline_s, megabytes = path(task, pipe, duration_s)
                row(
                    task.name,
                    name,
                    size,
                    f"{ours_s:.3g}",
                    f"{baseline_s:.4g}",
                    f"{baseline_s / ours_s:.1f}x",
                    round(megabytes),
                )
    if not wanted or "parts" in wanted:
        speed_parts.main()


if __name__ == "__main__":
    main(sys.argv[1:])
