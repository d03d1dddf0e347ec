"""The speech-eating pipeline."""

from chew_hub.models.speech import SpeechEatingConfig
from chew_hub.pipelines.base import Option, RecordingPipeline
from chew_hub.tasks.speech_eating.analysis import SpeechEatingAnalysis


class SpeechEatingPipeline(RecordingPipeline):
    """Finds words, chews and swallows in sound. Takes options of its own, when it is made or called.

    Args:
        transcribe: With False, no text is computed, and the chews and swallows are the same.
        beam_size: Above 1, the paper's beam search in place of greedy decoding. The paper's is 100.
        chunk_s: Seconds of sound that the model takes at once: 20, or 6 live.
        recogniser, language: Another model to transcribe with, as `use_recogniser` takes them.
    """

    config_class = SpeechEatingConfig
    analysis_class = SpeechEatingAnalysis
    own_options = (
        Option("transcribe", "--no-transcribe", "compute and keep no text"),
        Option("beam_size", "--beam-size", "use beam search", int),
        Option("chunk_s"),
        Option("recogniser", "--recogniser", "transcribe with this Whisper or CTC model", str),
        Option("language", "--language", "what a Whisper or MMS recogniser is to expect, such as ja", str),
    )
