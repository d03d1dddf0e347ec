from collections.abc import Sequence

from chew_hub.models.cuisine import CuisineConfig


class WristNetConfig(CuisineConfig):
    """The bundled chinese-cuisine model.

    Args:
        members: Networks in the ensemble.
        channels: Of each convolution. The first three halve the length.
        embedding_size: Of each member.
        dropout: Before the embedding.
        tilt_rad: In training, how far the watch is turned at random about the forearm.
    """

    model_type = "wrist_net"
    departures = (
        "This is not CuisineSense's U-Net and Swin. It is a small supervised ensemble on the watch alone, "
        "averaged over the four ways of wearing it."
    )

    members: int = 1
    channels: Sequence[int] = (32, 48, 64, 96, 96)
    embedding_size: int = 48
    dropout: float = 0.2
    tilt_rad: float = 0.25
    kind_threshold: float = 0.45
    gate_offset: float = -1.0
    gate_floor: float = -3.0
    gate_switch_cost: float = 16.0
    kind_switch_cost: float = 12.0
    num_anchors: int = 1536
