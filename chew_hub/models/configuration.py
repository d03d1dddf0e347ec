"""What every checkpoint's config holds, and what a window classifier's adds."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from transformers import PreTrainedConfig

from chew_hub.decoding.windows import WindowSettings
from chew_hub.models.files import refuse_out_of_range
from chew_hub.result import MISSING, OTHER

CHECKPOINT_FORMAT_VERSION = 1


class ChewHubConfig(PreTrainedConfig):
    """What a checkpoint knows about itself.

    Args:
        checkpoint_name: The name that results carry.
        trained_on: What the weights learnt from, in words. Results carry it too.
        licence, credit: Of the weights, as a Hub licence name; and whose data they learnt from.
        training: Written by `chew-hub train` for the card: the command and the measured scores.
        calibration: Written by `calibrate`: the labels it was given and its score across takes.
    """

    default_labels: ClassVar[tuple[str, ...]] = ()
    # For the card: how the model departs from its task's paper.
    departures: ClassVar[str] = ""

    format_version: int = CHECKPOINT_FORMAT_VERSION
    checkpoint_name: str = ""
    trained_on: str = "not recorded"
    licence: str = "other"
    credit: str = ""
    training: dict[str, Any] | None = None
    calibration: dict[str, Any] | None = None

    if TYPE_CHECKING:  # transformers makes each config a dataclass, which a type checker cannot see.

        def __init__(self, **settings: Any) -> None: ...

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > CHECKPOINT_FORMAT_VERSION:
            raise ValueError(f"this checkpoint has format version {self.format_version}: upgrade chew_hub")
        names = self.id2label or dict(enumerate(self.default_labels))  # type: ignore[has-type]
        self.id2label = {int(index): name for index, name in names.items()}
        self.label2id = {name: index for index, name in self.id2label.items()}
        refuse_out_of_range(vars(self))
        super().__post_init__(**kwargs)

    @property
    def display_name(self) -> str:
        return self.checkpoint_name or self.model_type

    @property
    def labels(self) -> list[str]:
        return [self.id2label[index] for index in range(len(self.id2label))]

    def relabelled(self, labels: list[str]) -> dict[str, Any]:
        """The settings of the same model for other labels, without what was measured for these."""
        if not labels or len(set(labels)) < len(labels):
            raise ValueError(f"labels must be distinct, and at least one; got {labels}")
        blank = {"label2id": None, "calibration": None, "training": None, "checkpoint_name": ""}
        return self.to_dict() | blank | {"id2label": dict(enumerate(labels))}


class WindowClassifierConfig(ChewHubConfig, WindowSettings):
    """A window is `other`, or active and of some kind: a side, a food. The last label is `other`.

    Args:
        kinds_from_real_data: Whether real recordings taught the model to tell the kinds apart.
        num_anchors: How many training windows' features the checkpoint keeps, for `calibrate` to hold still.
    """

    # The label of an active window whose kind is unclear.
    unclear_label: ClassVar[str] = ""
    # Whether `calibrate` may replace the kinds with the wearer's own.
    takes_new_kinds: ClassVar[bool] = False
    # How far from chance to a perfect score a calibration must get on takes it has not seen.
    min_calibration_skill: ClassVar[float] = 0.7
    # How many standard deviations of the change from take to take must lie between two calibrated kinds.
    min_take_separation: ClassVar[float] = 0.0

    kinds_from_real_data: bool = False
    num_anchors: int = 0

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        if self.labels[-1] != OTHER:
            raise ValueError(f"the last label must be {OTHER!r}; got {list(self.id2label.values())}")

    @property
    def kinds(self) -> list[str]:
        return self.labels[:-1]

    def relabelled(self, labels: list[str]) -> dict[str, Any]:
        kinds = [label for label in labels if label != OTHER]
        if not kinds:
            raise ValueError(f"there must be a label besides {OTHER!r}")
        # The anchors and the threshold were for the old labels.
        return super().relabelled([*kinds, OTHER]) | {"num_anchors": 0, "kind_threshold": 0.0}

    @property
    def chewing_labels(self) -> list[str]:
        """The task's own labels of chewing; or, where the kinds are all new, every kind."""
        own = [kind for kind in self.kinds if kind in self.default_labels]
        return list(dict.fromkeys([*(own or self.kinds), self.unclear_label]))

    def comparable(self, truth: np.ndarray, found: np.ndarray) -> tuple[list[str], list[str]]:
        """The true and the found label of each window that can be scored, in this checkpoint's terms.

        Where the truth is just that a window is active, any kind is right.
        """
        is_vague = (truth == self.unclear_label) & ~np.isin(found, [OTHER, MISSING])
        is_scored = np.isin(truth, [*self.labels, self.unclear_label]) & (truth != "") & (found != MISSING)
        return truth[is_scored].tolist(), np.where(is_vague, truth, found)[is_scored].tolist()

    @property
    def has_new_kinds(self) -> bool:
        return tuple(self.labels) != self.default_labels

    @property
    def num_network_kinds(self) -> int:
        """The network keeps its own outputs when calibration sets new kinds."""
        return len((self.calibration or {}).get("network_kinds", self.kinds))

    @property
    def knows_real_kinds(self) -> bool:
        return bool(self.kinds_from_real_data or self.calibrated_kinds)

    @property
    def calibrated_kinds(self) -> list[int]:
        """The kinds that calibration tells apart, by label id."""
        given = [i for i, kind in enumerate(self.kinds) if kind in (self.calibration or {}).get("labels", ())]
        return given if len(given) > 1 else []
