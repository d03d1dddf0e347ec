"""The recipe of the bundled speech-eating checkpoint."""

from collections import defaultdict
from dataclasses import dataclass, replace

from numpy.random import Generator
from transformers import set_seed

from chew_hub.datasets import build
from chew_hub.decoding.frames import RATE
from chew_hub.models.event_head import EventHeadConfig, EventHeadForSpeechEating
from chew_hub.models.speech import SpeechEatingFeatureExtractor
from chew_hub.result import SPEECH, SWALLOW
from chew_hub.simulation.clips import Clip
from chew_hub.simulation.meal_sounds import Table
from chew_hub.simulation.sounds import CREDIT
from chew_hub.tasks.speech_eating.head_recipe import RECOGNISER, RECOGNISER_REVISION
from chew_hub.training.speech.corpus import Corpus
from chew_hub.training.speech.examples import Example, Examples
from chew_hub.training.speech.head import fit_head

_SCENES_S = (2, 4, 6, 8, 8, 10)


def load_table(sounds: str, *splits: str) -> Table:
    """Some of train, validation and test, from the folder of open sounds."""
    study = build("open-sounds", data_dir=sounds)["train"]
    corpus = Corpus.of(
        study.filter(splits.__contains__, input_columns="condition"), SpeechEatingFeatureExtractor()
    )
    clips: dict[str, list[Clip]] = defaultdict(list)
    for clip, label in zip(corpus.clips, corpus.labels, strict=True):
        clips[label or SPEECH].append(clip)
    return Table(dict(clips))


class _Scenes(Examples):
    """The scenes of a batch have one length, and batches differ, so that short recordings are no surprise."""

    def __init__(self, table: Table, count: int, config: EventHeadConfig, seed: int) -> None:
        super().__init__(self._scene, count, config, seed)
        self.table, self.extractor, self.length = table, SpeechEatingFeatureExtractor(), RATE

    def _scene(self, rng: Generator, place: int) -> Clip:
        scene = self.table.scene(rng, self.length)
        return replace(scene, samples=self.extractor.high_passed(scene.samples))

    def __getitems__(self, indices: list[int]) -> list[Example]:
        self.length = _SCENES_S[indices[0] % len(_SCENES_S)] * RATE
        return [self[index] for index in indices]


@dataclass(frozen=True)
class BundledSpeechEating:
    """`sounds` is the folder of open sounds. The validation sounds served to choose the recipe."""

    sounds: str = ""
    splits: tuple[str, ...] = ("train", "validation")
    epochs: int = 26
    scenes: int = 4000
    seed: int = 0

    def train(self) -> tuple[EventHeadForSpeechEating, SpeechEatingFeatureExtractor]:
        if not self.sounds:
            raise ValueError("this recipe needs the folder of open sounds: --set sounds=DIR")
        config = EventHeadConfig(
            checkpoint_name="speech-eating",
            licence="cc-by-4.0",
            credit=CREDIT,
            trained_on="real air-microphone sounds with model-labelled times, spliced with simulated ones; "
            "words from wav2vec2-base-960h (English)",
            event_spacing_s={SWALLOW: 0.7},
        )
        scenes = _Scenes(load_table(self.sounds, *self.splits), self.scenes, config, self.seed)
        set_seed(self.seed)
        model = EventHeadForSpeechEating(config)
        fit_head(model, scenes, self.epochs, 3e-3, self.seed)
        model.use_recogniser(RECOGNISER, RECOGNISER_REVISION)
        return model, scenes.extractor
