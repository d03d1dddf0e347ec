from chew_hub.models.speech import SpeechEatingConfig


class EventHeadConfig(SpeechEatingConfig):
    """The recogniser's weights are in the checkpoint if `encoder` is set, and fetched on first use if not.

    Args:
        recogniser, recogniser_revision: The Hub name of a wav2vec2 CTC model, or "" for none.
        width: Of the layers along time.
        dilations: One residual layer for each, in frames of 40 ms.
        transcribe_above: The probability of speech from which sound goes to the recogniser.
    """

    model_type = "event_head"
    departures = (
        "Events come from a small frame-level head on the sound's spectrum, not from the CTC output. The "
        "recogniser is left unchanged, and hears only what the head takes for speech."
    )
    context_s = 4.0

    recogniser: str = ""
    recogniser_revision: str = "main"
    width: int = 128
    dilations: list[int] | tuple[int, ...] = (1, 2, 4, 8, 16, 6, 12, 1)
    transcribe_above: float = 0.2
    event_threshold: float = 0.28
    event_support: float = 0.5
    default_spacing_s: float = 0.34
