"""CHOMP: MBConv networks on scalograms of two earbuds, with gated fusion."""

from chew_hub.models.chomp.configuration_chomp import ChompConfig
from chew_hub.models.chomp.feature_extraction_chomp import ChompFeatureExtractor
from chew_hub.models.chomp.modeling_chomp import ChompForChewingSide

__all__ = ["ChompConfig", "ChompFeatureExtractor", "ChompForChewingSide"]
