"""What the oco-chewing models share."""

from typing import Any, ClassVar

from chew_hub.decoding.cycles import ChewSettings
from chew_hub.decoding.meals import MealSettings
from chew_hub.models.configuration import WindowClassifierConfig
from chew_hub.result import CHEWING, OTHER


class JawConfig(WindowClassifierConfig, ChewSettings, MealSettings):
    """The config of any oco-chewing model.

    Args:
        chew_counter: "rhythm", which is `count_chews`, or "paper".
    """

    default_labels: ClassVar[tuple[str, ...]] = (CHEWING, OTHER)
    unclear_label: ClassVar[str] = CHEWING

    chew_counter: str = "rhythm"

    def __post_init__(self, **kwargs: Any) -> None:
        if self.chew_counter not in ("rhythm", "paper"):
            raise ValueError(f"chew_counter must be rhythm or paper, not {self.chew_counter!r}")
        super().__post_init__(**kwargs)
