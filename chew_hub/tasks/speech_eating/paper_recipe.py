"""The speech-and-eating paper's seven training methods."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import datasets
import numpy as np
from datasets.fingerprint import get_temporary_cache_files_directory
from numpy.random import Generator
from transformers import AutoConfig, set_seed

from chew_hub.models.frozen_ctc import FrozenCtcForSpeechEating
from chew_hub.models.joint_ctc import JointCtcForSpeechEating
from chew_hub.models.speech import SpeechEatingFeatureExtractor, SpeechEatingModel
from chew_hub.models.speech.encoder import has_fast_bfloat16
from chew_hub.models.speech.recogniser import RECOGNISER, revision_of
from chew_hub.result import CHEW, SWALLOW
from chew_hub.simulation.clips import Clip
from chew_hub.tasks.speech_eating.scoring import SpeechRecipe
from chew_hub.training.speech.corpus import Corpus
from chew_hub.training.speech.examples import Examples, FreshExamples, collate
from chew_hub.training.speech.frozen import CachedExamples, StateCache, VariedSources, fit_heads
from chew_hub.training.speech.optimiser import Annealing, HeadAndEncoder
from chew_hub.training.speech.segments import CLIP_S, Sources, augmented
from chew_hub.training.studies import BY_PEOPLE, keeps_people, split_by_group, split_within_people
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


# What each of the recipe's `settings` fills in. The paper gives no number of epochs and no batch size.
SETTINGS: dict[str, dict[str, Any]] = {
    "paper": {
        "encoder": "facebook/wav2vec2-large-xlsr-53",
        "epochs": 30,
        "batch_size": 8,
        "head_learning_rate": 1.0,
        "beam_size": 100,
    },
    "frozen": {
        "encoder": RECOGNISER,
        "epochs": 8,
        "batch_size": 4,
        "clips": 1200,
        "head_learning_rate": 3e-3,
        "beam_size": 1,
    },
}
_STARTS = {"joint_ctc": "paper", "frozen_ctc": "frozen"}


@dataclass(frozen=True)
class JointCtcRecipe(SpeechRecipe):
    """One CTC model, trained on the order of characters and events. What is left empty follows `settings`.

    Args:
        settings: `paper` trains the whole encoder, and is the default on a GPU. `frozen` trains two small
            heads on the encoder's cached states, and is the default on a CPU.
        events: By default the study's own, with left, right and front as chews.
        clips: The examples in an epoch. With `paper`, as many as the study has utterances and segments.
        encoder_learning_rate, validation_share, validation: For `paper` only.
        cache: For `frozen` only: a folder that keeps the states for other runs. By default a temporary one.
        start: A joint checkpoint to go on from, in place of new heads on `encoder`.
    """

    method: str = "C3"
    encoder: str = ""
    events: tuple[str, ...] = ()
    epochs: int = 0
    clips: int = 0
    batch_size: int = 0
    head_learning_rate: float = 0.0
    encoder_learning_rate: float = 1e-4
    validation_share: float = 0.1
    beam_size: int = 0
    seed: int = 0
    settings: str = ""
    cache: str = ""
    start: str = ""
    validation: str = BY_PEOPLE

    def filled(self) -> Self:
        """With every setting given."""
        settings = self.settings or ("frozen" if processes().device.type == "cpu" else "paper")
        if self.start:
            kind = AutoConfig.from_pretrained(self.start).model_type
            if kind not in _STARTS:
                raise ValueError(f"this recipe goes on from a {' or '.join(_STARTS)} checkpoint, not {kind}")
            if self.settings not in ("", settings := _STARTS[kind]):
                raise ValueError(f"a {kind} checkpoint needs settings={settings}")
        if settings not in SETTINGS:
            raise ValueError(f"settings must be {' or '.join(SETTINGS)}, not {settings!r}")
        if self.method.upper() not in METHODS:
            raise ValueError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}")
        given = {name: getattr(self, name) or value for name, value in SETTINGS[settings].items()}
        return replace(self, settings=settings, method=self.method.upper(), **given)

    def decoding(self) -> dict[str, Any]:
        return {"beam_size": self.filled().beam_size}

    def train(self, study: datasets.Dataset) -> tuple[SpeechEatingModel, SpeechEatingFeatureExtractor]:
        recipe, extractor = self.filled(), SpeechEatingFeatureExtractor()
        corpus = Corpus.of(study, extractor, self.events or None)
        labels = list(self.events or corpus.events or (CHEW, SWALLOW))
        set_seed(self.seed)
        model = (recipe._frozen if recipe.settings == "frozen" else recipe._thawed)(corpus, labels)
        # A card must not give away a folder's path.
        origin = (
            f"; before that, {model.config.trained_on}" if self.start else f" on {Path(recipe.encoder).name}"
        )
        model.config.trained_on = f"{self.describe(study)}; method {recipe.method}{origin}"
        return model, extractor

    def _stages(self, sources: Sources) -> tuple[str, ...]:
        for data in METHODS[self.method]:  # Better to find data lacking now than after the first stage.
            stage_examples(sources, data, None)
        return METHODS[self.method]

    def _thawed(self, corpus: Corpus, labels: list[str]) -> SpeechEatingModel:
        train, validation = self.split(corpus)
        stages = self._stages(train)
        if self.start:
            model = JointCtcForSpeechEating.from_pretrained(self.start).with_labels(labels)
            if unknown := "".join(sorted({*corpus.vocabulary} - {*model.config.vocabulary})):
                raise ValueError(f"the transcripts have characters that the checkpoint lacks: {unknown!r}")
        else:
            model = JointCtcForSpeechEating.from_encoder(
                self.encoder, vocabulary=corpus.vocabulary, id2label=dict(enumerate(labels))
            )
        for stage in range(len(stages)):
            self.fit(model, train, validation, stages, stage)
        return model

    def _frozen(self, corpus: Corpus, labels: list[str]) -> SpeechEatingModel:
        sources = VariedSources(corpus.speech, corpus.eating, [c for c in corpus.clips if not c.tokens])
        stages = self._stages(sources)
        if self.start:
            model = FrozenCtcForSpeechEating.from_pretrained(self.start).with_labels(labels)
        else:
            model = FrozenCtcForSpeechEating.from_encoder(
                self.encoder, revision_of(self.encoder), id2label=dict(enumerate(labels))
            )
            if Path(self.encoder).exists():  # Nobody else can fetch it, so the checkpoint must hold it.
                model.config.recogniser = ""
        model.add_characters("".join(corpus.vocabulary))
        folder = Path(self.cache or get_temporary_cache_files_directory())
        cache = StateCache(model.to(processes().device), folder)
        counts = [
            min(self.clips, len(sources.utterances)) if data == "speech" else self.clips for data in stages
        ]
        # One seed for every stage, so that they draw the same clips, whose states are then known.
        cached = [
            CachedExamples(stage_examples(sources, data, model.config, count, self.seed, False), cache)
            for data, count in zip(stages, counts, strict=True)
        ]
        if not self.start:
            model.events.standardise(cached[-1].some_states()[:, :-1])
        for examples in cached:
            fit_heads(model, examples, self.epochs, self.batch_size, self.head_learning_rate, self.seed)
        return model

    def split(self, corpus: Corpus) -> tuple[Sources, Sources]:
        """Training and validation. Speech and eating each give whole people, or else whole recordings."""
        subjects, held = np.array(corpus.subjects), np.zeros(len(corpus.clips), bool)
        for clips in filter(None, (set(corpus.eating), set(corpus.speech))):
            own = np.flatnonzero([clip in clips for clip in corpus.clips])
            if held[own].any() and not held[own].all():  # The people who validate eating also speak.
                continue
            if keeps_people(self.validation):
                held[own[split_within_people(subjects[own], own, self.validation_share, self.seed)[1]]] = True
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
