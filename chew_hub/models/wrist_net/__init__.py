"""WristNet: a small ensemble of convolutional networks on one watch, worn any way."""

from chew_hub.models.wrist_net.configuration_wrist_net import WristNetConfig
from chew_hub.models.wrist_net.feature_extraction_wrist_net import WristNetFeatureExtractor
from chew_hub.models.wrist_net.modeling_wrist_net import WristNetForCuisine

__all__ = ["WristNetConfig", "WristNetFeatureExtractor", "WristNetForCuisine"]
