from chew_hub.models.speech import SpeechEatingConfig


class JointCtcConfig(SpeechEatingConfig):
    """Tsukagoshi, Nishida and Nishimura, Sensors 25(5):1544, section 3.6.

    Args:
        head_layers: Fully connected layers after the encoder. The paper has 4.
        head_width: The paper's is 1024.
        head_dropout: The paper's is 0.15.
    """

    model_type = "joint_ctc"
    departures = (
        "An event is a peak of its token's probability. Long recordings are heard in chunks. The encoder's "
        "frames are not masked in training."
    )
    has_event_tokens = True

    head_layers: int = 4
    head_width: int = 1024
    head_dropout: float = 0.15
