"""What every window-labelling task shares: batching, stitching and calibration."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from chew_hub.decoding.chews import Chew
from chew_hub.models.configuration import MISSING, WindowClassifierConfig
from chew_hub.models.feature_extraction import Span
from chew_hub.pipelines.base import RecordingPipeline, is_many
from chew_hub.pipelines.window_analysis import WindowFollower
from chew_hub.pipelines.window_scores import Gathered
from chew_hub.recording import Recording
from chew_hub.result import Result, Timeline, Totals


class WindowPipeline(RecordingPipeline):
    """Subclasses implement `segments` and `summary`; and to find chews, `trace` and `chews`."""

    config_class: ClassVar[type[WindowClassifierConfig]]
    follower_class = WindowFollower
    # Windows that become final together. It is fixed, so that the size of the chunks makes no difference.
    live_step: ClassVar[int] = 2

    def trace(self, span: Span) -> dict[str, np.ndarray]:
        """Signals at TRACE_RATE over the span, with time on the last axis."""
        return {}

    def chews(self, timeline: Timeline) -> list[Chew]:
        return []

    def event(self, chew: Chew) -> Result:
        return chew.event()

    def segments(self, timeline: Timeline, chews: list[Chew]) -> list[Result]:
        raise NotImplementedError

    @property
    def settling_s(self) -> float:
        """How long after its last window a segment could still go on."""
        return 0

    def summary(self, recording: Recording, totals: Totals) -> Result:
        """The task's own measures."""
        raise NotImplementedError

    def check_takes(self, takes: Mapping[str, Sequence[Recording]]) -> None:
        """Refuses calibration takes that cannot support what the task will claim."""

    def calibrate(self, takes: Mapping[str, Any], **options: Any) -> Self:
        """A new pipeline adapted to one wearer. `takes` maps a label to a recording or a list of them.

        Takes the options of a call. Raises ValueError if the classes cannot be told apart across takes.
        """
        # Imported here because it loads scikit-learn, which inference does not need.
        from chew_hub.calibration import calibrate

        parameters = self._options(options)[0]
        recordings = {
            label: [self.preprocess(take, **parameters) for take in (group if is_many(group) else [group])]
            for label, group in takes.items()
        }
        if not recordings or not all(recordings.values()):
            raise ValueError("calibrate needs at least one label, and at least one take of each")
        self.check_takes(recordings)
        model, extractor = calibrate(self.model, self.feature_extractor, recordings)
        settings = {"task": self.task, "device": self.device, "batch_size": self._batch_size}
        return type(self)(model=model, feature_extractor=extractor, **settings, **self._preprocess_params)

    def label_windows(self, inputs: Any) -> np.ndarray:
        """Just each window's label."""
        return self.forward(self.preprocess(inputs), size=self._batch_size).labels

    def _forward(self, recording: Recording, size: int | None) -> Timeline:
        extractor = self.feature_extractor.for_wearer([recording])
        if extractor is not self.feature_extractor:
            recording = recording.with_notes(
                "standardised by this recording alone, which is only fair if its classes are balanced; "
                "calibrate to use the wearer's own statistics"
            )
        gathered = Gathered(self)
        for span in extractor.spans(recording, size):
            gathered.add(span, extractor)
        return gathered.timeline(gathered.with_notes(recording), extractor.grid(recording))

    def postprocess(self, timeline: Timeline) -> Result:
        chews, totals = self.chews(timeline), Totals()
        segments = self.segments(timeline, chews)
        totals.add(timeline, segments, len(chews))
        parts = {"windows": timeline.windows(), "segments": segments, "events": list(map(self.event, chews))}
        return self.summarised(timeline.recording, parts, totals)

    def summarised(self, recording: Recording, parts: Result, totals: Totals) -> Result:
        config, summary = self.model.config, self.summary(recording, totals)
        if not config.takes_new_kinds and config.has_new_kinds:
            summary["label_s"] = {kind: totals.seconds(kind) for kind in config.kinds}
        return self.result(recording, parts, totals.seconds(MISSING), summary)
