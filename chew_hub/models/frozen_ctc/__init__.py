"""The paper's one CTC output on a frozen encoder, which learns on a CPU."""

from chew_hub.models.frozen_ctc.configuration_frozen_ctc import FrozenCtcConfig
from chew_hub.models.frozen_ctc.modeling_frozen_ctc import FrozenCtcForSpeechEating

__all__ = ["FrozenCtcConfig", "FrozenCtcForSpeechEating"]
