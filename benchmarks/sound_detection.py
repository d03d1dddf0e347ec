"""Both sound tasks on one microphone: what they call chewing, and what they count.

python -m benchmarks.sound_detection [SPEECH_EATING_DIR CHEWING_SIDE_DIR]
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy

import chew_hub
from benchmarks.common import data_folder, row
from chew_hub.decoding.frames import RATE
from chew_hub.decoding.mouth_sounds import find_chew_sounds
from chew_hub.measures import labelled
from chew_hub.metrics.event_f1 import EventF1
from chew_hub.metrics.events import metronome
from chew_hub.result import CHEW, CHEWING, SWALLOW, Result, stretch
from chew_hub.simulation import simulate_table
from chew_hub.training.chew_detector.sources import open_sources, read_samples

TASKS = ("speech-eating", "chewing-side")
OFFSETS = (-2, -1, -0.5, 0, 0.5, 1, 2)
Sounds = Sequence[np.ndarray]


def _low_passed(x: np.ndarray, hz: float, order: int) -> np.ndarray:
    return scipy.signal.sosfilt(scipy.signal.butter(order, hz, fs=RATE, output="sos"), x)


def _in_a_room(x: np.ndarray) -> np.ndarray:
    """It rings for 0.4 s, at 6 dB under the direct sound."""
    tail = np.random.default_rng(0).normal(size=RATE * 2 // 5) * np.geomspace(1, 1e-3, RATE * 2 // 5)
    return x + scipy.signal.oaconvolve(x, 0.5 * tail / np.linalg.norm(tail))[: len(x)]


def _at_the_throat(x: np.ndarray) -> np.ndarray:
    dull = _low_passed(x, 800, 3)
    return dull + np.random.default_rng(0).normal(0, 0.01 * dull.std(), len(x))


PLAYED: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "30 dB quieter, in 16 bits": lambda x: np.rint(x / np.abs(x).max() * 1000) / 2**15,
    "duller (under 2 kHz)": lambda x: _low_passed(x, 2000, 4),
    "in a room": _in_a_room,
    "through a throat microphone (under 800 Hz)": _at_the_throat,
}


def check_sounds(folder: str) -> list[np.ndarray]:
    """The sounds of one folder of `check-only`."""
    return [read_samples(path) for path in sorted((data_folder() / "check-only" / folder).iterdir())]


def heard(pipe: Any, sounds: Sounds) -> list[Result]:
    return [pipe(x.astype(np.float32), sampling_rate=RATE) for x in sounds]


def total(results: Sequence[Result], key: str) -> float:
    return sum(result["summary"][key] for result in results)


def chewing(results: Sequence[Result]) -> str:
    return f"{total(results, 'chewing_s') / total(results, 'duration_s'):.1%}"


def a_minute(results: Sequence[Result], *labels: str) -> str:
    count = sum(len(labelled(result["events"], *labels)) for result in results)
    return f"{60 * count / total(results, 'duration_s'):.2f}"


def chew_f1(results: Sequence[Result], truth: Sequence[list[Any]]) -> tuple[float, ...]:
    """Ours; and a metronome's that ticks only in our bouts, at the true chews' usual pace."""
    period_s = np.median(np.concatenate([np.diff([chew["start"] for chew in own]) for own in truth]))
    ticks = [
        [
            stretch(tick["start"] + bout["start"], tick["end"] + bout["start"], CHEW)
            for bout in labelled(result["segments"], CHEWING)
            for tick in metronome(bout["end"] - bout["start"], period_s, CHEW)
        ]
        for result in results
    ]
    middles = [[(e["start"] + e["end"]) / 2 for e in labelled(r["events"], CHEW)] for r in results]
    ours = [[stretch(time - 0.04, time + 0.04, CHEW) for time in own] for own in middles]
    return tuple(EventF1().compute(predictions=p, references=list(truth))["f1"][CHEW] for p in (ours, ticks))


def detection(pipes: Sequence[Any], sounds: dict[str, Sounds], classes: Sequence[str]) -> None:
    found = {name: [heard(pipe, own) for pipe in pipes] for name, own in sounds.items()}
    row("Sound", "Minutes", "Measure", *TASKS)
    for name, both in found.items():
        minutes = round(total(both[0], "duration_s") / 60, 1)
        row(name, f"{minutes}", "called chewing", *map(chewing, both))
        row("", "", "chews a minute", *(a_minute(own, CHEW) for own in both))
        row("", "", "swallows a minute", a_minute(both[0], SWALLOW), "")
    by_class = defaultdict(list)
    unlearnt = [[*a, *b] for a, b in zip(found["test sounds"], found["validation sounds"], strict=True)]
    for name, *results in zip(classes, *unlearnt, strict=True):
        by_class[name].append(results)
    row("Worst classes, test and validation", "Clips", *TASKS)
    shares = {
        name: np.mean([[r["summary"]["chewing_s"] for r in both] for both in own])
        for name, own in by_class.items()
    }
    for name in sorted(shares, key=shares.__getitem__, reverse=True)[:10]:
        row(name, len(by_class[name]), *map(chewing, zip(*by_class[name], strict=True)))


def curve(pipe: Any, sounds: dict[str, Sounds]) -> None:
    chosen = pipe.model.config.chewing_offset
    row("chewing_offset", *sounds)
    for offset in OFFSETS:
        pipe.model.config.chewing_offset = offset
        row(f"{offset}", *(chewing(heard(pipe, own)) for own in sounds.values()))
    pipe.model.config.chewing_offset = chosen


def counts(pipes: Sequence[Any], sounds: Sounds) -> None:
    found = [heard(pipe, sounds) for pipe in pipes]
    row("Chews in each file of chewing", *TASKS)
    row("as recorded", *([result["summary"]["chew_count"] for result in own] for own in found))
    row("The same chewing", *(f"{task}: {what}" for task in TASKS for what in ("found", "count")))
    for name, play in PLAYED.items():
        again = [heard(pipe, list(map(play, sounds))) for pipe in pipes]
        changes = (
            total(b, "chew_count") / total(a, "chew_count") - 1 for a, b in zip(found, again, strict=True)
        )
        row(
            name,
            *(cell for own, c in zip(again, changes, strict=True) for cell in (chewing(own), f"{c:+.1%}")),
        )
    row("Chew F1", *(cell for task in TASKS for cell in (task, "its metronome")))
    truth = [[stretch(*chew, CHEW) for chew in find_chew_sounds(x, RATE)] for x in sounds]
    row("real, model-labelled", *(score for own in found for score in chew_f1(own, truth)))
    meals = [simulate_table(np.random.default_rng(seed), 60) for seed in range(5)]
    truth = [[stretch(*chew) for chew in meal.intervals if chew.label == CHEW] for meal in meals]
    made = [meal.streams["audio"].data for meal in meals]
    row("simulated", *(score for pipe in pipes for score in chew_f1(heard(pipe, made), truth)))


def main(head: str | None = None, earbuds: str | None = None) -> None:
    pipes = [
        chew_hub.pipeline(TASKS[0], model=head, transcribe=False),
        chew_hub.pipeline(TASKS[1], model=earbuds),
    ]
    sources = [source for source in open_sources(data_folder() / "open") if source.everyday_class]
    splits = {split: [s for s in sources if s.split == split] for split in ("test", "validation")}
    sounds: dict[str, Sounds] = {
        f"{name} sounds": [s.clip.samples for s in own] for name, own in splits.items()
    }
    sounds |= {name: check_sounds(name) for name in ("meetings", "chewing-sounds")}
    detection(pipes, sounds, [source.everyday_class for own in splits.values() for source in own])
    counts(pipes, sounds["chewing-sounds"])
    if pipes[0].model.config.hears_chewing:
        curve(pipes[0], sounds)


if __name__ == "__main__":
    main(*sys.argv[1:])
