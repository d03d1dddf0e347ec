"""Muon for convolutions, with AdamW for the rest, as the one optimiser that Trainer takes."""

from typing import Any

import torch
from torch import nn


class MuonForConvolutions(torch.optim.Optimizer):
    """On a small budget it gets much further than AdamW alone."""

    def __init__(self, model: nn.Module, learning_rate: float, weight_decay: float) -> None:
        kernels = [weights for weights in model.parameters() if weights.ndim > 2]
        others = [weights for weights in model.parameters() if weights.ndim <= 2]
        self.adam = torch.optim.AdamW(others, learning_rate, weight_decay=weight_decay, fused=True)
        own = {"params": kernels, "lr": learning_rate, "weight_decay": weight_decay}
        super().__init__([self.adam.param_groups[0], own], {})

    def step(self, closure: Any = None) -> Any:
        rest, kernels = self.param_groups
        self.adam.param_groups, self.adam.state = [rest], self.state
        self.adam.step()
        # torch's Muon takes only matrices, so it is given flat views of the kernels.
        views = [kernel.detach().view(len(kernel), -1) for kernel in kernels["params"]]
        muon = torch.optim.Muon(views, kernels["lr"], kernels["weight_decay"], adjust_lr_fn="match_rms_adamw")
        for kernel, view in zip(kernels["params"], views, strict=True):
            view.grad, muon.state[view] = kernel.grad.flatten(1), self.state[kernel]
        muon.step()
