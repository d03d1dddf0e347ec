"""Running a wav2vec2 encoder."""

import copy
from typing import Any
from weakref import WeakKeyDictionary

import torch
import torch.nn.functional as F
from torch import nn
from transformers import AutoConfig

# The encoder's first frame needs 400 samples and each further one 320: this makes it one for every 320.
_EDGE = 40
_quick: WeakKeyDictionary[nn.Module, tuple[Any, nn.Module]] = WeakKeyDictionary()


def encoder_config(stored: dict[str, Any]) -> Any:
    """The transformers config that a checkpoint keeps as a dict."""
    return AutoConfig.for_model(**stored)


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
    """The same group-normalised feature encoder, with channels last and no pass over its largest output.

    The first layer is linear, so its variance follows from the input's, and the norm folds into its weights.
    """

    def __init__(self, layers: Any) -> None:
        super().__init__()
        self.first, self.later = layers[0], layers[1:]

    def forward(self, samples: torch.Tensor) -> torch.Tensor:
        convolution, norm = self.first.conv, self.first.layer_norm
        frames = samples[0].unfold(0, convolution.kernel_size[0], convolution.stride[0]).float()
        frames, weight = frames - frames.mean(0), convolution.weight[:, 0].float()
        variance = (weight @ (frames.T @ frames / len(frames)) * weight).sum(1)
        folded = weight * (norm.weight * (variance + norm.eps).rsqrt())[:, None]
        hidden = F.linear(frames.to(samples.dtype), folded.to(samples.dtype), norm.bias)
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


def run_fast(encoder: Any, samples: torch.Tensor) -> torch.Tensor:
    """The encoder's first output for (time,) samples, in bfloat16 where the processor has that."""
    halves = encoder.dtype == torch.float32 and has_fast_bfloat16(encoder.device)
    # The copy must not outlive a change to the weights.
    state = halves, [(w.data_ptr(), w.is_inference() or w._version) for w in encoder.parameters()]
    if encoder not in _quick or _quick[encoder][0] != state:
        _quick[encoder] = state, _quicker(encoder, halves)
    twin: Any = _quick[encoder][1]
    return twin(encoder_input(samples[None]).to(twin.dtype))[0][0].float()
