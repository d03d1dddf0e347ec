"""The models, one folder each, registered with the transformers Auto classes."""

from typing import Any

from transformers import (
    AutoConfig,
    AutoFeatureExtractor,
    AutoModel,
    AutoModelForAudioClassification,
    AutoModelForCTC,
)

from chew_hub.models.bite_net import BiteNetConfig, BiteNetFeatureExtractor, BiteNetForCuisine
from chew_hub.models.chomp import ChompConfig, ChompFeatureExtractor, ChompForChewingSide
from chew_hub.models.cuisine_sense import (
    CuisineSenseConfig,
    CuisineSenseFeatureExtractor,
    CuisineSenseForCuisine,
)
from chew_hub.models.ear_contrast import (
    EarContrastConfig,
    EarContrastFeatureExtractor,
    EarContrastForChewingSide,
)
from chew_hub.models.event_head import EventHeadConfig, EventHeadForSpeechEating
from chew_hub.models.frozen_ctc import FrozenCtcConfig, FrozenCtcForSpeechEating
from chew_hub.models.jaw_rhythm import JawRhythmConfig, JawRhythmFeatureExtractor, JawRhythmForChewing
from chew_hub.models.joint_ctc import JointCtcConfig, JointCtcForSpeechEating
from chew_hub.models.oco_net import OcoNetConfig, OcoNetFeatureExtractor, OcoNetForChewing
from chew_hub.models.speech import SpeechEatingFeatureExtractor, SpeechEatingModel
from chew_hub.models.wrist_net import WristNetConfig, WristNetFeatureExtractor, WristNetForCuisine

MODELS = (
    (ChompConfig, ChompForChewingSide, ChompFeatureExtractor),
    (EarContrastConfig, EarContrastForChewingSide, EarContrastFeatureExtractor),
    (JawRhythmConfig, JawRhythmForChewing, JawRhythmFeatureExtractor),
    (OcoNetConfig, OcoNetForChewing, OcoNetFeatureExtractor),
    (BiteNetConfig, BiteNetForCuisine, BiteNetFeatureExtractor),
    (WristNetConfig, WristNetForCuisine, WristNetFeatureExtractor),
    (CuisineSenseConfig, CuisineSenseForCuisine, CuisineSenseFeatureExtractor),
    (EventHeadConfig, EventHeadForSpeechEating, SpeechEatingFeatureExtractor),
    (FrozenCtcConfig, FrozenCtcForSpeechEating, SpeechEatingFeatureExtractor),
    (JointCtcConfig, JointCtcForSpeechEating, SpeechEatingFeatureExtractor),
)


def register_model(config_class: Any, model_class: Any, extractor_class: Any) -> None:
    """Lets `pipeline` and the Auto classes load a model's checkpoints."""
    AutoConfig.register(config_class.model_type, config_class)
    AutoFeatureExtractor.register(config_class, extractor_class)
    head = AutoModelForCTC if issubclass(model_class, SpeechEatingModel) else AutoModelForAudioClassification
    for auto_class in (AutoModel, head):
        auto_class.register(config_class, model_class)


for classes in MODELS:
    register_model(*classes)
