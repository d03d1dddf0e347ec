"""JawRhythm: finds the rhythm of chewing in any jaw-motion channel, whatever the sensor."""

from chew_hub.models.jaw_rhythm.configuration_jaw_rhythm import JawRhythmConfig
from chew_hub.models.jaw_rhythm.feature_extraction_jaw_rhythm import JawRhythmFeatureExtractor
from chew_hub.models.jaw_rhythm.modeling_jaw_rhythm import JawRhythmForChewing

__all__ = ["JawRhythmConfig", "JawRhythmFeatureExtractor", "JawRhythmForChewing"]
