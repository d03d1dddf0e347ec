"""What every window-labelling task shares: input, batching, stitching and calibration."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from transformers import Pipeline

from chew_hub.models.configuration import MISSING, WindowClassifierConfig
from chew_hub.models.decoding import Evidence, decode
from chew_hub.models.feature_extraction import Span
from chew_hub.pipelines.results import Result, Timeline, rounded
from chew_hub.recording import Recording

_INPUT_OPTIONS = ("sampling_rate", "channels", "units")
# What `transformers.pipeline` passes on from its own arguments.
_LOADING_OPTIONS = ("local_files_only",)


class WindowPipeline(Pipeline):
    """Subclasses implement `describe`, and `trace` if they need more of the signal than its labels."""

    config_class: ClassVar[type[WindowClassifierConfig]]
    _load_feature_extractor = True
    _load_processor = _load_image_processor = _load_video_processor = _load_tokenizer = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not isinstance(self.model.config, self.config_class):
            raise ValueError(f"a {self.model.config.model_type} checkpoint cannot do the task {self.task}")

    def trace(self, span: Span) -> dict[str, np.ndarray]:
        """Low-rate signals over the span, with time on the last axis."""
        return {}

    def describe(self, timeline: Timeline) -> tuple[list[Result], list[Result], Result]:
        """The segments, the events and the task's own summary."""
        raise NotImplementedError

    def check_takes(self, takes: Mapping[str, Sequence[Recording]]) -> None:
        """Refuses calibration takes that cannot support what the task will claim."""

    def __call__(self, inputs: Any, batch_size: int | None = None, **options: Any) -> Any:
        """Analyses one recording, or each of a list, a data set or an iterator.

        Args:
            inputs: An array, a dict of arrays by stream, a path, a data set row or a `Recording`.
            sampling_rate: In Hz, or a dict of rates by stream. Needed where the input holds no times.
            channels: Channel names in order, or a dict of them by stream.
            units: Of acceleration and angular rate, where they are not m/s² and rad/s.
            batch_size: Windows processed at once. It changes speed and memory, not the result.
        """
        parameters = self._preprocess_params | self._sanitize_parameters(**options)[0]
        size = self._batch_size if batch_size is None else batch_size
        if size is not None and size < 1:
            raise ValueError(f"batch_size must be at least 1, not {size}")

        def run(one: Any) -> Result:
            return self.run_single(one, parameters, {"size": size}, {})

        if isinstance(inputs, Iterator):
            return map(run, inputs)
        return [run(one) for one in inputs] if _is_many(inputs) else run(inputs)

    def calibrate(self, takes: Mapping[str, Any], **options: Any) -> Self:
        """A new pipeline adapted to one wearer. `takes` maps a label to a recording or a list of them.

        Takes the options of a call. Raises ValueError if the classes cannot be told apart across takes.
        """
        # Imported here because it loads scikit-learn, which inference does not need.
        from chew_hub.training.calibration import calibrate

        parameters = self._preprocess_params | self._sanitize_parameters(**options)[0]
        recordings = {
            label: [self.preprocess(take, **parameters) for take in (group if _is_many(group) else [group])]
            for label, group in takes.items()
        }
        if not recordings or not all(recordings.values()):
            raise ValueError("calibrate needs at least one label, and at least one take of each")
        self.check_takes(recordings)
        model, extractor = calibrate(self.model, self.feature_extractor, recordings)
        settings = {"task": self.task, "device": self.device, "batch_size": self._batch_size}
        return type(self)(model=model, feature_extractor=extractor, **settings, **self._preprocess_params)

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        # This raises where a file is in the way; the base class would only log it.
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        super().save_pretrained(os.fspath(save_directory), **kwargs)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        if unknown := options.keys() - {*_INPUT_OPTIONS, *_LOADING_OPTIONS}:
            raise TypeError(
                f"unknown option {min(unknown)!r}; expected {', '.join(_INPUT_OPTIONS)} or batch_size"
            )
        return {name: options[name] for name in _INPUT_OPTIONS if options.get(name) is not None}, {}, {}

    def get_inference_context(self) -> Any:
        return torch.inference_mode

    def preprocess(self, inputs: Any, **options: Any) -> Recording:
        return self.feature_extractor.prepare(inputs, **options)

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
        config = self.model.config
        return {
            "windows": timeline.windows(),
            "segments": segments,
            "events": events,
            "summary": {
                "duration_s": rounded(timeline.grid.duration_s),
                "missing_s": timeline.seconds(MISSING),
                **summary,
                "notes": list(timeline.recording.notes),
            },
            "model": {
                "name": config.checkpoint_name or config.model_type,
                "trained_on": config.trained_on,
                "calibrated": config.calibration is not None,
                "calibration_score": (config.calibration or {}).get("score"),
            },
        }


def _is_many(inputs: Any) -> bool:
    if isinstance(inputs, list | tuple):
        return not inputs or not isinstance(inputs[0], list | tuple | int | float | np.number)
    return hasattr(inputs, "column_names")
