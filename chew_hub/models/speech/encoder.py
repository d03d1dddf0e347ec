"""Running a wav2vec2 encoder."""

import copy
import math
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import torch
import torch.nn.functional as F
from torch import nn
from transformers import AutoConfig

from chew_hub.decoding.frames import FRAME
from chew_hub.models.speech.integer_encoder import IntegerEncoder, first_convolution, runs_in_integers

# XLSR-53, XLS-R and MMS are of the type wav2vec2.
ENCODER_TYPES = ("wav2vec2", "wavlm", "hubert")
# The encoder's first frame needs 400 samples and each further one 320: this makes it one for every 320.
_EDGE = 40
_quick: WeakKeyDictionary[nn.Module, tuple[Any, dict[bool, Any]]] = WeakKeyDictionary()


def encoder_config(stored: dict[str, Any]) -> Any:
    """The transformers config that a checkpoint keeps as a dict."""
    return AutoConfig.for_model(**stored)


def check_encoder(config: Any, name: str) -> None:
    """Refuses an encoder of another family, or one that does not give a frame for each 20 ms."""
    if config.model_type not in ENCODER_TYPES:
        raise ValueError(
            f"{name} is a {config.model_type} model; an encoder must be one of {', '.join(ENCODER_TYPES)}"
        )
    strides = config.conv_stride
    heard = 1 + sum((size - 1) * math.prod(strides[:n]) for n, size in enumerate(config.conv_kernel))
    if (math.prod(strides), heard) != (FRAME, FRAME + 2 * _EDGE) or getattr(config, "add_adapter", False):
        raise ValueError(f"{name} does not give a frame of 25 ms for each 20 ms of sound")


def encoder_input(samples: torch.Tensor, lengths: torch.Tensor | None = None) -> torch.Tensor:
    """(batch, time) at unit variance, as wav2vec2 learnt it. Padding must be zero."""
    count = samples.shape[1] if lengths is None else lengths[:, None]
    scaled = samples / (samples.abs().amax(1, keepdim=True) + 1e-20)
    return F.pad(scaled * (scaled.square().sum(1, keepdim=True) / count + 1e-12).rsqrt(), (_EDGE, _EDGE))


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the device computes in bfloat16 itself, and does not emulate it."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


class _QuickConvolutions(nn.Module):
    """The same group-normalised feature encoder, with channels last and no pass over its largest output."""

    def __init__(self, layers: Any) -> None:
        super().__init__()
        self.first, self.later = layers[0], layers[1:]

    def forward(self, samples: torch.Tensor) -> torch.Tensor:
        frames, weight = first_convolution(self.first, samples[0])
        hidden = F.linear(frames.to(samples.dtype), weight.to(samples.dtype), self.first.layer_norm.bias)
        hidden = self.first.activation(hidden)[None, None].permute(0, 3, 1, 2)
        for layer in self.later:
            kernel, stride = layer.conv.weight[:, :, None], (1, *layer.conv.stride)
            hidden = layer.activation(F.conv2d(hidden, kernel, layer.conv.bias, stride))
        return hidden[:, :, 0]


def _quicker(encoder: Any, halves: bool) -> Any:
    shared = {
        id(weight): nn.Parameter(weight.bfloat16(), False) if halves else weight
        for weight in encoder.parameters()
    }
    twin = copy.deepcopy(encoder, shared).eval()
    if twin.config.model_type == "wav2vec2" and twin.config.feat_extract_norm == "group":
        twin.base_model.feature_extractor = _QuickConvolutions(twin.base_model.feature_extractor.conv_layers)
    return twin


def _fast_copy(encoder: Any, in_integers: bool = False) -> Any:
    halves = encoder.dtype == torch.float32 and has_fast_bfloat16(encoder.device)
    # A copy must not outlive a change to the weights.
    state = halves, [(w.data_ptr(), w.is_inference() or w._version) for w in encoder.parameters()]
    if encoder not in _quick or _quick[encoder][0] != state:
        _quick[encoder] = state, {}
    if in_integers not in (copies := _quick[encoder][1]):
        dtype = torch.bfloat16 if halves else torch.float32
        copies[in_integers] = IntegerEncoder(encoder, dtype) if in_integers else _quicker(encoder, halves)
    return copies[in_integers]


@torch.no_grad()
def run_fast(encoder: Any, samples: torch.Tensor) -> torch.Tensor:
    """The encoder's first output for (time,) samples, in 8 bits or bfloat16 where the processor has them."""
    values = encoder_input(samples[None])
    if runs_in_integers(encoder):
        return _fast_copy(encoder, in_integers=True)(values[0].float())
    twin = _fast_copy(encoder)
    return twin(values.to(twin.dtype))[0][0].float()


def hidden_states(
    encoder: Any, samples: torch.Tensor, layers: Sequence[int], lengths: torch.Tensor | None = None
) -> torch.Tensor:
    """(batch, frames, layers + 1, width) for (batch, time) samples: after each of `layers`, then the last."""
    values, mask = encoder_input(samples, lengths), None
    # Encoders with group normalisation were trained without a mask.
    if lengths is not None and encoder.config.feat_extract_norm == "layer":
        padding = values.shape[1] - samples.shape[1]
        mask = (torch.arange(values.shape[1], device=values.device) < lengths[:, None] + padding).long()
    dtype = encoder.feature_projection.projection.weight.dtype
    output = encoder(values.to(dtype), attention_mask=mask, output_hidden_states=bool(layers))
    return torch.stack([*(output.hidden_states[layer] for layer in layers), output[0]], 2)


def fast_states(encoder: Any, samples: torch.Tensor, layers: Sequence[int]) -> torch.Tensor:
    """`hidden_states` of (time,) samples, in bfloat16 where the processor has that."""
    return hidden_states(_fast_copy(encoder).base_model, samples[None], layers)[0]
