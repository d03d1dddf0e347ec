"""A recording's signal as sound, where that is asked for: in its page, or as a file for Audacity."""

import base64
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from chew_hub.recording import Stream
from chew_hub.report.signal import outline
from chew_hub.signal.resampling import resample
from chew_hub.writing import atomically

# MP3 plays in every browser, and at a constant bit rate a place in it is found exactly.
_RATE, _COMPRESSION = 16_000, 0.85
# Samples by which the encoder delays the sound. Frames this small have no room to tell a player so.
_DELAY = 1105
_PIECE_S, MOST_SOUND_S = 10, 2 * 3600


def _write(file: Any, stream: Stream, rate: int, starts_s: Iterable[float], **settings: Any) -> None:
    """The liveliest channel, centred and at nearly full scale, in a piece from each of `starts_s`."""
    _, lows, highs, row = outline(stream)
    middles = (lows + highs)[np.isfinite(lows + highs)] / 2
    centre = np.median(middles) if len(middles) else 0
    reach = np.nan_to_num(np.abs([lows - centre, highs - centre]), posinf=0).max() or 1
    channel = resample(stream.select([row], ["signal"]), rate)
    with soundfile.SoundFile(file, "w", rate, 1, **settings) as encoder:
        for start_s in starts_s:
            samples = channel.read_seconds(start_s, min(_PIECE_S, stream.end_s - start_s + 1))[0]
            encoder.write(np.nan_to_num(0.9 * (samples - centre) / reach).clip(-1, 1))


def page_sound(stream: Stream, marked_s: Iterable[float]) -> dict[str, Any]:
    """As MP3. `pieces` number the stretches of `piece_s` that it has.

    Of a recording over MOST_SOUND_S, those are the first in or beside which there is one of `marked_s`.
    """
    pieces, file = np.arange(np.ceil(stream.end_s / _PIECE_S)), io.BytesIO()
    if is_cut := stream.end_s > MOST_SOUND_S:
        marked = np.array([*marked_s]) // _PIECE_S
        pieces = np.intersect1d(pieces, np.r_[marked - 1, marked, marked + 1])[: MOST_SOUND_S // _PIECE_S]
    settings = {"format": "MP3", "bitrate_mode": "CONSTANT", "compression_level": _COMPRESSION}
    _write(file, stream, _RATE, pieces * _PIECE_S + _DELAY / _RATE, **settings)
    mp3 = base64.b64encode(file.getvalue()).decode()
    return {"mp3": mp3, "piece_s": _PIECE_S, "pieces": pieces.astype(int).tolist(), "is_cut": is_cut}


def write_signal(path: Path, stream: Stream) -> None:
    """As FLAC, on the recording's clock. Audacity draws it at any rate, though only sound can be heard."""
    with atomically(path) as partial:
        rate = min(_RATE, round(stream.sampling_rate))
        _write(partial, stream, rate, np.arange(0, stream.end_s, _PIECE_S), format="FLAC")
