"""The four networks of the OCOsense chewing paper."""

from chew_hub.models.oco_net.configuration_oco_net import OcoNetConfig
from chew_hub.models.oco_net.feature_extraction_oco_net import OcoNetFeatureExtractor
from chew_hub.models.oco_net.modeling_oco_net import OcoNetForChewing

__all__ = ["OcoNetConfig", "OcoNetFeatureExtractor", "OcoNetForChewing"]
