"""Writing the ONNX file, and checking it against PyTorch before it is kept."""

import copy
import json
import logging
import os
import warnings
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import onnxscript.optimizer
import torch

from chew_hub.decoding.frames import FRAME_RATE
from chew_hub.export.graphs import SpeechGraph, WindowGraph
from chew_hub.models.speech import SpeechEatingConfig
from chew_hub.pipelines.base import RecordingPipeline
from chew_hub.recording import Recording, Stream
from chew_hub.sensors.inputs import Rates, rate_of
from chew_hub.sensors.layout import Channels
from chew_hub.sensors.units import GRAVITY, quantity_of
from chew_hub.task import TASKS
from chew_hub.writing import atomically

_TOLERANCE = 0.02  # Of a probability.
_DECODING = (
    "kind_threshold",
    "gate_offset",
    "bite_threshold",
    "bite_gap_s",
    "event_threshold",
    "event_thresholds",
    "vocabulary",
    "blank_id",
)


def _stable_sort(values: Any, stable: bool = True, dim: int = -1, descending: bool = False) -> Any:
    """The exporter has no stable sort, though ONNX's TopK keeps ties in order."""
    size: Any = onnxscript.opset18.Constant(value_ints=[values.shape[dim]])
    return onnxscript.opset18.TopK(values, size, axis=dim, largest=descending)


def export_onnx(
    pipe: RecordingPipeline,
    path: str | os.PathLike[str],
    streams: Sequence[str] | None = None,
    sampling_rate: Rates = None,
    channels: Channels = None,
    sound_s: float = 10.0,
    transcribe: bool = True,
) -> float:
    """Writes one self-contained file, and gives its largest difference from PyTorch in any probability.

    Args:
        streams, sampling_rate, channels: What the app will feed. By default the model's own.
        sound_s, transcribe: For speech-eating: the length of a call's sound, and whether the graph has text.
    """
    path, extractor, config = Path(path), pipe.feature_extractor, pipe.model.config
    if path.exists():
        raise FileExistsError(f"{path} already exists")
    is_speech = isinstance(config, SpeechEatingConfig)
    duration_s = sound_s if is_speech else extractor.window_s + 2 * extractor.context_s
    recording = _probe(pipe, streams or extractor.main_streams, sampling_rate, channels, duration_s)
    if not is_speech and extractor.for_wearer([recording]) is not extractor:
        raise ValueError("this model standardises by wearer, which one window cannot; calibrate it first")
    model = copy.deepcopy(pipe.model).cpu().float().eval()
    if transcribe and getattr(config, "has_whisper", False):
        raise ValueError("Whisper cannot be part of this graph; export without transcribing")
    if is_speech and transcribe and hasattr(model, "fetch_recogniser"):
        transcribe = model.fetch_recogniser() is not None
    graph: Any = (
        SpeechGraph(model, extractor, recording, transcribe)
        if is_speech
        else WindowGraph(model, extractor, recording)
    )
    inputs = {name: stream.data for name, stream in recording.streams.items()}
    outputs = ["events", "speech", *["text"] * transcribe] if is_speech else ["logits", *graph.track_names]
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        tensors = tuple(map(torch.from_numpy, inputs.values()))
        trials = [inputs, {name: np.zeros_like(samples) for name, samples in inputs.items()}]
        expected = [graph.eval()(*map(torch.from_numpy, trial.values())) for trial in trials]
        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
        program = torch.onnx.export(
            graph,
            tensors,
            input_names=list(inputs),
            output_names=outputs,
            verbose=False,
            optimize=False,
            custom_translation_table={torch.ops.aten.sort.stable: _stable_sort},
        )
    assert program is not None
    # The full optimiser takes a tiny constant for zero, and so removes what keeps silence from giving NaN.
    onnxscript.optimizer.fold_constants(program.model, onnx_shape_inference=True)
    onnxscript.optimizer.remove_unused_nodes(program.model)
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # They hold stack traces, with this machine's paths.
    program.model.metadata_props["chew_hub"] = json.dumps(_facts(pipe, recording))
    with atomically(path) as partial:
        program.save(partial, external_data=False)
        session, differences = onnxruntime.InferenceSession(partial, providers=["CPUExecutionProvider"]), []
        for trial, wanted in zip(trials, expected, strict=True):
            found = session.run(None, trial)
            if not is_speech:
                found[0], wanted = np.exp(found[0]), (wanted[0].exp(), *wanted[1:])
            pairs = zip(found[:2], wanted, strict=False)
            differences += [np.abs(ours - theirs.numpy()).max() for ours, theirs in pairs]
        difference = float(np.max(differences))
        if not difference <= _TOLERANCE:
            raise ValueError(
                f"the exported graph differs from PyTorch by {difference:.3g}, so it was not kept"
            )
    return difference


def _probe(
    pipe: RecordingPipeline, names: Sequence[str], rates: Rates, channels: Channels, duration_s: float
) -> Recording:
    """Bursts of noise in the shape of one call's input."""
    extractor, rng, streams = pipe.feature_extractor, np.random.default_rng(0), {}
    if not isinstance(rates, Mapping):  # One rate is the first stream's.
        rates = {names[0]: rates}  # type: ignore[dict-item]
    if not isinstance(channels, Mapping):
        channels = {names[0]: channels.split(",") if isinstance(channels, str) else channels or ()}
    for name in names:
        if name not in extractor.sampling_rates:
            raise ValueError(f"this checkpoint reads {', '.join(extractor.sampling_rates)}, not {name!r}")
        rate, own = (
            rate_of(rates, name) or extractor.sampling_rates[name],
            channels.get(name) or extractor.layout[name].channels,
        )
        time = np.arange(round(duration_s * rate)) / rate
        samples = (
            rng.normal(size=(len(own), len(time)))
            * (0.05 + np.sin(np.pi * 1.4 * time) ** 8)
            * rng.uniform(0.2, 0.4, (len(own), 1))
        )
        samples += [[GRAVITY / 3**0.5 * (quantity_of(channel) == "acc")] for channel in own]
        streams[name] = Stream(samples.astype(np.float32), rate, tuple(own))
    recording = extractor.prepare(Recording(streams))
    if len(recording.streams) < len(streams):
        raise ValueError("; ".join(recording.notes))
    return recording


def _facts(pipe: RecordingPipeline, recording: Recording) -> dict[str, Any]:
    """What an app needs to know, and what results must carry."""
    extractor, config = pipe.feature_extractor, pipe.model.config
    facts = {
        "version": version("chew-hub"),
        "task": pipe.task,
        "checkpoint": config.display_name,
        "trained_on": config.trained_on,
        "calibrated": config.calibration is not None,
        "labels": config.labels,
        "inputs": {
            name: {"sampling_rate": s.sampling_rate, "channels": s.channels, "units": s.units}
            for name, s in recording.streams.items()
        },
        **TASKS[pipe.task].export_facts(config),
        **{name: getattr(config, name) for name in _DECODING if hasattr(config, name)},
    }
    if isinstance(config, SpeechEatingConfig):
        return facts | {"frame_rate": FRAME_RATE, "context_s": config.context_s}
    return facts | {name: getattr(extractor, name) for name in ("window_s", "hop_s", "context_s")}
