"""What every window classifier's config holds."""

from typing import Any, ClassVar

from transformers import PreTrainedConfig

CHECKPOINT_FORMAT_VERSION = 1
CHEWING = "chewing"
MEAL = "meal"
OTHER = "other"
MISSING = "missing"


class WindowClassifierConfig(PreTrainedConfig):
    """A window is `other`, or active and of some kind: a side, a food. The last label is `other`.

    Args:
        checkpoint_name: The name that results carry.
        trained_on: What the weights learnt from, in words. Results carry it too.
        kinds_from_real_data: Whether real recordings taught the model to tell the kinds apart.
        kind_threshold: The probability from which a kind is named.
        neighbour_weight: How much each adjacent window counts towards a window's label.
        gate_offset: Added to the log-odds of activity, where training saw more of it than a day holds.
        gate_floor: The lowest log-odds that one window counts for. Raise it where activity has pauses.
        gate_switch_cost, kind_switch_cost: The log-odds of evidence that a change of label must be worth.
            Above 0, labels come in runs, and a run's kind is named or not as a whole.
        num_anchors: How many training windows' features the checkpoint keeps, for `calibrate` to hold still.
        calibration: Written by `calibrate`: the labels it was given and its score across takes.
    """

    default_labels: ClassVar[tuple[str, ...]] = ()
    # The label of an active window whose kind is unclear.
    unclear_label: ClassVar[str] = ""
    # Whether `calibrate` may replace the kinds with the wearer's own.
    takes_new_kinds: ClassVar[bool] = False
    # How far from chance to a perfect score a calibration must get on takes it has not seen.
    min_calibration_skill: ClassVar[float] = 0.7
    # How many standard deviations of the change from take to take must lie between two calibrated kinds.
    min_take_separation: ClassVar[float] = 0.0

    format_version: int = CHECKPOINT_FORMAT_VERSION
    checkpoint_name: str = ""
    trained_on: str = "not recorded"
    kinds_from_real_data: bool = False
    kind_threshold: float = 0.5
    neighbour_weight: float = 0.0
    gate_offset: float = 0.0
    gate_floor: float = -6.0
    gate_switch_cost: float = 0.0
    kind_switch_cost: float = 0.0
    num_anchors: int = 0
    calibration: dict[str, Any] | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > CHECKPOINT_FORMAT_VERSION:
            raise ValueError(f"this checkpoint has format version {self.format_version}: upgrade chew_hub")
        names = self.id2label or dict(enumerate(self.default_labels))  # type: ignore[has-type]
        self.id2label = {int(index): name for index, name in names.items()}
        self.label2id = {name: index for index, name in self.id2label.items()}
        super().__post_init__(**kwargs)
        if self.id2label[len(self.id2label) - 1] != OTHER:
            raise ValueError(f"the last label must be {OTHER!r}; got {list(self.id2label.values())}")

    @property
    def kinds(self) -> list[str]:
        return [self.id2label[index] for index in range(len(self.id2label) - 1)]

    @property
    def num_network_kinds(self) -> int:
        """The network keeps its own outputs when calibration sets new kinds."""
        return len((self.calibration or {}).get("network_kinds", self.kinds))

    @property
    def calibrated_kinds(self) -> list[int]:
        """The kinds that calibration tells apart, by label id."""
        given = [i for i, kind in enumerate(self.kinds) if kind in (self.calibration or {}).get("labels", ())]
        return given if len(given) > 1 else []
