from typing import Any, ClassVar

from chew_hub.decoding.sound_events import SoundSettings
from chew_hub.models.configuration import ChewHubConfig
from chew_hub.result import CHEW, SWALLOW


class SpeechEatingConfig(ChewHubConfig, SoundSettings):
    """`id2label` names the events. Their token ids follow the vocabulary's, so no character is ever an event.

    Args:
        encoder: The wav2vec2 encoder's own config.
        swallows_hold: Whether the swallows were learnt from recordings like the user's, or shown to hold on
            other sources. Without it there is no `chews_per_swallow`.
    """

    default_labels = (CHEW, SWALLOW)
    # Seconds heard on both sides of a chunk.
    context_s: ClassVar[float] = 2.0
    # Whether events are tokens of the one CTC output, so that a beam search covers them too.
    has_event_tokens: ClassVar[bool] = False

    encoder: dict[str, Any] | None = None
    swallows_hold: bool = True
