"""The recipe of the bundled speech-eating checkpoint, and so of the chew detector."""

from dataclasses import dataclass
from pathlib import Path

from chew_hub.models.event_head import EventHeadConfig, EventHeadForSpeechEating
from chew_hub.models.speech import SpeechEatingFeatureExtractor
from chew_hub.models.speech.recogniser import RECOGNISER, RECOGNISER_REVISION
from chew_hub.result import SWALLOW
from chew_hub.simulation.sounds import CREDIT
from chew_hub.training.chew_detector.rounds import SHAPE, train_detector
from chew_hub.training.chew_detector.sources import PROMPTS_CREDIT, open_sources, prompt_sources


@dataclass(frozen=True)
class BundledSpeechEating:
    """Trains the chew detector. The decoding settings were chosen on the validation split.

    Args:
        sounds, prompts: The folder of open sounds; and Asterisk's, with its Italian and Russian WAV files.
        chewers: The splits whose chewing it learns. Of all other sounds it learns only the training split.
        scenes, epochs: How many scenes of 8 s are made, and how often each is learnt from.
        cache: A folder that keeps the scenes for another run, at 160 MB for each thousand.
    """

    sounds: str = ""
    prompts: str = ""
    chewers: tuple[str, ...] = ("train", "validation")
    scenes: int = 12_000
    epochs: int = 14
    cache: str = ""
    seed: int = 0

    def train(self) -> tuple[EventHeadForSpeechEating, SpeechEatingFeatureExtractor]:
        if not (self.sounds and self.prompts):
            raise ValueError("this recipe needs two folders: --set sounds=DIR --set prompts=DIR")
        sources = [
            source
            for source in (*prompt_sources(Path(self.prompts)), *open_sources(Path(self.sounds)))
            if source.split in (self.chewers if source.kind == "chewing" else ["train"])
        ]
        config = EventHeadConfig(
            checkpoint_name="speech-eating",
            licence="cc-by-4.0",
            credit=f"{PROMPTS_CREDIT}; {CREDIT}",
            trained_on="real air-microphone sounds with model-labelled times, spliced with simulated ones; "
            "words from wav2vec2-base-960h (English)",
            **SHAPE._asdict(),
            hears_chewing=True,
            event_threshold=0.2,
            event_support=0.0,
            default_spacing_s=0.3,
            event_thresholds={SWALLOW: 0.4},
            event_spacing_s={SWALLOW: 0.7},
            swallows_hold=False,
        )
        detector = train_detector(sources, self.scenes, self.epochs, self.seed, self.cache)
        model = EventHeadForSpeechEating(config).eval()
        model.copy_detector(detector)
        model.use_recogniser(RECOGNISER, RECOGNISER_REVISION)
        return model, SpeechEatingFeatureExtractor()
