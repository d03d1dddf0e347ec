"""What every task shares: taking one input, many or a live one, and saving."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import torch
from transformers import Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from chew_hub.hub import CARD, is_owners_card, upload
from chew_hub.models import MODELS
from chew_hub.models.cards import model_card
from chew_hub.models.configuration import ChewHubConfig
from chew_hub.models.files import refuse_foreign
from chew_hub.pipelines.analysis import Analysis
from chew_hub.pipelines.chunks import GrowingRecording
from chew_hub.pipelines.long_gaps import LongGaps
from chew_hub.pipelines.stock_inputs import each_of, is_many, unwrapped
from chew_hub.readers import read
from chew_hub.readers.formats.table import frame_stream
from chew_hub.readers.reader import INPUT_OPTIONS, ReadOptions
from chew_hub.readers.registry import from_zero
from chew_hub.recording import Interval, Recording
from chew_hub.result import Result
from chew_hub.sensors.inputs import rate_of
from chew_hub.sensors.layout import UNNAMED, OtherDeviceError
from chew_hub.writing import staged, write_text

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


TOP_K = Option("top_k", "--top-k", "also give the probabilities of this many labels", int)
THRESHOLD = Option("threshold", "--threshold", "the probability from which something is found", float)


class RecordingPipeline(Pipeline):
    """Subclasses name the configs that they take, their `Analysis`, and any options of their own."""

    config_class: ClassVar[type[ChewHubConfig]]
    analysis_class: ClassVar[type[Analysis]]
    own_options: ClassVar[tuple[Option, ...]] = ()
    _load_feature_extractor = True
    _load_processor = _load_image_processor = _load_video_processor = _load_tokenizer = False

    @classmethod
    def options(cls) -> tuple[Option, ...]:
        """All that go to its `Analysis`."""
        return (TOP_K, THRESHOLD, *cls.own_options)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not isinstance(self.model.config, self.config_class):
            raise ValueError(f"a {self.model.config.model_type} checkpoint cannot do the task {self.task}")

    def __call__(
        self, inputs: Any, batch_size: int | None = None, num_workers: int | None = None, **options: Any
    ) -> Any:
        """Analyses one recording, or each of a list, a data set or an iterator.

        Args:
            inputs: An array, a dict of arrays by stream, a path, a sound file's bytes, a data set row or a
                `Recording`.
            sampling_rate: In Hz, or a dict of rates by stream. Needed where the input holds no times.
            channels: Channel names in order, or a dict of them by stream.
            units: Of acceleration and angular rate, where they are not m/s² and rad/s.
            columns, sync, offset_s, inner_first: For a path, as in `read`.
            batch_size: Windows processed at once. It changes speed and memory, not the result.
            num_workers: Threads that read recordings ahead.
            top_k: Each window gains `scores`, the probabilities of so many labels, or with None of all. For
                speech-eating, each chew and swallow does.
            threshold: The probability from which a window is active, or a peak is an event.
        """
        reading, running = self._options(options, batch_size)
        return self._each(inputs, partial(self._forward, **running), reading, num_workers)

    def embed(
        self, inputs: Any, batch_size: int | None = None, num_workers: int | None = None, **options: Any
    ) -> Any:
        """The network's features: an array (windows, features), or for speech-eating (frames, features).

        Takes the inputs and options of a call. A row is NaN where the result would say `missing`.
        """
        reading, running = self._options(options, batch_size)
        return self._each(inputs, lambda one: self._analysis(**running).embed(one), reading, num_workers)

    def _each(
        self, inputs: Any, work: Callable[[Recording], Any], reading: dict[str, Any], workers: int | None
    ) -> Any:
        prepare: Any = partial(self.preprocess, **reading)
        workers = workers or self._num_workers
        if not (is_many(inputs) or isinstance(inputs, Iterator)):
            return work(prepare(inputs))
        results = map(
            work, _ahead(prepare, each_of(inputs), workers) if workers else map(prepare, each_of(inputs))
        )
        # As in transformers, a torch data set's results come one by one.
        return results if isinstance(inputs, Iterator | torch.utils.data.Dataset) else list(results)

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

    def correct(
        self, result: Result, recording: Recording, marks: Iterable[Interval], **options: Any
    ) -> Result:
        """`result` with `marks` as the truth, and every measure made anew from them.

        Args:
            recording: What `preprocess` gave.
            marks: All the runs, meals and events that there are, as `chew_hub.marks.marks_in` lists them.
            options: The task's own, as they were for `result`.
        """
        return self.analysis(**options).correct(result, recording, marks)

    def analysis(self, **options: Any) -> Any:
        """A new `Analysis`, with the task's own options over those that the pipeline was made with."""
        return self._analysis(**self._options(options)[1])

    def _analysis(self, **options: Any) -> Any:
        return self.analysis_class(self.task, self.model, self.feature_extractor, **options)

    def _forward(self, recording: Recording, **options: Any) -> Result:
        analysis = self._analysis(**options)
        kept_s = _KEPT_GAP_S + analysis.settling_s
        gaps = LongGaps(recording, kept_s, analysis.step_s)
        with self.device_placement():
            return gaps.put_back(analysis.finish(gaps.taken_out(recording)))

    def postprocess(self, result: Result) -> Result:
        return result

    def save_pretrained(
        self, save_directory: str | os.PathLike[str], name: str = "FOLDER", **kwargs: Any
    ) -> None:
        """Writes the weights, the configs and a card into a folder, whole or not at all.

        Args:
            name: What the card says to load it by.
            kwargs: For the model's own `save_pretrained`.
        """
        # The base class would write code into the checkpoint.
        refuse_foreign(folder := Path(save_directory))
        with staged(folder) as partial_folder:
            self.model.save_pretrained(os.fspath(partial_folder), **kwargs)
            self.feature_extractor.save_pretrained(os.fspath(partial_folder))
            if not is_owners_card(folder / CARD):
                write_text(
                    partial_folder / CARD, model_card(self.model, self.feature_extractor, self.task, name)
                )

    def push_to_hub(self, repo_id: str, *, private: bool | None = None, **options: Any) -> Any:
        """Uploads the checkpoint and its card. The repository is private unless `private=False`."""
        with tempfile.TemporaryDirectory() as folder:
            self.save_pretrained(folder, repo_id)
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
        if options.get("top_k", 1) is None:  # For every other option, None is as if it were not given.
            options["top_k"] = sys.maxsize
        own = [option.name for option in self.options()]
        known = (*INPUT_OPTIONS, *own)
        if unknown := options.keys() - {*known, *_LOADING_OPTIONS}:
            raise TypeError(f"unknown option {min(unknown)!r}; expected {', '.join(known)} or batch_size")
        return tuple(
            {name: options[name] for name in names if options.get(name) is not None}
            for names in (INPUT_OPTIONS, own, ())
        )

    def preprocess(self, inputs: Any, **options: Any) -> Recording:
        """One input as a recording of the streams that the model reads. Takes a call's input options."""
        layout, inputs = self.feature_extractor.layout, unwrapped(inputs)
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


def _ahead(work: Callable[[Any], Any], items: Iterable[Any], threads: int) -> Iterator[Any]:
    """In order, with no more than `threads` results held at once."""
    with ThreadPoolExecutor(threads) as pool:
        waiting = iter(items)
        while group := list(islice(waiting, threads)):
            yield from pool.map(work, group)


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
