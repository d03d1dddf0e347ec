"""EarContrast: finds chewing in what both ears hear together, and its side in how they differ."""

from chew_hub.models.ear_contrast.configuration_ear_contrast import EarContrastConfig
from chew_hub.models.ear_contrast.feature_extraction_ear_contrast import EarContrastFeatureExtractor
from chew_hub.models.ear_contrast.modeling_ear_contrast import EarContrastForChewingSide

__all__ = ["EarContrastConfig", "EarContrastFeatureExtractor", "EarContrastForChewingSide"]
