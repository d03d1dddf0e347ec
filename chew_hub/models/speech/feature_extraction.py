from typing import Any, NamedTuple

import numpy as np
from transformers import BatchFeature

from chew_hub.decoding.frames import FRAME, RATE
from chew_hub.models.base import RecordingFeatureExtractor
from chew_hub.recording import LazySamples, Recording, Stream
from chew_hub.sensors.devices import AUDIO_LAYOUT
from chew_hub.signal.arrays import Array
from chew_hub.signal.filters import band_pass
from chew_hub.signal.gaps import bridge
from chew_hub.signal.mixing import summed
from chew_hub.signal.resampling import resample

# Long enough for the high-pass to settle.
_MARGIN = 5 * FRAME
_ORDER = 2


class Sound(NamedTuple):
    """Whole frames of model input, and for each frame whether its samples are absent, or all the same."""

    samples: np.ndarray
    absent: np.ndarray
    flat: np.ndarray


class SpeechEatingFeatureExtractor(RecordingFeatureExtractor):
    """The paper's front end: the sum of all channels, at 16 kHz, above `high_pass_hz`."""

    layout = AUDIO_LAYOUT
    shortest_s, longest_s = 0.25, 3 * 86400

    def __init__(self, high_pass_hz: float = 100.0, **kwargs: Any) -> None:
        super().__init__(**{"sampling_rates": {"audio": RATE}} | kwargs)
        self.high_pass_hz = high_pass_hz

    def __call__(self, inputs: Any, *args: Any, return_tensors: str = "pt", **options: Any) -> BatchFeature:
        """One recording, as a batch of one for the model. Takes the options of a pipeline's call."""
        mixed = self.mixed(self.prepare(inputs, *args, **options))
        sound = self.sound(mixed, 0, -(-mixed.length // FRAME))
        return BatchFeature({"input_values": sound.samples[None]}, tensor_type=return_tensors)

    def mixed(self, recording: Recording) -> Stream:
        """One channel at the model's rate, on the recording's clock. It has a gap where all channels do."""
        stream = recording.streams["audio"]
        delay = round(stream.start_s * stream.sampling_rate)

        def read(start: int, stop: int) -> np.ndarray:
            return summed(stream.read(start - delay, stop - delay))

        return resample(Stream(LazySamples((1, stream.length + delay), read), stream.sampling_rate), RATE)

    def sound(self, mixed: Stream, first: int, last: int) -> Sound:
        """Frames `first` to `last` of a `mixed` stream."""
        start, stop = first * FRAME, min(last * FRAME, mixed.length)
        before, after = min(start, _MARGIN), min(mixed.length - stop, _MARGIN)
        block = mixed.read(start - before, stop + after)
        holes = bridge(block)

        def framed(values: np.ndarray) -> np.ndarray:
            inside = values[before : before + stop - start]
            return np.pad(inside, (0, last * FRAME - stop), "edge").reshape(-1, FRAME)

        flat = np.ptp(framed(block[0]), axis=1) == 0
        absent = np.zeros_like(flat) if holes is None else framed(holes[0]).mean(1) > 0.5
        return Sound(framed(self.high_passed(block[0] - block[0, 0])).ravel(), absent, flat)

    def high_passed(self, samples: Array) -> Array:
        if not isinstance(samples, np.ndarray):
            return band_pass(samples, RATE, self.high_pass_hz, RATE / 2, _ORDER)
        # A faint offset keeps the filter out of denormal numbers in digital silence, where it would crawl.
        lifted = samples.astype(float) + 1e-30 * (np.arange(len(samples)) % 2)
        return band_pass(lifted, RATE, self.high_pass_hz, RATE / 2, _ORDER).astype(np.float32)
