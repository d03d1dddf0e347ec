"""What every task shares: taking one input, many or a live one, and saving."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from transformers import Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from chew_hub.hub import CARD, is_owners_card, upload
from chew_hub.models import MODELS
from chew_hub.models.cards import model_card
from chew_hub.models.configuration import ChewHubConfig
from chew_hub.pipelines.analysis import Analysis
from chew_hub.pipelines.chunks import GrowingRecording
from chew_hub.pipelines.long_gaps import LongGaps
from chew_hub.readers import read
from chew_hub.readers.formats.table import frame_stream
from chew_hub.readers.reader import INPUT_OPTIONS, ReadOptions
from chew_hub.readers.registry import from_zero
from chew_hub.recording import Recording
from chew_hub.result import Result
from chew_hub.sensors.inputs import rate_of
from chew_hub.sensors.layout import UNNAMED, OtherDeviceError
from chew_hub.writing import write_text

# The input options that apply to arrays as well as to files.
_ARRAY_OPTIONS = ("sampling_rate", "channels", "units")
# What stays of a long gap beyond the pause that ends a segment: more than any window or decoder reaches.
_KEPT_GAP_S = 120.0
# What `transformers.pipeline` passes on from its own arguments.
_LOADING_OPTIONS = ("local_files_only",)


class Option(NamedTuple):
    """An option of a task's own, which goes to its `Analysis`.

    The command line offers it as `flag`, if it has one. `parse` reads its value; without one it sets False.
    """

    name: str
    flag: str = ""
    help: str = ""
    parse: Callable[[str], Any] | None = None


class RecordingPipeline(Pipeline):
    """Subclasses name the configs that they take, their `Analysis`, and any options of their own."""

    config_class: ClassVar[type[ChewHubConfig]]
    analysis_class: ClassVar[type[Analysis]]
    own_options: ClassVar[tuple[Option, ...]] = ()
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
            columns, sync, offset_s, inner_first: For a path, as in `read`.
            batch_size: Windows processed at once. It changes speed and memory, not the result.
        """
        reading, running = self._options(options, batch_size)

        def run(one: Any) -> Result:
            return self._forward(self.preprocess(one, **reading), **running)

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
        growing = GrowingRecording(self.feature_extractor, **_for_arrays(reading))
        return _updates(chunks, growing, self._analysis(is_live=True, **running))

    def stream_delay_s(self, **options: Any) -> float:
        """The most that `stream` must hear after the end of a window or an event before it reports it."""
        return self._analysis(is_live=True, **self._options(options)[1]).delay_s

    def analyse_prepared(self, recording: Recording, **options: Any) -> Result:
        """The result of a recording that `preprocess` gave. Takes the task's own options."""
        return self._forward(recording, **self._options(options)[1])

    def _analysis(self, **options: Any) -> Any:
        return self.analysis_class(self.task, self.model, self.feature_extractor, **options)

    def _forward(self, recording: Recording, **options: Any) -> Result:
        analysis = self._analysis(**options)
        kept_s = _KEPT_GAP_S + getattr(analysis, "settling_s", 0)
        gaps = LongGaps(recording, kept_s, getattr(self.feature_extractor, "hop_s", 1.0))
        with self.device_placement():
            return gaps.put_back(analysis.finish(gaps.taken_out(recording)))

    def postprocess(self, result: Result) -> Result:
        return result

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        """Writes the weights, the configs and a card into a folder. `kwargs` go to the model's own method."""
        # The base class would write code into the checkpoint, and only log that a file is in the way.
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        self.model.save_pretrained(os.fspath(save_directory), **kwargs)
        self.feature_extractor.save_pretrained(os.fspath(save_directory))
        if not is_owners_card(card := Path(save_directory, CARD)):
            write_text(card, model_card(self.model, self.feature_extractor, self.task))

    def push_to_hub(self, repo_id: str, *, private: bool | None = None, **options: Any) -> Any:
        """Uploads the checkpoint and its card. The repository is private unless `private=False`."""
        with tempfile.TemporaryDirectory() as folder:
            self.save_pretrained(folder)
            return upload(folder, repo_id, "model", private, **options)

    def calibrate(self, takes: Mapping[str, Any], **options: Any) -> Self:
        """Refuses, in a task that cannot be adapted to one wearer."""
        raise ValueError(f"this {self.task} model has no calibration; fine-tune it with `chew-hub train`")

    def _options(
        self, options: dict[str, Any], batch_size: int | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The options for reading and for running, over those that the pipeline was made with."""
        reading, running, _ = self._sanitize_parameters(**options)
        size = self._batch_size if batch_size is None else batch_size
        if size is not None and size < 1:
            raise ValueError(f"batch_size must be at least 1, not {size}")
        return self._preprocess_params | reading, self._forward_params | running | {"batch_size": size}

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], ...]:
        own = [option.name for option in self.own_options]
        known = (*INPUT_OPTIONS, *own)
        if unknown := options.keys() - {*known, *_LOADING_OPTIONS}:
            raise TypeError(f"unknown option {min(unknown)!r}; expected {', '.join(known)} or batch_size")
        return tuple(
            {name: options[name] for name in names if options.get(name) is not None}
            for names in (INPUT_OPTIONS, own, ())
        )

    def preprocess(self, inputs: Any, **options: Any) -> Recording:
        """One input as a recording of the streams that the model reads. Takes a call's input options."""
        layout = self.feature_extractor.layout
        reading = {name: value for name, value in options.items() if name not in _ARRAY_OPTIONS}
        reading["sampling_rate"] = rate_of(options.get("sampling_rate"), next(iter(layout)))
        if isinstance(inputs, str | os.PathLike):
            inputs = read(inputs, **reading, layout=layout)
        elif hasattr(inputs, "iloc") and any(
            isinstance(name, str) for name in getattr(inputs, "columns", ())
        ):
            inputs = from_zero(Recording({UNNAMED: frame_stream(inputs, ReadOptions(**reading))}))
        else:
            _for_arrays(options)
        try:
            return self.feature_extractor.prepare(inputs, *map(options.get, _ARRAY_OPTIONS))
        except OtherDeviceError as error:
            raise ValueError(f"{error}{_tasks_for(error.stream)}") from error


def _for_arrays(options: dict[str, Any]) -> dict[str, Any]:
    if for_files := [name for name in options if name not in _ARRAY_OPTIONS and options[name] is not None]:
        raise ValueError(f"{for_files[0]}= says how to read a file, so it needs a path")
    return options


def _tasks_for(stream: str) -> str:
    """Advice on which tasks have a model that takes `stream`."""
    configs = [config for config, _, extractor in MODELS if stream in extractor.layout]
    fitting = [
        name
        for name, task in PIPELINE_REGISTRY.to_dict().items()
        if any(issubclass(config, getattr(task["impl"], "config_class", ())) for config in configs)
    ]
    return f"; use the task {' or '.join(fitting)}" if fitting else ""


def _updates(chunks: Iterable[Any], growing: GrowingRecording, analysis: Analysis) -> Iterator[Result]:
    wanted_s = analysis.wanted_s
    for chunk in chunks:
        growing.add(chunk)
        if growing.duration_s >= wanted_s:
            update = analysis.push(growing.recording(), growing.duration_s)
            growing.forget(analysis.needed_from_s)
            wanted_s = analysis.wanted_s
            yield update
    yield analysis.finish(growing.recording())


def is_many(inputs: Any) -> bool:
    """Whether `inputs` is a list or a data set of recordings, and not one recording's samples."""
    if isinstance(inputs, list | tuple):
        return not inputs or not isinstance(inputs[0], list | tuple | int | float | np.number)
    return hasattr(inputs, "column_names")
