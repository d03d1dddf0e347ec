from chew_hub.models.jaw import JawConfig

# The most rhythmic channels of a window, and the numbers that describe each.
KEPT_CHANNELS, RHYTHM_SIZE = 3, 336
# The first channels by position, and the numbers that calibration may read from each.
CUE_CHANNELS, CUE_SIZE = 16, 5


class JawRhythmConfig(JawConfig):
    """The bundled oco-chewing model.

    Args:
        hidden_size: Of the two dense layers that read each channel.
        embedding_size: Features that reach the gate.
        dropout: After each dense layer.
    """

    model_type = "jaw_rhythm"
    departures = (
        "This is not one of the paper's networks. It judges each channel by its rhythm alone, so that any "
        "sensor, unit and sign will do."
    )

    hidden_size: int = 192
    embedding_size: int = 48
    dropout: float = 0.1
    gate_offset: float = -0.5
    neighbour_weight: float = 0.7
    num_anchors: int = 1536
