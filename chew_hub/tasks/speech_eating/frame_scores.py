"""Sound of any length through a speech-eating model, in chunks that are joined where nothing happens."""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy
import torch

from chew_hub.decoding.frames import FRAME, FRAME_RATE, Frames
from chew_hub.memory import release_freed_memory
from chew_hub.models.speech import SpeechEatingFeatureExtractor, SpeechEatingModel
from chew_hub.models.speech.beam_search import beam_path
from chew_hub.recording import Stream

# Frames beyond a chunk's ends that are transcribed, and within which the join is sought.
_TEXT_CONTEXT, JOIN_REACH = 74, 30
# Live, the resampler and the high-pass need these beyond the context.
SPARE_FRAMES = 8
_RELEASE_EVERY = 40 * FRAME_RATE


class FrameScorer:
    """Goes through one recording. It remembers only how far it has come, and the last chunk's end."""

    def __init__(
        self,
        model: SpeechEatingModel,
        extractor: SpeechEatingFeatureExtractor,
        transcribe: bool,
        beam_size: int,
        chunk_s: float,
    ) -> None:
        if beam_size < 1:
            raise ValueError(f"beam_size must be at least 1, not {beam_size}")
        if not 2 <= chunk_s <= 60:
            raise ValueError(f"chunk_s must be from 2 to 60, not {chunk_s}")
        self.model, self.extractor, self.transcribe, self.beam_size = model, extractor, transcribe, beam_size
        # Even numbers of frames, so that every chunk is on the same grid as the network's strides.
        self.chunk, self.context = (2 * round(s * FRAME_RATE / 2) for s in (chunk_s, model.config.context_s))
        self.reached = 0
        self._held: Frames | None = None

    def advance(self, mixed: Stream, is_whole: bool = True) -> Iterator[Frames]:
        """The next frames that are final. Unless `is_whole`, more of the stream is to come."""
        count = -(-mixed.length // FRAME)
        while self.reached < count and (
            is_whole or self.reached + self.chunk + self.context + SPARE_FRAMES < count
        ):
            start = self.reached
            is_last = is_whole and count - start <= self.chunk + self.context
            self.reached = count if is_last else start + self.chunk
            frames = self._hear(mixed, start, self.reached, count)
            if self.transcribe and start // _RELEASE_EVERY < self.reached // _RELEASE_EVERY:
                release_freed_memory()
            if self._held is not None:
                frames = Frames.join(
                    [self._joined(self._held, frames.part(0, 2 * JOIN_REACH)), frames.part(2 * JOIN_REACH)]
                )
            self._held = frames.part(-2 * JOIN_REACH)
            yield frames if is_last else frames.part(0, -2 * JOIN_REACH)

    def _hear(self, mixed: Stream, start: int, stop: int, count: int) -> Frames:
        first, last = max(0, start - self.context), min(count, stop + self.context)

        def widened(reach: int) -> slice:
            return slice(max(first, start - reach) - first, min(last, stop + reach) - first)

        sound, config = self.extractor.sound(mixed, first, last), self.model.config
        samples = torch.from_numpy(sound.samples).to(self.model.device)
        heard = self.model.listen(samples, widened(_TEXT_CONTEXT) if self.transcribe else None)
        events = heard.events.cpu()
        if self.beam_size > 1 and config.has_event_tokens:
            events = events * torch.nn.functional.one_hot(
                beam_path(events.log(), 0, self.beam_size), events.shape[1]
            )
        tokens: np.ndarray | torch.Tensor
        tokens, scores = torch.full((last - first,), config.blank_id), torch.ones(last - first)
        if heard.words is not None:
            tokens, scores = np.full(last - first, config.blank_id, object), heard.speech.cpu()
            for word in heard.words:
                tokens[word.first : word.last] = word.text
        elif self.transcribe:
            text = heard.text.cpu()
            tokens = (
                text.argmax(1) if self.beam_size == 1 else beam_path(text, config.blank_id, self.beam_size)
            )
            scores = text.gather(1, tokens[:, None])[:, 0].exp()
        tracks = (events[:, 1:], heard.speech.cpu(), sound.absent, sound.flat, tokens, scores)
        return Frames._make(np.asarray(track)[widened(JOIN_REACH)] for track in tracks)

    def _joined(self, early: Frames, late: Frames) -> Frames:
        """Two chunks' views of the same frames. Events and text each change over at their own quietest."""
        blank, both = self.model.config.blank_id, (early, late)
        for_events = _quietest([frames.events.sum(1) for frames in both])
        for_text = _quietest(
            [1.0 * (early.tokens != late.tokens)]  # Whole words leave no pause, so join where both agree.
            if early.tokens.dtype == object
            else [np.where(frames.tokens == blank, 1 - frames.token_scores, 1) for frames in both]
        )
        seams = [for_text if name.startswith("token") else for_events for name in Frames._fields]
        return Frames._make(
            np.concatenate([a[:at], b[at:]]) for a, b, at in zip(early, late, seams, strict=True)
        )


def _quietest(activities: Sequence[np.ndarray]) -> int:
    return int(scipy.ndimage.gaussian_filter1d(np.max(activities, 0), 3, mode="constant", cval=1).argmin())
