"""Training the event head on a study, from event times or from their order alone."""

from dataclasses import replace

import datasets
import numpy as np
from numpy.random import Generator

from chew_hub.decoding.frames import RATE
from chew_hub.models.event_head import EventHeadForSpeechEating
from chew_hub.models.speech import SpeechEatingConfig, SpeechEatingFeatureExtractor
from chew_hub.models.speech.encoder import has_fast_bfloat16
from chew_hub.result import SPEECH
from chew_hub.simulation.clips import Clip, cut_intervals, levelled, through_microphone
from chew_hub.simulation.noise import add_at
from chew_hub.training.speech.corpus import Corpus
from chew_hub.training.speech.examples import Examples, FreshExamples, collate
from chew_hub.training.speech.segments import segment_from_pause
from chew_hub.training.trainer import ONE_CYCLE, processes, run_trainer

CLIP_S = 6.0


def fit_head(
    model: EventHeadForSpeechEating, examples: Examples, epochs: int, learning_rate: float, seed: int
) -> None:
    """Trains in place on a cosine schedule that peaks at `learning_rate`."""
    run_trainer(
        model,
        examples,
        collator=collate,
        callbacks=[FreshExamples(examples)],
        num_train_epochs=epochs,
        per_device_train_batch_size=16,
        learning_rate=learning_rate,
        max_grad_norm=1.0,
        bf16=has_fast_bfloat16(processes().device),
        seed=seed,
        **ONE_CYCLE,
    )


class Excerpts:
    """Stretches of the study at varied speed, through varied microphones, some with talk over the eating."""

    def __init__(self, corpus: Corpus, is_weak: bool, length_s: float = CLIP_S) -> None:
        self.length_s = length_s
        self.clips, self.speech, self.is_weak = corpus.clips, corpus.speech, is_weak
        self.weights = np.sqrt([clip.duration_s for clip in self.clips])

    def __call__(self, rng: Generator, place: int) -> Clip:
        clip = self._excerpt(
            rng, self.clips[rng.choice(len(self.clips), p=self.weights / self.weights.sum())]
        )
        clip = clip.at_speed(np.exp(rng.uniform(-0.12, 0.12)))
        samples, intervals = levelled(clip.samples), clip.intervals
        if self.speech and not clip.text and rng.random() < 0.15:
            talk = self._excerpt(rng, self.speech[rng.integers(len(self.speech))])
            if all(interval.label == SPEECH for interval in talk.intervals):
                add_at(samples, levelled(talk.samples, rng.uniform(-6, 10)), 0)
                intervals += talk.intervals
        return replace(
            clip,
            samples=through_microphone(rng, samples, 0.1) if rng.random() < 0.5 else samples,
            intervals=intervals,
        )

    def _excerpt(self, rng: Generator, clip: Clip) -> Clip:
        if not clip.is_timed:
            return clip
        if self.is_weak and clip.tokens and not clip.text:
            index = int(rng.integers(len(clip.intervals)))
            segment = segment_from_pause(rng, clip, index, self.length_s, longest_lead_s=2)
            return replace(segment, intervals=(), is_timed=False)
        start = rng.integers(max(1, len(clip.samples) - round(self.length_s * RATE)))
        samples = clip.samples[start : start + round(self.length_s * RATE)]
        return replace(
            clip, samples=samples, intervals=cut_intervals(clip.intervals, start / RATE, self.length_s)
        )


def clip_dataset(
    study: datasets.Dataset,
    extractor: SpeechEatingFeatureExtractor,
    config: SpeechEatingConfig,
    count: int = 2000,
    seed: int = 0,
) -> Examples:
    """`count` augmented excerpts of the study, to fine-tune an event head with Trainer and `collate`."""
    return Examples(Excerpts(Corpus.of(study, extractor, config.labels), False), count, config, seed)
