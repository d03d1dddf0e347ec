"""A recording's sound, for a page that is asked to hold it."""

import base64
import io
from collections.abc import Iterable
from typing import Any

import numpy as np
import soundfile

from chew_hub.recording import Stream
from chew_hub.signal.resampling import resample

# MP3 plays in every browser, and at a constant bit rate a place in it is found exactly.
_RATE, _COMPRESSION = 16_000, 0.85
# Samples by which the encoder delays the sound. Frames this small have no room to tell a player so.
_DELAY = 1105
_PIECE_S, MOST_SOUND_S = 10, 2 * 3600


def page_sound(stream: Stream, row: int, peak: float, marked_s: Iterable[float]) -> dict[str, Any]:
    """One channel as MP3, with `peak` at full scale. `pieces` number the stretches of `piece_s` that it has.

    Of a recording over MOST_SOUND_S, those are the first in or beside which there is one of `marked_s`.
    """
    pieces = np.arange(np.ceil(stream.end_s / _PIECE_S), dtype=int)
    if is_cut := stream.end_s > MOST_SOUND_S:
        marked = np.array([*marked_s]) // _PIECE_S
        pieces = np.intersect1d(pieces, np.r_[marked - 1, marked, marked + 1])[: MOST_SOUND_S // _PIECE_S]
    channel, file = resample(stream.select([row], ["sound"]), _RATE), io.BytesIO()
    settings: Any = {"format": "MP3", "bitrate_mode": "CONSTANT", "compression_level": _COMPRESSION}
    with soundfile.SoundFile(file, "w", _RATE, 1, **settings) as encoder:
        for piece in pieces.tolist():
            samples = channel.read_seconds(piece * _PIECE_S + _DELAY / _RATE, _PIECE_S)[0]
            if np.isfinite(samples).any():
                samples -= np.nanmean(samples)
            encoder.write(np.nan_to_num(0.9 * samples / peak).clip(-1, 1))
    mp3 = base64.b64encode(file.getvalue()).decode()
    return {"mp3": mp3, "piece_s": _PIECE_S, "pieces": pieces.astype(int).tolist(), "is_cut": is_cut}
