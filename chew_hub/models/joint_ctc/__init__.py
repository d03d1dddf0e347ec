"""The speech-and-eating paper's model: one CTC output for characters, chews and swallows."""

from chew_hub.models.joint_ctc.configuration_joint_ctc import JointCtcConfig
from chew_hub.models.joint_ctc.modeling_joint_ctc import JointCtcForSpeechEating

__all__ = ["JointCtcConfig", "JointCtcForSpeechEating"]
