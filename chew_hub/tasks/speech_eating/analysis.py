"""Words, chews and swallows, from frames of sound."""

import copy
import os
from bisect import bisect_left
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

import numpy as np
import torch

from chew_hub.decoding.frames import FRAME, FRAME_RATE, Frames
from chew_hub.decoding.sound_events import decode_frames
from chew_hub.marks import labelled_runs
from chew_hub.models.speech.transcriber import Transcriber
from chew_hub.models.speech.whisper import sentence
from chew_hub.pipelines.analysis import Analysis
from chew_hub.pipelines.corrections import Marked, Vocabulary
from chew_hub.recording import Interval, Recording
from chew_hub.result import (
    CHEW,
    CHEW_PLACES,
    CHEWING,
    MISSING,
    NOISES,
    OTHER,
    SPEECH,
    SWALLOW,
    Parts,
    Result,
    Stretch,
    Summary,
    middle,
    ratio,
)
from chew_hub.tasks.speech_eating.frame_scores import JOIN_REACH, SPARE_FRAMES, FrameScorer

_CHUNK_S, _LIVE_CHUNK_S = 20.0, 6.0
# Live, a segment is closed after this long, so that memory is bounded.
_LONGEST_SEGMENT_S = 3600


class SpeechEatingAnalysis(Analysis):
    """Takes the options of `SpeechEatingPipeline`."""

    def __init__(
        self,
        task: str,
        model: Any,
        *args: Any,
        transcribe: bool = True,
        beam_size: int = 1,
        chunk_s: float | None = None,
        recogniser: str = "",
        language: str = "",
        **kwargs: Any,
    ) -> None:
        if transcribe and (recogniser or language):
            if not isinstance(model, Transcriber):
                raise ValueError("a joint model transcribes by itself, and takes no recogniser or language")
            model = model.with_recogniser(os.fspath(recogniser), language)
        super().__init__(task, model, *args, **kwargs)
        if chunk_s is None:
            chunk_s = _LIVE_CHUNK_S if self.is_live else _CHUNK_S
        self.scorer = FrameScorer(self.model, self.extractor, transcribe, beam_size, chunk_s)
        self._step = self.scorer.chunk + self.scorer.context + SPARE_FRAMES + 1
        # How far later frames can still change an event, and a segment.
        self._open_s = {"events": self.config.live_event_s, "segments": self.config.dead_s + 1}
        self._told_s, self._first, self._chews_in_bouts = dict.fromkeys(self._open_s, -1.0), 0, 0
        self._frames: list[Frames] = []

    @property
    def delay_s(self) -> float:
        return (self._step + JOIN_REACH) / FRAME_RATE + self._open_s["events"]

    @property
    def wanted_s(self) -> float:
        return (self.scorer.reached + self._step) / FRAME_RATE

    @property
    def needed_from_s(self) -> float:
        return (self.scorer.reached - self.scorer.context) / FRAME_RATE - 1

    def advance(self, recording: Recording, reached_s: float | None) -> Parts:
        fresh = self.scorer.advance(self.extractor.mixed(recording), is_whole=reached_s is None)
        frames = Frames.join([*self._frames, *fresh])
        count = len(frames.speech)
        heard_s = needed_s = (self._first + count) / FRAME_RATE
        is_cut = reached_s is None or count > _LONGEST_SEGMENT_S * FRAME_RATE
        found: Any = self._decoded(frames, recording.duration_s)
        for name, open_s in self._open_s.items():
            until_s = np.inf if is_cut else heard_s - open_s
            untold = [part for part in found[name] if part["end"] > self._told_s[name]]
            found[name] = [part for part in untold if part["end"] <= until_s]
            needed_s = min(needed_s, until_s, *(part["start"] for part in untold if part["end"] > until_s))
            self._told_s[name] = min(until_s, heard_s)
        if not is_cut:
            count = max(0, round((needed_s - self._open_s["segments"]) * FRAME_RATE) - self._first)
        self._frames, self._first = [frames.part(count)], self._first + count
        for part in found["segments"]:
            self.seconds_by_label[part["label"]] += part["end"] - part["start"]
            self._chews_in_bouts += part.get("chew_count", 0)
        return found

    def _decoded(self, frames: Frames, duration_s: float) -> Parts:
        settings, labels = self.config, self.config.labels
        if self.threshold is not None:
            (settings := copy.copy(settings)).event_threshold = self.threshold
        found = decode_frames(frames, settings, labels, duration_s, self._first)
        for event in (event for event in found["events"] if self.top_k and "text" not in event):
            peak = frames.events[min(int(middle(event) * FRAME_RATE) - self._first, len(frames.events) - 1)]
            shares = (
                event["score"] * peak / peak.sum()
                if peak.any()
                else np.equal(labels, event["label"]) * event["score"]
            )
            event["scores"] = self.likeliest([*labels, OTHER], [*shares, 1 - event["score"]])
        return found

    @torch.inference_mode()
    def embed(self, recording: Recording) -> np.ndarray:
        mixed, chunk, context = self.extractor.mixed(recording), self.scorer.chunk, self.scorer.context
        count, parts = -(-mixed.length // FRAME), []
        for start in range(0, count, chunk):
            first = max(0, start - context)
            sound = self.extractor.sound(mixed, first, min(count, start + chunk + context))
            rows = (
                self.model.embed(torch.from_numpy(sound.samples).to(self.model.device)).float().cpu().numpy()
            )
            parts.append(np.where(sound.absent[:, None], np.nan, rows)[start - first :][:chunk])
        return np.concatenate(parts)

    @property
    def vocabulary(self) -> Vocabulary:
        synonyms = dict.fromkeys(CHEW_PLACES, CHEW) | dict.fromkeys(NOISES, OTHER)
        return Vocabulary(
            [CHEWING, SPEECH], [*dict.fromkeys([*self.config.labels, CHEW, SWALLOW])], synonyms=synonyms
        )

    def replay(self, result: Result, marked: Marked) -> tuple[Parts, list[Stretch]]:
        events = sorted(marked.events, key=itemgetter("start"))
        self.use_labels([*self.config.labels, *(event["label"] for event in events if "text" not in event)])
        chews = [middle(event) for event in marked.events if event["label"] in (CHEW, *CHEW_PLACES)]
        segments: list[Any] = []
        for label in (SPEECH, MISSING, CHEWING):  # Talk and chewing may overlap.
            own = (run for run in marked.runs if run.label in (label, OTHER, MISSING))
            segments += [
                r for r in labelled_runs(own, result["summary"]["duration_s"]) if r["label"] == label
            ]
        for bout in (part for part in segments if part["label"] == CHEWING):
            bout["chew_count"] = bisect_left(chews, bout["end"]) - bisect_left(chews, bout["start"])
            self._chews_in_bouts += bout["chew_count"]
        self.chews_outside_bouts = len(chews) - self._chews_in_bouts
        segments.sort(key=itemgetter("start"))
        return {"windows": [], "segments": segments, "events": events}, segments

    def summary(self, recording: Recording, new: Parts) -> Summary:
        # A checkpoint that cannot hear an event has no count of it, rather than a count of none.
        chews, swallows = (
            sum(self.event_counts[label] for label in own) if own & {*self.config.labels} else None
            for own in ({CHEW, *CHEW_PLACES}, {SWALLOW})
        )
        return {
            "chew_count": chews,
            "swallow_count": swallows,
            "chews_per_swallow": ratio(chews, swallows)
            if self.config.swallows_hold or self.is_corrected
            else None,
            "speech_s": self.seconds(SPEECH),
            "chewing_s": self.seconds(CHEWING),
            "chewing_rate_hz": ratio(self._chews_in_bouts, self.seconds(CHEWING)),
            "event_counts": {label: self.event_counts[label] for label in self.config.labels},
        }

    def push(self, recording: Recording, reached_s: float | None) -> Result:
        return self._with_text(super().push(recording, reached_s))

    def correct(self, result: Result, recording: Recording, marks: Iterable[Interval]) -> Result:
        return self._with_text(super().correct(result, recording, marks))

    def _with_text(self, result: Result) -> Result:
        if self.scorer.transcribe:
            words = [event["text"] for event in result["events"] if "text" in event]
            if getattr(self.config, "has_whisper", False):
                result["text"] = sentence(words)
            else:
                result["text"] = (" " if " " in self.config.vocabulary else "").join(words)
        return result
