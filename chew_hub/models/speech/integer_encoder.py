"""A wav2vec2 base CTC model with its matrix products in 8 bits, for processors that have VNNI.

Activations get their scale as they come, so nothing is calibrated on anyone's speech.
"""

import math
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from chew_hub.decoding.frames import RATE

# Adding this to a float32 rounds it, and leaves the whole number in its lowest bits.
_ROUNDER = 1.5 * 2**23
# The byte that stands for 0 in a GELU's output, and the least that output can be.
_GELU_ZERO, _GELU_LOWEST = 40, -0.171
# Rows of the third convolution, and of later ones, that are made at once. Few enough to stay in the cache.
_EARLY_ROWS, _LATE_ROWS = 256, 512
# Scores of attention that are held at once.
_SCORES = 2**19
_LOG2_E = math.log2(math.e)


def runs_in_integers(model: Any) -> bool:
    """Whether this is the architecture that is known to keep its accuracy, on a processor that gains."""
    config, capabilities = model.config, torch.cpu.get_capabilities()
    return (
        (config.model_type, config.feat_extract_norm, config.do_stable_layer_norm)
        == ("wav2vec2", "group", False)
        and config.hidden_act == config.feat_extract_activation == "gelu"
        and hasattr(model, "lm_head")
        and (model.device.type, model.dtype) == ("cpu", torch.float32)
        and bool(capabilities.get("avx512_vnni") or capabilities.get("avx_vnni"))
        and hasattr(torch.ops.onednn, "qlinear_pointwise")
    )


def first_convolution(layer: Any, samples: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The frames of (time,) samples, and the weights that give the first layer's normalised output.

    The layer is linear, so its variance follows from the input's, and the group norm folds into its weights.
    """
    convolution, norm = layer.conv, layer.layer_norm
    frames = samples.unfold(0, convolution.kernel_size[0], convolution.stride[0]).float()
    frames, weight = frames - frames.mean(0), convolution.weight[:, 0].float()
    variance = (weight @ (frames.T @ frames / len(frames)) * weight).sum(1)
    return frames, weight * (norm.weight * (variance + norm.eps).rsqrt())[:, None]


def _gelu(x: torch.Tensor) -> torch.Tensor:
    return torch.ops.aten.gelu_(x)


def _bytes(offset: torch.Tensor) -> torch.Tensor:
    return offset.view(torch.int32).to(torch.uint8)


def _signed_bytes(x: torch.Tensor) -> tuple[torch.Tensor, float]:
    """Bytes in which 128 stands for 0, and their scale."""
    scale = max(-x.amin().item(), x.amax().item()) / 127 + 1e-20
    return _bytes(torch.add(torch.tensor(_ROUNDER + 128), x, alpha=1 / scale)), scale


class _Product:
    """x @ weight.T + bias for (rows, channels) x, and with `has_gelu` its GELU. All of x shares a scale."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None, has_gelu: bool = False) -> None:
        self.scales, self.zeros = (
            weight.abs().amax(1) / 127 + 1e-20,
            torch.zeros(len(weight), dtype=torch.long),
        )
        whole = (weight / self.scales[:, None]).round_().to(torch.int8)
        self.packed, self.bias = torch.ops.onednn.qlinear_prepack(whole, None), bias
        self.after = "gelu" if has_gelu else "none", list[float](), "none"

    def of_bytes(self, x: torch.Tensor, scale: float, zero: int, dtype: torch.dtype) -> torch.Tensor:
        weights = self.packed, self.scales, self.zeros, self.bias
        return torch.ops.onednn.qlinear_pointwise(x, scale, zero, *weights, 1.0, 0, dtype, *self.after)

    def __call__(self, x: torch.Tensor, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        return self.of_bytes(*_signed_bytes(x), 128, dtype)


class _EvenedProduct(_Product):
    """After a layer norm a few channels dwarf the rest, so part of their size moves into the weights.

    `example` is such an input. The method is SmoothQuant (Xiao et al. 2023), with the mean taken out too.
    """

    def __init__(
        self, weight: torch.Tensor, bias: torch.Tensor, example: torch.Tensor, has_gelu: bool = False
    ) -> None:
        mean = example.mean(0)
        spread = (example - mean).abs().amax(0)
        self.gains = ((weight.norm(dim=0) + 1e-9) / (spread + 0.3 * spread.median() + 1e-9)).sqrt()
        self.shift = -mean * self.gains
        super().__init__(weight / self.gains, bias + weight @ mean, has_gelu)

    def __call__(self, x: torch.Tensor, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        return super().__call__(torch.addcmul(self.shift, x, self.gains), dtype)


class _Convolution:
    """A strided convolution of a GELU's (time, channels) output. That is spiky, so each row has its scale."""

    def __init__(self, layer: nn.Conv1d | nn.Linear) -> None:
        weight = layer.weight.view(*layer.weight.shape[:2], -1)
        self.size, self.stride = weight.shape[2], getattr(layer, "stride", [1])[0]
        self.product, self.bias = _Product(weight.mT.flatten(1), None), layer.bias

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        highs = x.amax(1).unfold(0, self.size, self.stride).amax(1, keepdim=True)
        steps = highs.div_(254 - _GELU_ZERO).clamp_(min=_GELU_LOWEST / -_GELU_ZERO)
        rows = x.flatten().unfold(0, self.size * x.shape[1], self.stride * x.shape[1])
        whole = _bytes((rows * steps.reciprocal()).add_(_ROUNDER + _GELU_ZERO))
        output = self.product.of_bytes(whole, 1.0, _GELU_ZERO, torch.float32).mul_(steps)
        return output if self.bias is None else output.add_(self.bias)


class _Positions:
    """The wide grouped convolution that tells the frames their order, and its GELU."""

    def __init__(self, layer: Any) -> None:
        self.size, weights = layer.kernel_size[0], layer.weight.mT.flatten(1).chunk(layer.groups)
        self.products = [
            _Product(*own, True) for own in zip(weights, layer.bias.chunk(layer.groups), strict=True)
        ]

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        groups, outputs = (
            F.pad(x, (0, 0, self.size // 2, (self.size - 1) // 2)).chunk(len(self.products), 1),
            [],
        )
        for product, group in zip(self.products, groups, strict=True):
            whole, scale = _signed_bytes(group)
            rows = whole.flatten().unfold(0, self.size * group.shape[1], group.shape[1]).contiguous()
            outputs.append(product.of_bytes(rows, scale, 128, torch.float32))
        return torch.cat(outputs, 1)


def _pieces(hidden: torch.Tensor, layers: list[_Convolution], rows: int) -> list[torch.Tensor]:
    """Overlapping pieces, each of which `layers` turn into up to `rows` rows."""
    size, stride = 1, 1
    for layer in layers:
        size, stride = size + (layer.size - 1) * stride, stride * layer.stride
    starts = range(0, len(hidden) - size + 1, rows * stride)
    return [hidden[start : start + size + (rows - 1) * stride] for start in starts]


def _attention(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    """With scores in powers of 2. Softmax's two other passes over them are needed only if they overflow."""
    weights = (query @ key.mT).exp2_()
    totals = weights.sum(2, keepdim=True)
    if totals.amin() > 1e-30 and totals.amax() < 1e30:
        return (weights @ value).div_(totals)
    return (query @ key.mT).div_(_LOG2_E).softmax(2) @ value


class _Layer:
    """One transformer layer. It takes an `example` of its input, and keeps its output for the next."""

    def __init__(self, layer: Any, dtype: torch.dtype, example: torch.Tensor) -> None:
        attention, dense = layer.attention, layer.feed_forward
        self.heads, self.norms, self.dtype = (
            attention.num_heads,
            (layer.layer_norm, layer.final_layer_norm),
            dtype,
        )
        parts = (
            (attention.q_proj, attention.scaling * _LOG2_E),
            (attention.k_proj, 1),
            (attention.v_proj, 1),
        )
        weight = torch.cat([part.weight * scale for part, scale in parts])
        bias = torch.cat([part.bias * scale for part, scale in parts])
        # Softmax ignores what all keys share. Without it, the scores are small enough for bfloat16.
        bias.chunk(3)[1].copy_(-attention.k_proj.weight @ example.mean(0))
        self.inward = _EvenedProduct(weight, bias, example)
        self.outward = _Product(attention.out_proj.weight, attention.out_proj.bias)
        example, wide = self.attended(example), dense.intermediate_dense
        self.widening = _EvenedProduct(wide.weight, wide.bias, example, has_gelu=True)
        self.narrowing = _Convolution(dense.output_dense)
        self.example = self.fed_forward(example)

    def attended(self, hidden: torch.Tensor) -> torch.Tensor:
        count = len(hidden)
        parts = self.inward(hidden, self.dtype).view(count, 3, self.heads, -1).permute(1, 2, 0, 3)
        heads = zip(*(part.split(max(1, _SCORES // count**2)) for part in parts.contiguous()), strict=True)
        mixed = torch.cat([_attention(*own) for own in heads])
        return self.norms[0](self.outward(mixed.transpose(0, 1).flatten(1).float()).add_(hidden))

    def fed_forward(self, hidden: torch.Tensor) -> torch.Tensor:
        return self.norms[1](self.narrowing(self.widening(hidden)).add_(hidden))


def _babble() -> torch.Tensor:
    """Two seconds of buzzes and hisses with formants: near enough to speech to show each channel's size."""
    rng, hz, sounds = np.random.default_rng(0), np.fft.rfftfreq(1600, 1 / RATE), []
    for index in range(20):
        source = np.arange(1600) % rng.integers(60, 180) == 0 if index % 3 else rng.normal(size=1600)
        formants = np.exp(rng.uniform(np.log(200), np.log(6000), (3, 1)))
        gain = (1 / (1 + ((hz - formants) / (60 + formants / 12)) ** 2)).sum(0)
        sound = np.fft.irfft(np.fft.rfft(source) * gain) * np.hanning(1600)
        sounds.append(sound / sound.std() * 10 ** rng.uniform(-1.5, 0))
    return torch.tensor(np.concatenate(sounds) / np.std(sounds), dtype=torch.float32)


class IntegerEncoder:
    """Gives `model`'s logits for one (time,) sound. What is not in 8 bits is in `dtype` or float32."""

    def __init__(self, model: Any, dtype: torch.dtype) -> None:
        base = model.base_model
        self.first, *later = base.feature_extractor.conv_layers
        self.convolutions = [_Convolution(layer.conv) for layer in later]
        self.projection, self.dtype = base.feature_projection, dtype
        self.positions = _Positions(base.encoder.pos_conv_embed.conv)
        self.norm, self.head = base.encoder.layer_norm, model.lm_head
        self.layers: list[_Layer] = []
        for layer in base.encoder.layers:
            self.layers.append(
                _Layer(layer, dtype, self.layers[-1].example if self.layers else self._framed(_babble()))
            )

    def _framed(self, samples: torch.Tensor) -> torch.Tensor:
        frames, weight = first_convolution(self.first, samples)
        second, third, *later = self.convolutions
        weight, bias = weight.to(self.dtype), self.first.layer_norm.bias.to(self.dtype)
        hidden = torch.cat(
            [
                _gelu(third(_gelu(second(_gelu(F.linear(piece, weight, bias)).float()))))
                for piece in _pieces(frames.to(weight.dtype), [second, third], _EARLY_ROWS)
            ]
        )
        for layer in later:
            hidden = torch.cat([_gelu(layer(piece)) for piece in _pieces(hidden, [layer], _LATE_ROWS)])
        hidden, dense = self.projection.layer_norm(hidden).to(self.dtype), self.projection.projection
        hidden = F.linear(hidden, dense.weight.to(self.dtype), dense.bias.to(self.dtype)).float()
        return self.norm(hidden + self.positions(hidden))

    def __call__(self, samples: torch.Tensor) -> torch.Tensor:
        hidden = self._framed(samples)
        for layer in self.layers:
            hidden = layer.fed_forward(layer.attended(hidden))
        return self.head(hidden)
