"""What the speech-eating models share."""

from chew_hub.models.speech.configuration import (
    CHEW,
    FRAME,
    FRAME_RATE,
    RATE,
    SPEECH,
    SWALLOW,
    SpeechEatingConfig,
)
from chew_hub.models.speech.feature_extraction import SpeechEatingFeatureExtractor
from chew_hub.models.speech.modeling import Heard, SpeechEatingModel

__all__ = [
    "CHEW",
    "FRAME",
    "FRAME_RATE",
    "RATE",
    "SPEECH",
    "SWALLOW",
    "Heard",
    "SpeechEatingConfig",
    "SpeechEatingFeatureExtractor",
    "SpeechEatingModel",
]
