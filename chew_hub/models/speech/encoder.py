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
_halved: WeakKeyDictionary[nn.Module, tuple[Any, nn.Module]] = WeakKeyDictionary()


def encoder_config(stored: dict[str, Any]) -> Any:
    return AutoConfig.for_model(**stored)


def encoder_input(samples: torch.Tensor, lengths: torch.Tensor | None = None) -> torch.Tensor:
    """(batch, time) at unit variance, as wav2vec2 learnt it. Padding must be zero."""
    count = samples.shape[1] if lengths is None else lengths[:, None]
    scaled = samples / (samples.abs().amax(1, keepdim=True) + 1e-20)
    return F.pad(scaled * (scaled.square().sum(1, keepdim=True) / count + 1e-12).rsqrt(), (_EDGE, _EDGE))


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def run_fast(encoder: Any, samples: torch.Tensor) -> torch.Tensor:
    """The encoder's first output for (time,) samples, from a bfloat16 copy where the processor has that."""
    if (
        not torch.compiler.is_exporting()
        and encoder.dtype == torch.float32
        and has_fast_bfloat16(encoder.device)
    ):
        state = [
            (weight.data_ptr(), weight.is_inference() or weight._version) for weight in encoder.parameters()
        ]
        if encoder not in _halved or _halved[encoder][0] != state:
            _halved[encoder] = state, copy.deepcopy(encoder).bfloat16()
        encoder = _halved[encoder][1]
    return (encoder.eval() if encoder.training else encoder)(encoder_input(samples[None]).to(encoder.dtype))[
        0
    ][0].float()
