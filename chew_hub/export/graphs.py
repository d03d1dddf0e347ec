"""Modules that go from raw samples to scores, through the same code as the pipeline."""

from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import nn

from chew_hub.export.resampler import Resampler
from chew_hub.models.feature_extraction import Span
from chew_hub.models.speech import FRAME, FRAME_RATE
from chew_hub.recording import Recording


class WindowGraph(nn.Module):
    """One window of each of `recording`'s streams, with the extractor's context on both sides."""

    def __init__(self, model: nn.Module, extractor: Any, recording: Recording) -> None:
        super().__init__()
        self.model, self.extractor, self.recording = model, extractor, recording
        self.resamplers = nn.ModuleDict(
            {
                name: Resampler(
                    stream.length,
                    stream.sampling_rate,
                    partial(extractor.at_model_rate, name),
                )
                for name, stream in recording.streams.items()
            }
        )

    def forward(self, *streams: torch.Tensor) -> torch.Tensor:
        excerpts = {}
        for (name, stream), raw in zip(self.recording.streams.items(), streams, strict=True):
            samples, size = self.resamplers[name](raw), self.extractor.window_shape(name)[0]
            start = (samples.shape[1] - size) // 2
            excerpts[name] = self.extractor.excerpt_of(
                name, stream, samples, slice(start, start + size), raw=raw
            )
        features = self.extractor.extract(Span(self.recording, range(1), excerpts), torch.device("cpu"))
        return self.model(**features).logits[0]


class SpeechGraph(nn.Module):
    """A stretch of sound, to each frame's events, speech, and perhaps text."""

    def __init__(self, model: Any, extractor: Any, recording: Recording, transcribe: bool) -> None:
        super().__init__()
        stream = recording.streams["audio"]
        self.model, self.extractor, self.frames = model, extractor, round(stream.end_s * FRAME_RATE)
        self.resampler = Resampler(
            stream.length, stream.sampling_rate, lambda probe: extractor.mixed(Recording({"audio": probe}))
        )
        self.transcribed = slice(None) if transcribe else None

    def forward(self, audio: torch.Tensor) -> tuple[torch.Tensor, ...]:
        mixed = self.resampler(audio.sum(0, keepdim=True))[0]
        samples = self.extractor.high_passed(F.pad(mixed - mixed[:1], (0, self.frames * FRAME - len(mixed))))
        heard = self.model.listen(samples, self.transcribed)
        return heard.events[:, 1:], heard.speech, *([] if heard.text is None else [heard.text])
