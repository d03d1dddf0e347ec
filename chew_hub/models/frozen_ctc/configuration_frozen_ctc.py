from chew_hub.models.speech.recogniser import RecogniserConfig


class FrozenCtcConfig(RecogniserConfig):
    """The decoding defaults were chosen on validation splices of real chewing, swallowing and speech.

    CTC spreads an event that it is unsure of thinly, which is why the threshold is so low.

    Args:
        state_width: Of the encoder's hidden states.
        kept_tokens: How many of the vocabulary, from the first, are those of the encoder's own head.
        event_layers: The hidden states that the event head reads. Later ones hold little but speech.
        width, dropout: Of the event head.
        dilations: One residual layer for each, in frames of 20 ms.
    """

    model_type = "frozen_ctc"
    departures = (
        "The encoder is frozen, and keeps its character head where it has one. Events come from a small "
        "convolutional head on its early layers. One CTC loss covers both. An event is a peak of its token's "
        "probability."
    )
    has_event_tokens = True

    state_width: int = 768
    kept_tokens: int = 0
    event_layers: list[int] | tuple[int, ...] = (0, 2)
    width: int = 96
    dropout: float = 0.2
    dilations: list[int] | tuple[int, ...] = (1, 2, 4, 8, 16, 1)
    event_pooling_s: float = 0.2
    event_threshold: float = 0.02
    event_support: float = 0.1
    event_dip: float = 0.2
    default_spacing_s: float = 0.26
