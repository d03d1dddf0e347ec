"""Modules that go from raw samples to scores, through the same code as the pipeline."""

from dataclasses import replace
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import nn

from chew_hub.decoding.frames import FRAME, FRAME_RATE
from chew_hub.export.resampler import Resampler
from chew_hub.models.feature_extraction import Span
from chew_hub.models.speech.encoder import encoder_input
from chew_hub.models.speech.transcriber import Transcriber
from chew_hub.recording import Recording, Stream


class _TracedStream(Stream):
    """A graph's input as a stream. What is read from it stays a tensor, and so a part of the graph."""

    def read(self, start: int, stop: int) -> Any:
        return self.samples[:, start:stop]  # type: ignore[index]


class WindowGraph(nn.Module):
    """One window of each of `recording`'s streams, with the extractor's context on both sides."""

    def __init__(self, model: Any, extractor: Any, recording: Recording) -> None:
        super().__init__()
        self.model, self.extractor, self.recording = model, extractor, recording
        self.track_names = getattr(model, "track_names", ())
        self.resamplers = nn.ModuleDict()
        for name, stream in recording.streams.items():
            resample = partial(extractor.at_model_rate, name)
            self.resamplers[name] = Resampler(stream.length, stream.sampling_rate, resample)

    def forward(self, *inputs: Any) -> tuple[torch.Tensor, ...]:
        excerpts, streams = {}, {}
        for (name, stream), raw in zip(self.recording.streams.items(), inputs, strict=True):
            streams[name] = _TracedStream(
                **vars(stream) | {"samples": raw, "start_s": -self.extractor.context_s}
            )
            samples, size = self.resamplers[name](raw), self.extractor.window_shape(name)[0]
            start = (samples.shape[1] - size) // 2
            excerpts[name] = self.extractor.excerpt_of(name, stream, samples, slice(start, start + size))
        span = Span(replace(self.recording, streams=streams), range(1), excerpts)
        features = self.extractor.extract(span, torch.device("cpu"))
        if not self.track_names:
            return (self.model(**features).logits[0],)
        encoding = self.model.calibrated(self.model.encode(**features))
        return encoding.logits()[0], *encoding.tracks[0]


class SpeechGraph(nn.Module):
    """A stretch of sound, to each frame's events, speech, and perhaps text."""

    def __init__(self, model: Any, extractor: Any, recording: Recording, transcribe: bool) -> None:
        super().__init__()
        stream = recording.streams["audio"]
        self.model, self.extractor, self.frames = model, extractor, round(stream.end_s * FRAME_RATE)
        self.resampler = Resampler(
            stream.length, stream.sampling_rate, lambda probe: extractor.mixed(Recording({"audio": probe}))
        )
        self.transcribe = transcribe

    def forward(self, audio: torch.Tensor) -> tuple[torch.Tensor, ...]:
        mixed = self.resampler(audio.sum(0, keepdim=True))[0]
        samples = self.extractor.high_passed(F.pad(mixed - mixed[:1], (0, self.frames * FRAME - len(mixed))))
        heard, text = self.model.heard(self.model(samples[None]).logits[0]), []
        if self.transcribe and isinstance(self.model, Transcriber):
            # A graph cannot skip sound, so it hears it all, and is silenced where there is no speech.
            spoken = self.model.recogniser(encoder_input(samples[None])).logits[0].log_softmax(1)
            text = [torch.where(self.model.near_speech(heard.speech)[:, None], spoken, heard.text)]
        elif self.transcribe:
            text = [heard.text]
        return heard.events[:, 1:], heard.speech, *text
