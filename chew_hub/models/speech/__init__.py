"""What the speech-eating models share."""

from chew_hub.models.speech.configuration import SpeechEatingConfig
from chew_hub.models.speech.feature_extraction import SpeechEatingFeatureExtractor
from chew_hub.models.speech.modeling import Heard, SpeechEatingModel

__all__ = ["Heard", "SpeechEatingConfig", "SpeechEatingFeatureExtractor", "SpeechEatingModel"]
