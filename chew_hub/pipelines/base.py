"""What every task shares: taking one input or many, the frame of a result, and saving."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from transformers import Pipeline

from chew_hub.hub import CARD, is_owners_card, upload
from chew_hub.models.cards import model_card
from chew_hub.models.configuration import ChewHubConfig
from chew_hub.pipelines.chunks import Feed
from chew_hub.readers import read
from chew_hub.recording import Recording
from chew_hub.result import Result, rounded
from chew_hub.sensors.inputs import rate_of
from chew_hub.writing import write_text

_INPUT_OPTIONS = ("sampling_rate", "channels", "units")
# What `transformers.pipeline` passes on from its own arguments.
_LOADING_OPTIONS = ("local_files_only",)


class RecordingPipeline(Pipeline):
    """Subclasses implement `_forward` and `postprocess`."""

    config_class: ClassVar[type[ChewHubConfig]]
    # Its `advance` makes the updates of `stream`.
    follower_class: ClassVar[Any]
    # The task's own options, which go to `_forward`.
    own_options: ClassVar[tuple[str, ...]] = ()
    _load_feature_extractor = True
    _load_processor = _load_image_processor = _load_video_processor = _load_tokenizer = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not isinstance(self.model.config, self.config_class):
            raise ValueError(f"a {self.model.config.model_type} checkpoint cannot do the task {self.task}")

    def __call__(self, inputs: Any, batch_size: int | None = None, **options: Any) -> Any:
        """Analyses one recording, or each of a list, a data set or an iterator.

        Args:
            inputs: An array, a dict of arrays by stream, a path, a data set row or a `Recording`.
            sampling_rate: In Hz, or a dict of rates by stream. Needed where the input holds no times.
            channels: Channel names in order, or a dict of them by stream.
            units: Of acceleration and angular rate, where they are not m/s² and rad/s.
            batch_size: Windows processed at once. It changes speed and memory, not the result.
        """
        reading, running = self._options(options, batch_size)

        def run(one: Any) -> Result:
            return self.run_single(one, reading, running, {})

        if isinstance(inputs, Iterator):
            return map(run, inputs)
        return [run(one) for one in inputs] if is_many(inputs) else run(inputs)

    def stream(
        self, chunks: Iterable[Any], batch_size: int | None = None, **options: Any
    ) -> Iterator[Result]:
        """Analyses a live recording. A chunk is an array of any length, or a dict of them by stream.

        Each update is a result with the windows, segments and events that have become final, and a summary
        of all that is final so far. Takes the options of a call. `stream_delay_s` gives the delay.
        """
        reading, running = self._options(options, batch_size)
        return self._updates(
            chunks, Feed(self.feature_extractor, **reading), self.follower_class(self, **running)
        )

    def stream_delay_s(self, **options: Any) -> float:
        """The most that `stream` must hear after the end of a window or an event before it reports it."""
        return self.follower_class(self, **self._options(options)[1]).delay_s

    def _updates(self, chunks: Iterable[Any], feed: Feed, follower: Any) -> Iterator[Result]:
        advance, wanted_s = torch.inference_mode()(follower.advance), follower.wanted_s
        for chunk in chunks:
            feed.add(chunk)
            if feed.duration_s >= wanted_s:
                update = advance(feed.recording(), feed.duration_s)
                feed.forget(follower.needed_from_s)
                wanted_s = follower.wanted_s
                yield update
        yield advance(feed.recording(), None)

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        # This raises where a file is in the way; the base class would only log it.
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        super().save_pretrained(os.fspath(save_directory), **kwargs)
        if not is_owners_card(card := Path(save_directory, CARD)):
            write_text(card, model_card(self.model, self.feature_extractor, self.task))

    def push_to_hub(self, repo_id: str, *, private: bool | None = None, **options: Any) -> Any:
        """Uploads the checkpoint and its card. The repository is private unless `private=False`."""
        with tempfile.TemporaryDirectory() as folder:
            self.save_pretrained(folder)
            return upload(folder, repo_id, "model", private, **options)

    def calibrate(self, takes: Mapping[str, Any], **options: Any) -> Self:
        raise ValueError(
            f"{self.task} has no calibration; fine-tune it on your recordings with `chew-hub train`"
        )

    def _options(
        self, options: dict[str, Any], batch_size: int | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The options for reading and for running, over those that the pipeline was made with."""
        reading, running, _ = self._sanitize_parameters(**options)
        size = self._batch_size if batch_size is None else batch_size
        if size is not None and size < 1:
            raise ValueError(f"batch_size must be at least 1, not {size}")
        return self._preprocess_params | reading, self._forward_params | running | {"size": size}

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], ...]:
        known = (*_INPUT_OPTIONS, *self.own_options)
        if unknown := options.keys() - {*known, *_LOADING_OPTIONS}:
            raise TypeError(f"unknown option {min(unknown)!r}; expected {', '.join(known)} or batch_size")
        return tuple(
            {name: options[name] for name in names if options.get(name) is not None}
            for names in (_INPUT_OPTIONS, self.own_options, ())
        )

    def get_inference_context(self) -> Any:
        return torch.inference_mode

    def preprocess(self, inputs: Any, **options: Any) -> Recording:
        if isinstance(inputs, str | os.PathLike):
            first = next(iter(self.feature_extractor.layout))
            inputs = read(inputs, sampling_rate=rate_of(options.get("sampling_rate"), first))
        return self.feature_extractor.prepare(inputs, **options)

    def result(self, recording: Recording, parts: Result, missing_s: float, summary: Result) -> Result:
        """`parts` holds the windows, segments and events."""
        config = self.model.config
        return {
            **parts,
            "summary": {
                "duration_s": rounded(recording.duration_s),
                "missing_s": missing_s,
                **summary,
                "notes": list(recording.notes),
            },
            "model": {
                "name": config.display_name,
                "trained_on": config.trained_on,
                "calibrated": config.calibration is not None,
                "calibration_score": (config.calibration or {}).get("score"),
            },
        }


def is_many(inputs: Any) -> bool:
    if isinstance(inputs, list | tuple):
        return not inputs or not isinstance(inputs[0], list | tuple | int | float | np.number)
    return hasattr(inputs, "column_names")
