"""The speech-eating task: words, chews and swallows from one recording."""

from dataclasses import dataclass
from typing import Any

from chew_hub.decoding.sound_events import found_in
from chew_hub.models.configuration import CHEWING, MISSING
from chew_hub.models.speech import CHEW, SPEECH, SWALLOW, SpeechEatingConfig
from chew_hub.models.speech.configuration import CHEW_PLACES
from chew_hub.pipelines.base import RecordingPipeline
from chew_hub.recording import Recording
from chew_hub.result import Result, Totals, ratio
from chew_hub.tasks.speech_eating.analysis import SpeechFollower
from chew_hub.tasks.speech_eating.frame_scores import Frames, Listener


@dataclass(frozen=True)
class Hearing:
    recording: Recording
    frames: Frames
    transcribed: bool


class SpeechEatingPipeline(RecordingPipeline):
    """Takes three options of its own, when it is made or called.

    Args:
        transcribe: With False, no text is computed, and the chews and swallows are the same.
        beam_size: Above 1, the paper's beam search in place of greedy decoding. The paper's is 100.
        chunk_s: How much sound the model takes at once.
    """

    config_class = SpeechEatingConfig
    follower_class = SpeechFollower
    own_options = ("transcribe", "beam_size", "chunk_s")

    def _forward(self, recording: Recording, size: int | None, **options: Any) -> Hearing:
        listener = Listener(self.model, self.feature_extractor, **options)
        frames = Frames.join(listener.advance(self.feature_extractor.mixed(recording)))
        return Hearing(recording, frames, listener.transcribe)

    def postprocess(self, hearing: Hearing) -> Result:
        found = found_in(hearing.frames, self.model.config, hearing.recording.duration_s)
        return self.summarised(hearing.recording, found, Totals(), hearing.transcribed)

    def summarised(self, recording: Recording, found: Result, totals: Totals, transcribed: bool) -> Result:
        """Adds what was `found` to `totals`."""
        config, counts = self.model.config, totals.counts
        counts.update(event["label"] for event in found["events"])
        for part in found["segments"]:
            totals.by_label_s[part["label"]] += part["end"] - part["start"]
            totals.chews_in_bouts += part.get("chew_count", 0)
        # A checkpoint that cannot hear an event has no count of it, rather than a count of none.
        chews, swallows = (
            sum(counts[label] for label in own) if config.label2id.keys() & own else None
            for own in ({CHEW, *CHEW_PLACES}, {SWALLOW})
        )
        summary = {
            "chew_count": chews,
            "swallow_count": swallows,
            "chews_per_swallow": ratio(chews, swallows),
            "speech_s": totals.seconds(SPEECH),
            "chewing_s": totals.seconds(CHEWING),
            "chewing_rate_hz": ratio(totals.chews_in_bouts, totals.seconds(CHEWING)),
            "event_counts": {label: counts[label] for label in config.labels},
        }
        result = self.result(recording, {"windows": [], **found}, totals.seconds(MISSING), summary)
        if transcribed:
            space = " " if " " in config.vocabulary else ""
            result["text"] = space.join(event["text"] for event in found["events"] if "text" in event)
        return result
