"""The speech-eating task on a recording that is still growing."""

from typing import TYPE_CHECKING, Any

import numpy as np

from chew_hub.decoding.sound_events import DEAD_S, found_in
from chew_hub.models.speech import FRAME_RATE
from chew_hub.recording import Recording
from chew_hub.result import Result, Totals
from chew_hub.tasks.speech_eating.frame_scores import JOIN_REACH, SPARE_FRAMES, Frames, Listener

if TYPE_CHECKING:
    from chew_hub.tasks.speech_eating.pipeline import SpeechEatingPipeline

_CHUNK_S = 6.0
# How far later frames can still change an event, and a segment.
_OPEN_S = {"events": 2.5, "segments": DEAD_S + 1}
_LONGEST_SEGMENT_S = 3600


class SpeechFollower:
    def __init__(
        self, pipe: "SpeechEatingPipeline", size: int | None = None, chunk_s: float = _CHUNK_S, **options: Any
    ) -> None:
        self.pipe, self.totals = pipe, Totals()
        self.listener = Listener(pipe.model, pipe.feature_extractor, chunk_s=chunk_s, **options)
        self._frames: list[Frames] = []
        self._first, self._told_s = 0, dict.fromkeys(_OPEN_S, -1.0)

    @property
    def delay_s(self) -> float:
        return (
            self.listener.chunk + self.listener.context + JOIN_REACH + SPARE_FRAMES + 1
        ) / FRAME_RATE + _OPEN_S["events"]

    @property
    def wanted_s(self) -> float:
        return (
            self.listener.reached + self.listener.chunk + self.listener.context + SPARE_FRAMES + 1
        ) / FRAME_RATE

    @property
    def needed_from_s(self) -> float:
        return (self.listener.reached - self.listener.context) / FRAME_RATE - 1

    def advance(self, recording: Recording, reached_s: float | None) -> Result:
        """What has become final so far; or, with `reached_s` None, all that is left."""
        mixed = self.pipe.feature_extractor.mixed(recording)
        frames = Frames.join([*self._frames, *self.listener.advance(mixed, is_whole=reached_s is None)])
        heard_s = (self._first + len(frames.speech)) / FRAME_RATE
        is_cut = reached_s is None or len(frames.speech) > _LONGEST_SEGMENT_S * FRAME_RATE
        found = found_in(frames, self.pipe.model.config, recording.duration_s, self._first)
        parts, needed_s = {}, heard_s
        for name, open_s in _OPEN_S.items():
            until_s = np.inf if is_cut else heard_s - open_s
            fresh = [part for part in found[name] if part["end"] > self._told_s[name]]
            parts[name] = [part for part in fresh if part["end"] <= until_s]
            needed_s = min(needed_s, until_s, *(part["start"] for part in fresh if part["end"] > until_s))
            self._told_s[name] = min(until_s, heard_s)
        dropped = (
            len(frames.speech)
            if is_cut
            else max(0, round((needed_s - _OPEN_S["segments"]) * FRAME_RATE) - self._first)
        )
        self._frames, self._first = [frames.part(dropped)], self._first + dropped
        return self.pipe.summarised(recording, parts, self.totals, self.listener.transcribe)
