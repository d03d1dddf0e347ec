"""BiteNet: eating and its bites from any wrist device, however its axes lie, with or without a gyroscope."""

from chew_hub.models.bite_net.configuration_bite_net import BiteNetConfig
from chew_hub.models.bite_net.feature_extraction_bite_net import BiteNetFeatureExtractor
from chew_hub.models.bite_net.modeling_bite_net import BiteNetForCuisine

__all__ = ["BiteNetConfig", "BiteNetFeatureExtractor", "BiteNetForCuisine"]
