from collections.abc import Sequence
from typing import Any, ClassVar

from chew_hub.decoding.bites import BiteSettings
from chew_hub.models.cuisine import CARRIES, CuisineConfig
from chew_hub.result import OTHER


class BiteNetConfig(CuisineConfig, BiteSettings):
    """The bundled chinese-cuisine model.

    Args:
        members: Networks in the ensemble.
        width: Channels of the dilated convolutions.
        dilations: Of each, in frames of 0.2 s.
        embedding_size: Of each member.
        dropout: Before the embedding.
        dishes: The dishes that the network tells apart within its labels, each with its label. They are named
            only from a menu.
    """

    model_type = "bite_net"
    default_labels: ClassVar[tuple[str, ...]] = (*CARRIES, OTHER)
    departures = (
        "This is not CuisineSense's U-Net and Swin. It is a small supervised ensemble on one wrist, "
        "whose features do not depend on the device's axes, and it also finds bites."
    )

    members: int = 1
    width: int = 64
    dilations: Sequence[int] = (1, 2, 4, 8)
    embedding_size: int = 48
    dropout: float = 0.2
    dishes: dict[str, str] | None = None
    kind_threshold: float = 0.7
    gate_floor: float = -3.0
    gate_switch_cost: float = 10.0
    kind_switch_cost: float = 30.0
    majority_windows: int = 25
    num_anchors: int = 1536

    @property
    def menu_dishes(self) -> dict[str, str]:
        return {} if "network_kinds" in (self.calibration or {}) else self.dishes or {}

    def relabelled(self, labels: list[str]) -> dict[str, Any]:
        return super().relabelled(labels) | {"dishes": None}
