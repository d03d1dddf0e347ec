"""A small frame-level head for chews, swallows and speech, beside an unchanged wav2vec2 recogniser."""

from chew_hub.models.event_head.configuration_event_head import EventHeadConfig
from chew_hub.models.event_head.modeling_event_head import EventHeadForSpeechEating

__all__ = ["EventHeadConfig", "EventHeadForSpeechEating"]
