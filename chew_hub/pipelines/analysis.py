"""One pass over one recording, whether it is whole or still growing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import torch

from chew_hub.recording import Recording
from chew_hub.result import MISSING, Parts, Result, Summary, rounded


class Analysis:
    """A live call pushes its recording as it grows, and then finishes; an offline call only finishes.

    Subclasses implement `advance`, `summary` and the three properties, and take their pipeline's options.

    Args:
        batch_size: Windows scored at once.
        is_live: Whether `push` will be called, so that nothing may rest on the whole recording.
        top_k, threshold: As in a pipeline's call.
    """

    def __init__(
        self,
        task: str,
        model: Any,
        extractor: Any,
        batch_size: int | None = None,
        is_live: bool = False,
        top_k: int | None = None,
        threshold: float | None = None,
    ) -> None:
        if top_k is not None and not (isinstance(top_k, Integral) and top_k > 0):
            raise ValueError(f"top_k must be None or a whole number from 1, not {top_k!r}")
        if threshold is not None and not 0 <= threshold <= 1:
            raise ValueError(f"threshold is a probability from 0 to 1, not {threshold}")
        self.top_k, self.threshold = top_k, threshold
        self.task, self.model, self.config = task, model.eval() if model.training else model, model.config
        self.extractor, self.batch_size, self.is_live = extractor, batch_size, is_live
        self.seconds_by_label: dict[str, float] = defaultdict(float)
        self.event_counts: Counter[str] = Counter()

    @property
    def delay_s(self) -> float:
        """The most that must be heard after the end of a window or an event before it is final."""
        raise NotImplementedError

    @property
    def wanted_s(self) -> float:
        """How long the recording must be before a push has anything new."""
        raise NotImplementedError

    @property
    def needed_from_s(self) -> float:
        """No sample before this time will be read again."""
        raise NotImplementedError

    def advance(self, recording: Recording, reached_s: float | None) -> Parts:
        """What has become final by `reached_s`, or with None all the rest. It adds to `seconds_by_label`."""
        raise NotImplementedError

    def summary(self, recording: Recording, new: Parts) -> Summary:
        """The task's measures of all that is final. It sees each part in `new` just once."""
        raise NotImplementedError

    def embed(self, recording: Recording) -> np.ndarray:
        """The network's features of each window or frame of a whole recording; NaN where it is missing."""
        raise NotImplementedError

    def likeliest(self, labels: Sequence[str], probabilities: Sequence[float]) -> dict[str, float]:
        """The `top_k` labels with their probabilities, likeliest first."""
        ranked = sorted(zip(labels, map(rounded, probabilities), strict=True), key=lambda pair: -pair[1])
        return dict(ranked[: self.top_k])

    def notes(self, recording: Recording) -> list[str]:
        """What was lost or left out."""
        return list(recording.notes)

    def seconds(self, *labels: str) -> float:
        """The time so far under any of `labels`."""
        return rounded(sum(self.seconds_by_label.get(label, 0) for label in labels))

    @torch.inference_mode()
    def push(self, recording: Recording, reached_s: float | None) -> Result:
        """The update for a prepared recording whose streams have all come as far as `reached_s`."""
        new, config = self.advance(recording, reached_s), self.config
        calibration = config.calibration or {}
        self.event_counts.update(event["label"] for event in new["events"])
        return {
            "task": self.task,
            **new,
            "summary": {
                "duration_s": rounded(recording.duration_s),
                "missing_s": self.seconds(MISSING),
                **self.summary(recording, new),
                "notes": [*self.notes(recording), *calibration.get("notes", ())],
            },
            "model": {
                "name": config.display_name,
                "trained_on": config.trained_on,
                "calibrated": config.calibration is not None,
                "calibration_score": calibration.get("score"),
            },
        }

    def finish(self, recording: Recording) -> Result:
        """All that no push has given."""
        return self.push(recording, None)
