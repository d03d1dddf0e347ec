from typing import Any, ClassVar

from chew_hub.models.configuration import ChewHubConfig

RATE, FRAME_RATE = 16_000, 50
FRAME = RATE // FRAME_RATE
CHEW, SWALLOW, SPEECH = "chew", "swallow", "speech"
# The Shizuoka corpus names a chew by where in the mouth it is.
CHEW_PLACES = ("left", "right", "front")


class SpeechEatingConfig(ChewHubConfig):
    """`id2label` names the events. Their token ids follow the vocabulary's, so no character is ever an event.

    Args:
        vocabulary: The text of each token. The blank and other silent tokens are "".
        blank_id: The CTC blank.
        encoder: The wav2vec2 encoder's own config.
        event_threshold: The probability from which a peak is an event.
        event_support: An event also needs a peak this high within 2 s, which may be its own.
        event_dip: Between two events, the probability falls by at least this share of the lower peak.
        event_pooling_s: Probabilities are pooled over this long before peaks are sought.
        default_spacing_s: The least time between any two events.
        event_spacing_s: By label, a longer least time between two of its events.
    """

    default_labels = (CHEW, SWALLOW)
    # Seconds heard on both sides of a chunk.
    context_s: ClassVar[float] = 2.0
    # Whether events are tokens of the one CTC output, so that a beam search covers them too.
    has_event_tokens: ClassVar[bool] = False

    vocabulary: list[str] | tuple[str, ...] = ("",)
    blank_id: int = 0
    encoder: dict[str, Any] | None = None
    event_threshold: float = 0.5
    event_support: float = 0.0
    event_dip: float = 0.35
    event_pooling_s: float = 0.0
    event_spacing_s: dict[str, float] | None = None
    default_spacing_s: float = 0.1

    def spacing_s(self, label: str) -> float:
        return (self.event_spacing_s or {}).get(label, self.default_spacing_s)
