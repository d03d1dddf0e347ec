"""Scores of speech-eating on sources that were not trained on.

python -m benchmarks.speech_eating_accuracy [checkpoint [DIR [SPLIT [EVERY]]] | cattle]
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from transformers import pipeline

import chew_hub
from benchmarks.common import data_folder, row
from benchmarks.sound_detection import check_sounds
from chew_hub.decoding.frames import RATE
from chew_hub.decoding.mouth_sounds import find_chew_sounds
from chew_hub.metrics.cer import CharacterErrorRate
from chew_hub.metrics.events import metronome
from chew_hub.models.speech import SpeechEatingFeatureExtractor
from chew_hub.models.speech.recogniser import RECOGNISER
from chew_hub.recording import Interval
from chew_hub.result import CHEW
from chew_hub.simulation.clips import Clip, levelled
from chew_hub.simulation.noise import add_at, coloured, white
from chew_hub.tasks.speech_eating.head_recipe import HeadRecipe
from chew_hub.tasks.speech_eating.scoring import SpeechRecipe, hear_clips, reference_of
from chew_hub.training.chew_detector.sources import open_sources, table_of
from chew_hub.training.folds import cross_validate
from chew_hub.training.speech.corpus import Corpus, weak_labels
from chew_hub.training.speech.segments import joined, label_initiated_segment

RULES = SpeechRecipe()
Clips = dict[str, Sequence[Clip]]


def held_out(split: str = "test") -> Clips:
    """Of the open sounds. The detector learns all of their chewing, so the chewing is from `check-only`."""
    sources = [source for source in open_sources(data_folder() / "open") if source.split == split]
    clips = dict(table_of([source for source in sources if not source.everyday_class]).clips)
    chewing = []
    for samples in map(SpeechEatingFeatureExtractor().high_passed, check_sounds("chewing-sounds")):
        chews = tuple(Interval(*chew, CHEW) for chew in find_chew_sounds(samples, RATE))
        chewing.append(Clip(samples, chews, weak_labels(chews)))
    return clips | {"chewing": chewing, "english": [clip for clip in clips["speech"] if clip.text.isascii()]}


def chewing_excerpt(rng: np.random.Generator, clips: Clips, longest_s: float) -> Clip:
    weights = np.array([len(clip.intervals) for clip in clips["chewing"]])
    clip = clips["chewing"][rng.choice(len(weights), p=weights / weights.sum())]
    return label_initiated_segment(clip, int(rng.integers(max(1, len(clip.intervals) - 4))), longest_s)


def spliced(clips: Clips) -> list[Clip]:
    """Each pair of sentences, with chewing and a clip of swallows between them."""
    rng, scenes = np.random.default_rng(0), []
    for index, (first, second) in enumerate(zip(clips["english"][::2], clips["english"][1::2], strict=False)):
        swallows = clips["swallowing"][index % len(clips["swallowing"])]
        parts = [first, chewing_excerpt(rng, clips, rng.uniform(4, 9)), swallows, second]
        scenes.append(joined(rng, parts, sum(len(part.samples) for part in parts) + 2 * RATE))
    return scenes


def overlapped(clips: Clips) -> list[Clip]:
    """Each sentence over chewing whose loud moments are 6 dB under its own."""
    rng, scenes = np.random.default_rng(1), []
    for talk in clips["english"]:
        chewing, samples = chewing_excerpt(rng, clips, talk.duration_s), levelled(talk.samples)
        add_at(samples, levelled(chewing.samples, -6), 0)
        scenes.append(Clip(samples, chewing.intervals, talk.tokens))
    return scenes


def as_contact(clips: Sequence[Clip]) -> list[Clip]:
    rng = np.random.default_rng(2)
    dull = (levelled(coloured(clip.samples, np.zeros(7), 2000 / RATE)) for clip in clips)
    return [
        replace(clip, samples=x + 0.003 * white(rng, len(x))) for clip, x in zip(clips, dull, strict=True)
    ]


def event_row(name: str, scores: dict[str, Any], *more: Any) -> None:
    row(name, scores["cer"], *(scores["f1"].get(label) for label in ("chew", "swallow")), *more)


def checkpoint(folder: str | None = None, split: str = "test", every: str = "1") -> None:
    """With `every` above 1, only every such sentence is used, which is quicker."""
    pipe, clips = pipeline("speech-eating", model=folder), held_out(split)
    clips["english"] = clips["english"][:: int(every)]
    base = pipeline("automatic-speech-recognition", model=RECOGNISER)
    row("Audio", "CER", "Chew F1", "Swallow F1", "Base model's CER", "Metronome's chew F1")
    for name, scenes in {
        "sentences": clips["english"],
        "spliced": spliced(clips),
        "spliced, under 2 kHz": as_contact(spliced(clips)),
        "chewing while talking": overlapped(clips),
    }.items():
        truth, predicted = hear_clips(pipe, scenes)
        texts = [base(scene.samples)["text"] for scene in scenes]
        base_cer = CharacterErrorRate().compute(
            predictions=texts, references=[scene.text for scene in scenes]
        )["cer"]
        event_row(
            name,
            RULES.score(truth, predicted),
            base_cer,
            RULES.score(truth, RULES.guess(truth, truth))["f1"].get("chew"),
        )
        print(
            "  labelled:",
            {
                label: sum(counts.values())
                for label, counts in RULES.score(truth, predicted)["confusion"].items()
            },
        )

    def events(samples: np.ndarray) -> list[str]:
        return [event["label"] for event in pipe(samples, sampling_rate=RATE, transcribe=False)["events"]]

    rng = np.random.default_rng(3)
    clips["silence"] = [Clip(white(rng, 60 * RATE) * level) for level in (0, 1e-4)]
    row("Sound", "Seconds", "False events a minute")
    for kind in filter(clips.__contains__, ("speech", "silence", "music", "noise")):
        seconds = sum(clip.duration_s for clip in clips[kind])
        row(kind, round(seconds), 60 * sum(len(events(clip.samples)) for clip in clips[kind]) / seconds)
    if split == "test":
        results = pipe(sorted((data_folder() / "check-only" / "swallows").glob("*.wav")), transcribe=False)
        row(
            "Swallows found in each single swallow",
            *(result["summary"]["swallow_count"] for result in results),
        )


def cattle() -> None:
    recipe = HeadRecipe(start="scratch", labels="weak", recogniser="", learning_rate=3e-3, epochs=16)
    study = chew_hub.load_dataset("audio", data_dir=data_folder() / "check-only" / "cattle-jaw")["train"]
    scores = cross_validate(study, recipe, folds=3)
    row("Method", "F1, any class", "Median timing error (s)", "bite", "chew", "chewbite")
    for name, own in {**scores["folds"], "pooled": scores["pooled"]}.items():
        row(name, own["any_label_f1"], own["timing_error_s"], *own["f1"].values())
    rows = Corpus.of(study, SpeechEatingFeatureExtractor()).clips
    truth = [reference_of(clip) for clip in rows]
    beats = RULES.score(
        truth, [{"text": "", "events": metronome(true["duration_s"], 0.8, "chew")} for true in truth]
    )
    row("one chew every 0.8 s", beats["any_label_f1"], beats["timing_error_s"], *beats["f1"].values())


if __name__ == "__main__":
    command, *arguments = sys.argv[1:] or ["checkpoint"]
    commands: dict[str, Any] = {"checkpoint": checkpoint, "cattle": cattle}
    commands[command](*arguments)
