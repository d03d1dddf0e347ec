"""The paper's optimisation: AdaDelta for the head, Adam for the encoder, and each annealed on a plateau."""

from typing import Any

import torch
from transformers import TrainerCallback

from chew_hub.models.joint_ctc import JointCtcForSpeechEating
from chew_hub.models.speech.speechbrain_loader import from_speechbrain

_FACTORS, _IMPROVEMENT = (0.8, 0.9), 0.0025


class HeadAndEncoder(torch.optim.Optimizer):
    """Two optimisers as the one that Trainer takes. Each has one group, and they share the state."""

    def __init__(self, model: JointCtcForSpeechEating, head_rate: float, encoder_rate: float) -> None:
        thawed = [weight for weight in model.encoder.parameters() if weight.requires_grad]
        self.parts = (
            torch.optim.Adadelta(model.head.parameters(), head_rate, rho=0.95, eps=1e-8),
            torch.optim.Adam(thawed, encoder_rate, fused=True),
        )
        super().__init__([part.param_groups[0] for part in self.parts], {})

    def step(self, closure: Any = None) -> Any:
        for part, group in zip(self.parts, self.param_groups, strict=True):
            part.param_groups, part.state = [group], self.state
            part.step()


class Annealing(TrainerCallback):
    """speechbrain's NewBob schedule, replayed from Trainer's log, so a resumed run has the same rates."""

    def __init__(self, optimiser: HeadAndEncoder) -> None:
        self.scales = [1.0] * len(_FACTORS)
        rules: list[Any] = [lambda _, group=group: self.scales[group] for group in range(len(_FACTORS))]
        self.scheduler = torch.optim.lr_scheduler.LambdaLR(optimiser, rules)

    def on_epoch_begin(self, args: Any, state: Any, control: Any, optimizer: Any, **_: Any) -> None:
        for index, (group, factor) in enumerate(zip(optimizer.param_groups, _FACTORS, strict=True)):
            schedule = from_speechbrain("nnet.schedulers", "NewBobScheduler")(1.0, factor, _IMPROVEMENT)
            for entry in state.log_history:
                if "eval_loss" in entry:
                    self.scales[index] = schedule(entry["eval_loss"])[1]
            group["lr"] = group["initial_lr"] * self.scales[index]
