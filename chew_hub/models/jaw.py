"""What the oco-chewing models share: their labels, and how windows become meals."""

from collections.abc import Sequence
from typing import Any, ClassVar

from chew_hub.models.configuration import CHEWING, OTHER, WindowClassifierConfig


class JawConfig(WindowClassifierConfig):
    """States and observations are ordered not eating, eating.

    Args:
        meal_transitions: The hidden Markov model's transitions from one window to the next.
        meal_emissions: How often each state's windows are labelled other and chewing.
        meal_pause_s: Eating segments no further apart than this are one meal. 0 in the paper.
        meal_min_chewing_s: A segment with less chewing is no meal. 0 in the paper.
        chew_counter: "rhythm", which is `count_chews`, or "paper".
    """

    default_labels: ClassVar[tuple[str, ...]] = (CHEWING, OTHER)
    unclear_label: ClassVar[str] = CHEWING

    # For a study without meal labels: a 15-minute meal every three hours, chewing through 60% of it.
    meal_transitions: Sequence[Sequence[float]] = ((0.9999, 0.0001), (0.0011, 0.9989))
    meal_emissions: Sequence[Sequence[float]] = ((0.98, 0.02), (0.4, 0.6))
    meal_pause_s: float = 90.0
    meal_min_chewing_s: float = 20.0
    chew_counter: str = "rhythm"

    def __post_init__(self, **kwargs: Any) -> None:
        if self.chew_counter not in ("rhythm", "paper"):
            raise ValueError(f"chew_counter must be rhythm or paper, not {self.chew_counter!r}")
        super().__post_init__(**kwargs)
