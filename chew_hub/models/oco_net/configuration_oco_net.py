from collections.abc import Sequence
from typing import Any

from chew_hub.models.jaw import JawConfig
from chew_hub.sensors.devices import OCO_SENSORS

NETWORKS = ("cnn1d", "cnn2d", "attention", "convlstm")


def sensors_named(words: Sequence[str]) -> list[str]:
    """The sensors that any of `words` names: "cheek", "left" or "left_cheek", say."""
    matches = {word: [s for s in OCO_SENSORS if word in (s, *s.split("_"))] for word in words}
    if not matches or not all(matches.values()):
        raise ValueError(f"sensors must be cheek, temple, left, right or one of {', '.join(OCO_SENSORS)}")
    return [sensor for sensor in OCO_SENSORS if any(sensor in found for found in matches.values())]


class OcoNetConfig(JawConfig):
    """The paper gives no kernel or pool sizes. These are a reconstruction that comes near its Table 3.

    Args:
        network: cnn1d, cnn2d, attention or convlstm, the paper's best.
        sensors: Table 4 tries cheek, temple, both, left and right.
        window_size: Samples at 50 Hz. The paper uses 4 s, and Table 5 tries 2 to 15 s.
        conv_channels: Of the three convolutions that cnn2d and convlstm share.
        attention_channels: 64 in the paper, in each of four convolutions.
        hidden_size: 128 in the paper, for the LSTMs and cnn2d's two dense layers.
        cnn1d_channels, cnn1d_hidden_size: 256 and 1,024 in the paper.
    """

    model_type = "oco_net"
    departures = (
        "The paper only cites its hidden Markov model, so that is a reconstruction. Its CNN 1D follows the "
        "text, not the size in its Table 3."
    )

    network: str = "convlstm"
    sensors: Sequence[str] = OCO_SENSORS
    window_size: int = 200
    conv_channels: Sequence[int] = (64, 128, 256)
    attention_channels: int = 64
    hidden_size: int = 128
    cnn1d_channels: int = 256
    cnn1d_hidden_size: int = 1024
    meal_pause_s: float = 0.0
    meal_min_chewing_s: float = 0.0
    chew_counter: str = "paper"

    def __post_init__(self, **kwargs: Any) -> None:
        if self.network not in NETWORKS:
            raise ValueError(f"network must be one of {', '.join(NETWORKS)}, not {self.network!r}")
        if self.window_size < 50:
            raise ValueError("a window must last at least 1 s")
        self.sensors = sensors_named(self.sensors)
        super().__post_init__(**kwargs)
