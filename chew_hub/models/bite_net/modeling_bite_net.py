from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from chew_hub.models.bite_net.configuration_bite_net import BiteNetConfig
from chew_hub.models.bite_net.invariants import Motion
from chew_hub.models.bite_net.network import Member, MemberOutput
from chew_hub.models.calibratable import CalibratableClassifier, Calibration, Encoding
from chew_hub.models.cuisine import UNWORN_LOGIT, has_every_channel, is_motionless
from chew_hub.models.modeling import WindowOutput

_BITE_WEIGHT, _AXES_WEIGHT = 4.0, 0.5
# A bite this many frames from either end of the input is cut short, and teaches nothing.
_EDGE_FRAMES = 8


class BiteNetForCuisine(CalibratableClassifier):
    """Its one track is each frame's probability of a bite, over the window and its context.

    Once it knows bites, training on a batch without bite labels leaves all that they depend on as it is.
    """

    config_class = BiteNetConfig
    track_names = ("bites",)

    def __init__(self, config: BiteNetConfig) -> None:
        super().__init__(config)
        self.members = nn.ModuleList(Member(config) for _ in range(config.members))
        width = config.members * config.embedding_size
        # Dishes look different without a gyroscope, so a calibration holds only for what it saw.
        self.calibration = Calibration(config, width, 2, width)
        carries = list((config.dishes or {}).values())
        kinds = (config.calibration or {}).get("network_kinds", config.kinds) if carries else []
        self.dishes_of_kinds = [[n for n, carry in enumerate(carries) if carry == kind] for kind in kinds]
        self.post_init()

    def dish_logits(self, embedding: Tensor) -> Tensor:
        """(batch, dishes), in the order of the config's `dishes`, from an `Encoding`'s embedding."""
        parts = embedding.to(self.calibration.gate_weight.dtype).chunk(len(self.members), 1)
        members: Any = self.members
        return (
            torch.stack([own.foods(part) for own, part in zip(members, parts, strict=True)]).mean(0).float()
        )

    def encode(self, labels: Tensor | None = None, **features: Tensor) -> Encoding:
        watch, bites = features["watch"].float(), features.get("bites")
        with torch.autocast(watch.device.type, enabled=False):
            motion = Motion.of(watch)
        trunk_learns = not self.config.knows_bites or (bites is not None and not bites.isnan().all())
        columns = zip(*(member(motion, trunk_learns) for member in self.members), strict=True)
        each = MemberOutput._make(torch.stack(column, 1) for column in columns)
        gate, foods = each.gate.mean(1), each.foods.mean(1)
        kinds = [foods[:, dishes].logsumexp(1) for dishes in self.dishes_of_kinds]
        is_unworn, has_gyro = is_motionless(watch), has_every_channel(watch[:, 3:])
        # With no embedding, no calibration can make an unworn watch eat.
        embedding = each.embedding.flatten(1) * ~is_unworn[:, None]
        shows_food = has_every_channel(watch[:, :3]) & ~is_unworn
        return Encoding(
            gate if self.training else torch.where(is_unworn, UNWORN_LOGIT, gate),
            torch.stack(kinds, 1) if kinds else foods,
            embedding,
            embedding[:, None].expand(-1, 2, -1),
            torch.stack([has_gyro, ~has_gyro], 1) & shows_food[:, None],
            self._extra_loss(each, features),
            each.bites.mean(1, keepdim=True).sigmoid(),
        )

    def _extra_loss(self, each: MemberOutput, targets: dict[str, Tensor]) -> Tensor | float:
        loss: Tensor | float = 0.0
        if "bites" in targets:
            inside = (..., slice(_EDGE_FRAMES, -_EDGE_FRAMES))
            wanted = targets["bites"][:, None].expand_as(each.bites)[inside]
            errors = F.binary_cross_entropy_with_logits(
                each.bites[inside], wanted.nan_to_num(), reduction="none"
            )
            loss = loss + _BITE_WEIGHT * (errors * ~wanted.isnan()).mean()
        if "in_arm_axes" in targets:
            errors = (each.axes - torch.eye(3, device=each.axes.device)).square().sum(2).mean((1, 2))
            loss = loss + _AXES_WEIGHT * (errors * targets["in_arm_axes"]).mean()
        if "dishes" in targets:
            foods = each.foods.mean(1)
            within = torch.zeros_like(foods)
            for dishes in self.dishes_of_kinds:
                within[:, dishes] = foods[:, dishes].log_softmax(1)
            loss = loss + F.nll_loss(within, targets["dishes"], reduction="sum") / len(foods)
        return loss

    def forward(
        self,
        watch: Tensor,
        usable: Tensor | None = None,
        labels: Tensor | None = None,
        bites: Tensor | None = None,
        dishes: Tensor | None = None,
        in_arm_axes: Tensor | None = None,
    ) -> WindowOutput:
        """`watch` is (batch, 6, time). The last three are further things to learn, and each is optional.

        Args:
            bites: (batch, frames) from 0 to 1, and NaN where it is not known.
            dishes: (batch,) places among the config's `dishes`, and -100 where it is not known.
            in_arm_axes: (batch,) whether the window's axes are known to be those of a right wrist's watch.
        """
        return self.classify(labels, watch=watch, bites=bites, dishes=dishes, in_arm_axes=in_arm_axes)
