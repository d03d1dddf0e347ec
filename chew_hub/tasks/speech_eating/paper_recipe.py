"""The speech-and-eating paper's seven training methods."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import datasets
import numpy as np
from numpy.random import Generator
from transformers import set_seed

from chew_hub.models.joint_ctc import JointCtcForSpeechEating
from chew_hub.models.speech import SpeechEatingFeatureExtractor
from chew_hub.models.speech.encoder import has_fast_bfloat16
from chew_hub.result import CHEW, SWALLOW
from chew_hub.simulation.clips import Clip
from chew_hub.tasks.speech_eating.scoring import SpeechRecipe
from chew_hub.training.speech.corpus import Corpus
from chew_hub.training.speech.examples import Examples, FreshExamples, collate
from chew_hub.training.speech.optimiser import Annealing, HeadAndEncoder
from chew_hub.training.speech.segments import CLIP_S, Sources, augmented
from chew_hub.training.studies import split_by_group
from chew_hub.training.trainer import processes, run_trainer

# Section 2.4: the data of each stage.
METHODS = {
    "A1": ("speech",),
    "A2": ("eating",),
    "B1": ("both",),
    "B2": ("synthetic",),
    "C1": ("speech", "eating"),
    "C2": ("speech", "both"),
    "C3": ("speech", "synthetic"),
}


def stage_examples(
    sources: Sources, data: str, config: Any, count: int = 0, seed: int = 0, augments: bool = True
) -> Examples:
    """One stage's examples. Without `count`, an epoch has one for each utterance or segment."""
    sizes = {"speech": len(sources.utterances), "eating": len(sources.starts)}
    needed = [data] if data in sizes else list(sizes)
    if lacking := [name for name in needed if not sizes[name]]:
        raise ValueError(
            f"this method needs labelled {lacking[0]} in clips of up to {CLIP_S:g} s, and has none"
        )

    def draw(rng: Generator, place: int) -> Clip:
        if data == "synthetic":
            clip: Clip | None = sources.concatenation(rng, place)
        else:
            clip = getattr(sources, needed[place % len(needed)])(rng)
        assert clip is not None
        return augmented(rng, clip) if augments else clip

    return Examples(draw, count or sum(sizes[name] for name in needed), config, seed)


@dataclass(frozen=True)
class JointCtcRecipe(SpeechRecipe):
    """The defaults are the paper's, which gives no number of epochs and no batch size.

    `clips` is the examples in an epoch, by default as many as the study has utterances and segments.
    `events` are by default the study's own, with left, right and front as chews.
    """

    method: str = "C3"
    encoder: str = "facebook/wav2vec2-large-xlsr-53"
    events: tuple[str, ...] = ()
    epochs: int = 30
    clips: int = 0
    batch_size: int = 8
    head_learning_rate: float = 1.0
    encoder_learning_rate: float = 1e-4
    validation_share: float = 0.1
    beam_size: int = 100
    seed: int = 0

    def decoding(self) -> dict[str, Any]:
        return {"beam_size": self.beam_size}

    def train(self, study: datasets.Dataset) -> tuple[JointCtcForSpeechEating, SpeechEatingFeatureExtractor]:
        if self.method.upper() not in METHODS:
            raise ValueError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}")
        extractor = SpeechEatingFeatureExtractor()
        corpus = Corpus.of(study, extractor, self.events or None)
        train, validation = self.split(corpus)
        stages = METHODS[self.method.upper()]
        for data in stages:  # Better to find data lacking now than after the first stage.
            stage_examples(train, data, None)
        model = self.new_model(corpus)
        encoder = Path(self.encoder).name  # A card must not give away a folder's path.
        model.config.trained_on = f"{self.describe(study)}; method {self.method.upper()} on {encoder}"
        for stage in range(len(stages)):
            self.fit(model, train, validation, stages, stage)
        return model, extractor

    def new_model(self, corpus: Corpus) -> JointCtcForSpeechEating:
        set_seed(self.seed)
        events = self.events or corpus.events or (CHEW, SWALLOW)
        return JointCtcForSpeechEating.from_encoder(
            self.encoder, vocabulary=corpus.vocabulary, id2label=dict(enumerate(events))
        )

    def split(self, corpus: Corpus) -> tuple[Sources, Sources]:
        """Training and validation. Speech and eating each give whole people, or else whole recordings."""
        subjects, held = np.array(corpus.subjects), np.zeros(len(corpus.clips), bool)
        for clips in filter(None, (set(corpus.eating), set(corpus.speech))):
            own = np.flatnonzero([clip in clips for clip in corpus.clips])
            if held[own].any() and not held[own].all():  # The people who validate eating also speak.
                continue
            by_person = len(set(subjects[own])) > 1
            chosen = own[
                split_by_group(subjects[own] if by_person else own, self.validation_share, self.seed)[1]
            ]
            held[np.isin(subjects, subjects[chosen]) if by_person else chosen] = True
        train, validation = (corpus.select(np.flatnonzero(held == validates)) for validates in (False, True))
        return Sources(train.speech, train.eating), Sources(validation.speech, validation.eating)

    def fit(
        self,
        model: JointCtcForSpeechEating,
        train: Sources,
        validation: Sources,
        stages: tuple[str, ...],
        stage: int,
    ) -> None:
        """One stage, which ends at its epoch of least validation loss."""
        data, seed = stages[stage], self.seed + 2 * stage
        examples = stage_examples(train, data, model.config, self.clips, seed)
        checks = max(2, round(len(examples) * self.validation_share))
        optimiser = HeadAndEncoder(
            model.to(processes().device), self.head_learning_rate, self.encoder_learning_rate
        )
        annealing = Annealing(optimiser)
        run_trainer(
            model,
            examples,
            stage_examples(validation, data, model.config, checks, seed + 1, augments=False),
            collator=collate,
            callbacks=[FreshExamples(examples), annealing],
            optimizers=(optimiser, annealing.scheduler),
            num_train_epochs=self.epochs,
            per_device_train_batch_size=self.batch_size,
            per_device_eval_batch_size=self.batch_size,
            label_names=["labels"],
            load_best_model_at_end=True,
            max_grad_norm=5.0,
            bf16=has_fast_bfloat16(processes().device),
            seed=seed,
        )
