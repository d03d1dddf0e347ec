from collections.abc import Sequence
from typing import Any

from chew_hub.models.earbuds import ChewingSideConfig
from chew_hub.sensors.devices import EARBUD_LAYOUT


class ChompConfig(ChewingSideConfig):
    """One sensor gives the paper's single-sensor model, and several its gated fusion model.

    The paper shows its block table and fusion widths only in figures. The defaults are a reconstruction
    that matches its sizes: 2.06 MB for one sensor and 8.00 MB for three.

    Args:
        sensors: Any of mic, bone, imu, pressure and ppg. The paper's best is the first three.
        stem_channels: 16 in the paper.
        blocks: Output channels, stride and expansion of each MBConv block; seven, ending at 112.
        squeeze_ratio: Of the squeeze-excitation and of the fusion gate's bottleneck.
        fusion_hidden_sizes: Of the fusion model's classification head.
        dropout: 0.2 in the paper.
    """

    model_type = "chomp"
    departures = (
        "The paper gives its block table only in a figure, so the table is a reconstruction that matches "
        "the published sizes. Filters whose upper edge is the Nyquist frequency are high-passes."
    )

    sensors: Sequence[str] = ("mic", "bone", "imu")
    stem_channels: int = 16
    blocks: Sequence[Sequence[int]] = (
        (16, 1, 1),
        (24, 2, 6),
        (24, 1, 6),
        (40, 2, 6),
        (80, 2, 6),
        (80, 1, 6),
        (112, 1, 6),
    )
    squeeze_ratio: int = 4
    fusion_hidden_sizes: Sequence[int] = (512, 512)
    dropout: float = 0.2

    def __post_init__(self, **kwargs: Any) -> None:
        if not self.sensors or not set(self.sensors) <= EARBUD_LAYOUT.keys():
            raise ValueError(f"sensors must be some of {', '.join(EARBUD_LAYOUT)}; got {self.sensors}")
        super().__post_init__(**kwargs)
