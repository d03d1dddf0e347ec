"""The recipe that trains the event head on a study."""

from dataclasses import dataclass

import datasets
from transformers import set_seed

from chew_hub.models.event_head import EventHeadConfig, EventHeadForSpeechEating
from chew_hub.models.speech import SpeechEatingFeatureExtractor
from chew_hub.models.speech.recogniser import RECOGNISER, revision_of
from chew_hub.models.speech.whisper import load_whisper
from chew_hub.result import SWALLOW
from chew_hub.task import CHECKPOINTS
from chew_hub.tasks.speech_eating.scoring import SpeechRecipe
from chew_hub.training.speech.corpus import Corpus
from chew_hub.training.speech.examples import Examples
from chew_hub.training.speech.head import CLIP_S, Excerpts, fit_head
from chew_hub.training.studies import sources_of


@dataclass(frozen=True)
class HeadRecipe(SpeechRecipe):
    """Fine-tunes the bundled head, or with `start=scratch` a new one, or the checkpoint that `start` names.

    `labels=weak` uses only the order of events, as the paper does. `events` are by default the study's own.
    `recogniser=own` keeps that of `start`. `window_s` is the length of a training excerpt.
    """

    start: str = "bundled"
    labels: str = "strong"
    events: tuple[str, ...] = ()
    recogniser: str = RECOGNISER
    epochs: int = 5
    clips: int = 1600
    learning_rate: float = 1e-3
    seed: int = 0
    language: str = ""
    window_s: float = CLIP_S

    def train(self, study: datasets.Dataset) -> tuple[EventHeadForSpeechEating, SpeechEatingFeatureExtractor]:
        if self.labels not in ("strong", "weak"):
            raise ValueError(f"labels must be strong or weak, not {self.labels!r}")
        extractor = SpeechEatingFeatureExtractor()
        corpus = Corpus.of(study, extractor, self.events or None)
        if not (events := self.events or corpus.events):
            raise ValueError("the study has no labelled events")
        set_seed(self.seed)
        model = EventHeadForSpeechEating(EventHeadConfig(id2label=dict(enumerate(events))))
        trained_on = self.describe(study)
        if self.start != "scratch":
            start = CHECKPOINTS / "speech-eating" if self.start == "bundled" else self.start
            model = EventHeadForSpeechEating.from_pretrained(start).with_labels(events)
            trained_on += f"; before that, {model.config.trained_on}"
        model.config.trained_on = trained_on
        config = self._with_recogniser(model).config
        examples = Examples(
            Excerpts(corpus, self.labels == "weak", self.window_s), self.clips, config, self.seed
        )
        with model.recogniser_set_aside():
            fit_head(model, examples, self.epochs, self.learning_rate, self.seed)
        if self.labels == "weak" or not all(clip.is_timed for clip in corpus.clips):
            model.config.update({"event_pooling_s": 0.4, "event_dip": 0.2})
        model.config.swallows_hold = SWALLOW in corpus.events and "real" in sources_of(study)
        # A head that has not heard speech lately cannot be trusted to say where it is.
        model.config.transcribe_above *= bool(corpus.speech)
        return model.to(model.device), extractor

    def _with_recogniser(self, model: EventHeadForSpeechEating) -> EventHeadForSpeechEating:
        """It is loaded now, so that a failure to do so comes before training."""
        config = model.config
        if not self.recogniser:
            model.recogniser, config.encoder, config.recogniser, config.has_whisper = None, None, "", False
        elif self.recogniser != "own":
            model.use_recogniser(self.recogniser, revision_of(self.recogniser), self.language)
        if config.has_whisper:
            load_whisper(config.recogniser, model.device, revision=config.recogniser_revision)
        model.fetch_recogniser()
        return model
