"""Scores of the joint model, and of Whisper as the recogniser.

python -m benchmarks.joint_ctc_accuracy [checkpoint [DIR] | methods | cattle | japanese [WHISPER]]

The encoder's states are kept in the temporary folder, under chew-hub-states.
"""

import sys
import tempfile
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

import chew_hub
from benchmarks.common import data_folder, row
from benchmarks.speech_eating_accuracy import RULES, event_row, held_out, spliced
from chew_hub.metrics.cer import CharacterErrorRate
from chew_hub.models import FrozenCtcForSpeechEating, SpeechEatingFeatureExtractor
from chew_hub.models.speech.recogniser import RECOGNISER
from chew_hub.readers.formats.delimited import read_delimited
from chew_hub.simulation.clips import Clip
from chew_hub.task import pipeline_for
from chew_hub.tasks.speech_eating.bundled_ctc_recipe import BUNDLED, open_sounds
from chew_hub.tasks.speech_eating.paper_recipe import METHODS, JointCtcRecipe
from chew_hub.tasks.speech_eating.scoring import hear_clips
from chew_hub.training.folds import cross_validate
from chew_hub.training.speech.corpus import Corpus
from chew_hub.training.speech.frozen import StateCache

CACHE = Path(tempfile.gettempdir(), "chew-hub-states")


def _test_sounds() -> tuple[dict[str, Any], dict[str, list[Clip]]]:
    """The clips by kind, and their splices with each of two sources of chewing."""
    study = open_sounds(str(data_folder() / "open"), "validation")
    study = study.filter("dinner-chewing".__eq__, input_columns="subject")
    # Every third file served to choose the settings.
    dinner = [clip for n, clip in enumerate(Corpus.of(study, SpeechEatingFeatureExtractor()).clips) if n % 3]
    clips = held_out()
    first, second = clips["english"][0::2], clips["english"][1::2]
    return clips, {
        "dinner-chewing": spliced(clips | {"english": first, "chewing": dinner}),
        "chewing-sounds": spliced(clips | {"english": second}),
    }


def _pipeline(model: Any) -> Any:
    """One that takes the states of a sound that it has met from the cache."""
    cache = StateCache(model, CACHE)
    model.states = lambda samples: load_file(cache.path(samples))["states"]
    return pipeline_for(model, SpeechEatingFeatureExtractor())


def _scores(pipe: Any, scenes: Sequence[Clip]) -> dict[str, Any]:
    return RULES.score(*hear_clips(pipe, scenes))


def checkpoint(folder: str = "") -> None:
    pipe = _pipeline(FrozenCtcForSpeechEating.from_pretrained(folder or chew_hub.checkpoint(BUNDLED)))
    base, (clips, splices) = _pipeline(FrozenCtcForSpeechEating.from_encoder(RECOGNISER)), _test_sounds()
    with torch.no_grad():
        base.model.events.out.bias[0] = 100  # With no event ever, it is the base model.
    row("Chewing", "CER", "Chew F1", "Swallow F1", "Base model's CER", "Metronome's chew F1", "Labelled")
    for name, scenes in splices.items():
        truth, predicted = hear_clips(pipe, scenes)
        scores, beats = RULES.score(truth, predicted), RULES.score(truth, RULES.guess(truth, truth))
        counts = {label: sum(own.values()) for label, own in scores["confusion"].items()}
        event_row(name, scores, _scores(base, scenes)["cer"], beats["f1"]["chew"], counts)
    row("Sound", "Seconds", "False chews a minute", "False swallows a minute")
    for kind in ("speech", "other", "noise", "music"):
        minutes = sum(clip.duration_s for clip in clips[kind]) / 60
        found = [event["label"] for own in hear_clips(pipe, clips[kind])[1] for event in own["events"]]
        row(kind, round(60 * minutes), found.count("chew") / minutes, found.count("swallow") / minutes)


def methods() -> None:
    """Stage one is trained once, as A1, and the C methods go on from it."""
    study, splices = open_sounds(str(data_folder() / "open"), "train"), _test_sounds()[1]
    recipe = JointCtcRecipe(settings="frozen", clips=150, epochs=10, cache=str(CACHE))
    alone = {stages[0]: method for method, stages in METHODS.items() if len(stages) == 1}
    row("Method", "CER", "Chew F1", "Swallow F1")
    with tempfile.TemporaryDirectory() as first:
        for method, stages in METHODS.items():
            with redirect_stdout(sys.stderr):
                start = first if len(stages) > 1 else ""
                model, _ = replace(recipe, method=alone[stages[-1]], start=start).train(study)
            if method == "A1":
                model.save_pretrained(first, with_recogniser=False)
            event_row(method, _scores(_pipeline(model), [scene for own in splices.values() for scene in own]))


def cattle() -> None:
    recipe = JointCtcRecipe("A2", settings="frozen", clips=50, epochs=40, cache=str(CACHE))
    study = chew_hub.load_dataset("audio", data_dir=data_folder() / "check-only" / "cattle-jaw")["train"]
    with redirect_stdout(sys.stderr):
        scores = cross_validate(study, recipe, folds=3)
    row("Fold", "F1, any class", "Median timing error (s)", "bite", "chew", "chewbite")
    for name, own in {**scores["folds"], "pooled": scores["pooled"]}.items():
        row(name, own["any_label_f1"], own["timing_error_s"], *own["f1"].values())


def japanese(whisper: str = "openai/whisper-base") -> None:
    folder = data_folder() / "open" / "common-voice-ja"
    listed = read_delimited(folder / "metadata.csv", "file_name")
    pipe = chew_hub.pipeline("speech-eating", recogniser=whisper, language="ja")
    results = pipe([folder / name for name in listed["file_name"]])
    for result in results:
        row(*(f"{word['start']:.2f} {word['text']}" for word in result["events"] if "text" in word))
    said, found = (
        ["".join(filter(str.isalnum, text)) for text in own]
        for own in (listed["text"], [r["text"] for r in results])
    )
    row("CER without punctuation", CharacterErrorRate().compute(predictions=found, references=said)["cer"])


if __name__ == "__main__":
    command, *arguments = sys.argv[1:] or ["checkpoint"]
    commands: dict[str, Any] = {own.__name__: own for own in (checkpoint, methods, cattle, japanese)}
    commands[command](*arguments)
