from collections.abc import Sequence
from typing import Any

from chew_hub.models.cuisine import CuisineConfig


class CuisineSenseConfig(CuisineConfig):
    """The defaults are the settings behind the paper's figures, from its authors' code.

    Args:
        sensors: The watch, and the glasses if they are used.
        window_size: Samples in a window: 10.24 s at 50 Hz.
        gate: "unet", "autoencoder", or "none" for the ablation that gates on the classifier's confidence.
        classifier: "swin" or "resnet".
        gate_width, gate_levels: Of the U-Net or autoencoder.
        train_mask_ratio, mask_ratio: The share of values hidden in training, and in use.
        error_threshold: A window is eating under this reconstruction error. Training sets it.
        confidence_threshold: Without a gate, a window is eating from this probability of its best dish.
        swin_width, patch_size, depths, heads, attention_window, mlp_ratio: Of the Swin V2 transformer.
        resnet_width: Of the first stage of the ResNet-18.
    """

    model_type = "cuisine_sense"
    departures = (
        "Widths, depths and mask ratios that the paper leaves out follow the authors' settings. The test "
        "mask is fixed, and a motionless watch is never eating."
    )

    sensors: Sequence[str] = ("watch", "glasses")
    window_size: int = 512
    gate: str = "unet"
    classifier: str = "swin"
    gate_width: int = 128
    gate_levels: int = 4
    train_mask_ratio: float = 0.75
    mask_ratio: float = 0.15
    error_threshold: float = 1.0
    confidence_threshold: float = 0.9
    swin_width: int = 128
    patch_size: int = 4
    depths: Sequence[int] = (1, 1, 2, 1)
    heads: Sequence[int] = (1, 2, 4, 8)
    attention_window: int = 16
    mlp_ratio: int = 2
    resnet_width: int = 64

    def __post_init__(self, **kwargs: Any) -> None:
        if self.gate not in ("unet", "autoencoder", "none") or self.classifier not in ("swin", "resnet"):
            raise ValueError("gate must be unet, autoencoder or none, and classifier swin or resnet")
        if list(self.sensors) not in (["watch"], ["watch", "glasses"]):
            raise ValueError(f"sensors must be watch, or watch and glasses; got {self.sensors}")
        super().__post_init__(**kwargs)
