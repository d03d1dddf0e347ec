"""What every window-labelling task shares: batching, stitching and calibration."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from chew_hub.models.configuration import MISSING, WindowClassifierConfig
from chew_hub.models.decoding import Evidence, decode
from chew_hub.models.feature_extraction import Span
from chew_hub.pipelines.base import RecordingPipeline, is_many
from chew_hub.pipelines.results import Result, Timeline
from chew_hub.recording import Recording


class WindowPipeline(RecordingPipeline):
    """Subclasses implement `describe`, and `trace` if they need more of the signal than its labels."""

    config_class: ClassVar[type[WindowClassifierConfig]]

    def trace(self, span: Span) -> dict[str, np.ndarray]:
        """Low-rate signals over the span, with time on the last axis."""
        return {}

    def describe(self, timeline: Timeline) -> tuple[list[Result], list[Result], Result]:
        """The segments, the events and the task's own summary."""
        raise NotImplementedError

    def check_takes(self, takes: Mapping[str, Sequence[Recording]]) -> None:
        """Refuses calibration takes that cannot support what the task will claim."""

    def calibrate(self, takes: Mapping[str, Any], **options: Any) -> Self:
        """A new pipeline adapted to one wearer. `takes` maps a label to a recording or a list of them.

        Takes the options of a call. Raises ValueError if the classes cannot be told apart across takes.
        """
        # Imported here because it loads scikit-learn, which inference does not need.
        from chew_hub.training.calibration import calibrate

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
        grid = extractor.grid(recording)
        self.model.eval()
        evidence, traces = [], defaultdict(list)
        live = {name: np.zeros(stream.channel_count, bool) for name, stream in recording.streams.items()}
        for span in extractor.spans(recording, size):
            features = extractor.extract(span, self.device)
            encoding = self.model.calibrated(self.model.encode(**features))
            evidence.append(Evidence.of(encoding, features["usable"].cpu().numpy()))
            for name, excerpt in span.excerpts.items():
                live[name] |= excerpt.live.max(0)[excerpt.slots]
            for name, values in self.trace(span).items():
                # Spans overlap, so all but the last stop where the next begins.
                span_s = (len(span.windows) - 1) * grid.hop_s + grid.window_s
                kept = round(values.shape[-1] * len(span.windows) * grid.hop_s / span_s)
                traces[name].append(values if span.windows.stop == len(grid) else values[..., :kept])
        for name, stream in recording.streams.items():
            if dead := np.array(stream.channels)[~live[name]].tolist():
                recording = recording.with_notes(f"{name}: no signal in {', '.join(dead)}")
        labels, scores = decode(
            Evidence(*map(np.concatenate, zip(*evidence, strict=True))), self.model.config
        )
        return Timeline(
            recording, grid, labels, scores, {n: np.concatenate(t, -1) for n, t in traces.items()}
        )

    def postprocess(self, timeline: Timeline) -> Result:
        segments, events, summary = self.describe(timeline)
        if self.model.config.has_new_kinds and not self.model.config.takes_new_kinds:
            summary["label_s"] = {kind: timeline.seconds(kind) for kind in self.model.config.kinds}
        parts = {"windows": timeline.windows(), "segments": segments, "events": events}
        return self.result(timeline.recording, parts, timeline.seconds(MISSING), summary)
