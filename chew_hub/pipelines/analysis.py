"""One pass over one recording, whether it is whole or still growing."""

import copy
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import torch

from chew_hub.marks import marks_in
from chew_hub.pipelines.corrections import Marked, Vocabulary
from chew_hub.recording import Interval, Recording
from chew_hub.result import MISSING, Parts, Result, Stretch, Summary, rounded


class Analysis:
    """A live call pushes its recording as it grows, and then finishes; an offline call only finishes.

    Subclasses implement `advance`, `summary` and the three properties, and take their pipeline's options.
    With `vocabulary` and `replay`, their results can be corrected.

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
        self.is_corrected, self.chews_outside_bouts = False, 0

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

    @property
    def settling_s(self) -> float:
        """Live, how long after its last window a segment could still go on."""
        return 0

    @property
    def step_s(self) -> float:
        """A recording that is shifted by a whole multiple of this gives the same result, shifted."""
        return 1.0

    def advance(self, recording: Recording, reached_s: float | None) -> Parts:
        """What has become final by `reached_s`, or with None all the rest. It adds to `seconds_by_label`."""
        raise NotImplementedError

    def summary(self, recording: Recording, new: Parts) -> Summary:
        """The task's measures of all that is final. It sees each part in `new` just once."""
        raise NotImplementedError

    def embed(self, recording: Recording) -> np.ndarray:
        """The network's features of each window or frame of a whole recording; NaN where it is missing."""
        raise NotImplementedError

    @property
    def vocabulary(self) -> Vocabulary:
        """The labels that a user's marks may have."""
        raise ValueError(f"the results of {self.task} cannot be corrected, or compared with labels")

    def replay(self, result: Result, marked: Marked) -> tuple[Parts, list[Stretch]]:
        """In place of `advance`: the parts of `result` as they are marked, and the runs of each label."""
        raise NotImplementedError

    def use_labels(self, labels: Iterable[str]) -> None:
        """Gives this analysis, and not its model, other labels."""
        self.config = copy.copy(self.config)
        self.config.id2label = dict(enumerate(dict.fromkeys(labels)))

    def correct(self, result: Result, recording: Recording, marks: Iterable[Interval]) -> Result:
        """What `result` would be if the model had found just `marks`."""
        self.is_corrected = True
        named = self.vocabulary.named(marks, recording.duration_s)
        new, runs = self.replay(result, marked := Marked.of(named, self.vocabulary, result))
        for run in runs:
            self.seconds_by_label[run["label"]] += run["end"] - run["start"]
        self.event_counts.update(event["label"] for event in new["events"])
        added, removed = len({*named} - (found := {*marks_in(result)})), len(found - {*named})
        notes = [f"corrected: {added} added and {removed} removed among the marks", *marked.notes]
        if outside := self.chews_outside_bouts:
            notes.append(f"{outside} of the chews lie outside any chewing, and count towards no rate")
        summary = {"missing_s": self.seconds(MISSING), **self.summary(recording, new)}
        return {
            **result,
            **new,
            "summary": result["summary"] | summary | {"notes": [*result["summary"]["notes"], *notes]},
            "corrected": {"added": added, "removed": removed, "runs": runs},
        }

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
