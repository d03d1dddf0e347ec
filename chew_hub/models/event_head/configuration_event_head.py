from typing import Any

from chew_hub.models.chew_detector.network import NetworkShape
from chew_hub.models.speech.recogniser import RecogniserConfig


class EventHeadConfig(RecogniserConfig):
    """A small head on the sound's spectrum, beside a recogniser.

    Args:
        bands, top_hz, nearby, width, dilations: The `NetworkShape`.
        hears_chewing: Whether the network also says where there is chewing. Chews then count only there.
        chewing_offset, chewing_span_s: Added to each frame's log-odds of chewing; and the time that those
            are averaged over.
        transcribe_above: The probability of speech from which sound goes to the recogniser.
    """

    model_type = "event_head"
    departures = (
        "Events come from a small frame-level head on the sound's spectrum, not from the CTC output. The "
        "recogniser is left unchanged, and hears only what the head takes for speech."
    )
    context_s = 4.0

    bands: int = 40
    top_hz: float = 7400.0
    nearby: int = 75
    width: int = 128
    dilations: list[int] | tuple[int, ...] = (1, 2, 4, 8, 16, 6, 12, 1)
    hears_chewing: bool = False
    chewing_offset: float = 0.0
    chewing_span_s: float = 4.0
    transcribe_above: float = 0.2
    event_threshold: float = 0.28
    event_support: float = 0.5
    default_spacing_s: float = 0.34

    @property
    def shape(self) -> NetworkShape:
        return NetworkShape._make(getattr(self, name) for name in NetworkShape._fields)

    def relabelled(self, labels: list[str]) -> dict[str, Any]:
        # These suit everyday sound, and would hide what fine-tuning teaches.
        tuned = ("chewing_offset", "event_threshold", "event_thresholds", "event_support")
        defaults = {name: getattr(type(self), name) for name in tuned if self.hears_chewing}
        return super().relabelled(labels) | defaults
