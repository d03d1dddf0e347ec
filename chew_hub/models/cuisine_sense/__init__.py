"""CuisineSense: a masked-reconstruction gate for eating, then a classifier for the dish."""

from chew_hub.models.cuisine_sense.configuration_cuisine_sense import CuisineSenseConfig
from chew_hub.models.cuisine_sense.feature_extraction_cuisine_sense import CuisineSenseFeatureExtractor
from chew_hub.models.cuisine_sense.modeling_cuisine_sense import CuisineSenseForCuisine

__all__ = ["CuisineSenseConfig", "CuisineSenseFeatureExtractor", "CuisineSenseForCuisine"]
