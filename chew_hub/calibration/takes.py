"""A calibration take, as the checks and the corrections see it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch

from chew_hub.models.calibratable import Encoding
from chew_hub.models.configuration import WindowClassifierConfig
from chew_hub.recording import Recording

# Under this share of its windows, the checkpoint does not know the activity in a take.
_MIN_FOUND_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Take:
    """One labelled recording of a wearer.

    Args:
        label: What the wearer is said to do in it.
        number: Its place among the takes of its label, from 1.
        recording: Its signals, in the task's layout.
        encoding: The windows to learn from, as the bare network encodes them.
        found_share: The share of its usable windows that the bare network calls active.
    """

    label: str
    number: int
    recording: Recording
    encoding: Encoding
    found_share: float

    def __str__(self) -> str:
        return f"take {self.number} of {self.label!r}"

    @property
    def size(self) -> int:
        """The number of windows."""
        return len(self.encoding.gate)

    @property
    def is_found(self) -> bool:
        """Whether the bare network calls most of it active."""
        return self.found_share >= _MIN_FOUND_SHARE

    def part(self, windows: slice | torch.Tensor) -> "Take":
        """The same take with only some of its windows."""
        return replace(self, encoding=self.encoding.select(windows))


# A task's own check: why the takes do not show what their labels say, and what to record again; or None.
Doubt = Callable[[Sequence[Take], WindowClassifierConfig], str | None]
