from collections.abc import Sequence
from typing import Any

from chew_hub.decoding.sound_peaks import PeakSettings
from chew_hub.models.earbuds import ChewingSideConfig

# Sensor -> (planes, bands, frames) of its map for a 2 s window.
MAP_SHAPES = {"mic": (1, 32, 127), "bone": (1, 8, 127), "imu": (2, 16, 32)}
CUE_GROUPS = ("inner", "outer", "bone", "imu")
CUE_SIZE = 16


class EarContrastConfig(ChewingSideConfig, PeakSettings):
    """The bundled chewing-side model.

    Args:
        hidden_size: Channels of each sensor's temporal convolutions.
        embedding_size: Features that each sensor hands to the gate.
        sensor_weights: The say of mic, bone and imu in whether a window is chewing, where they are present.
        dropout: Before each sensor's embedding.
        detector: The `NetworkShape` of the chew detector, which judges a microphone and times its chews.
            The microphone's own encoder then only corrects it, after fine-tuning.
        chewing_offset: Added to the detector's log-odds of chewing.
        unheard_s: Where the detector hears none of a bout for this long, its chews are timed without it.
    """

    model_type = "ear_contrast"
    departures = (
        "This is not CHOMP's network. It reads mel and wavelet maps merged over the ears, and finds the "
        "side from differences between the ears that their gain does not change."
    )

    hidden_size: int = 64
    embedding_size: int = 48
    sensor_weights: Sequence[float] = (1.0, 0.7, 0.2)
    dropout: float = 0.1
    detector: dict[str, Any] | None = None
    chewing_offset: float = 0.0
    unheard_s: float = 4.0
    kind_threshold: float = 0.75
    neighbour_weight: float = 0.6
    num_anchors: int = 1536
