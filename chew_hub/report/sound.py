"""A recording's signal as sound, where that is asked for: in its page, or as a file for Audacity."""

import base64
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from chew_hub.report.signal import Outline
from chew_hub.signal.resampling import resample
from chew_hub.writing import atomically

# MP3 plays in every browser, and at a constant bit rate a place in it is found exactly.
_RATE, _COMPRESSION = 16_000, 0.85
# Samples by which the encoder delays the sound. Frames this small have no room to tell a player so.
_DELAY = 1105
_PIECE_S, MOST_SOUND_S = 10, 2 * 3600


def _write(file: Any, outline: Outline, rate: int, starts_s: Iterable[float], **settings: Any) -> None:
    """Its channel, centred and at nearly full scale, in a piece from each of `starts_s`."""
    lows, highs = outline.lows, outline.highs
    middles = (lows + highs)[np.isfinite(lows + highs)] / 2
    centre = np.median(middles) if len(middles) else 0
    reach = np.nan_to_num(np.abs([lows - centre, highs - centre]), posinf=0).max() or 1
    channel = resample(outline.channel, rate)
    with soundfile.SoundFile(file, "w", rate, 1, **settings) as encoder:
        for start_s in starts_s:
            samples = channel.read_seconds(start_s, min(_PIECE_S, outline.channel.end_s - start_s + 1))[0]
            encoder.write(np.nan_to_num(0.9 * (samples - centre) / reach).clip(-1, 1))


def page_sound(outline: Outline, marked_s: Iterable[float]) -> dict[str, Any]:
    """As MP3. `pieces` number the stretches of `piece_s` that it has.

    Of a recording over MOST_SOUND_S, those are the first in or beside which there is one of `marked_s`.
    """
    pieces, file = np.arange(np.ceil(outline.channel.end_s / _PIECE_S)), io.BytesIO()
    if is_cut := outline.channel.end_s > MOST_SOUND_S:
        marked = np.array([*marked_s]) // _PIECE_S
        pieces = np.intersect1d(pieces, np.r_[marked - 1, marked, marked + 1])[: MOST_SOUND_S // _PIECE_S]
    settings = {"format": "MP3", "bitrate_mode": "CONSTANT", "compression_level": _COMPRESSION}
    _write(file, outline, _RATE, pieces * _PIECE_S + _DELAY / _RATE, **settings)
    mp3 = base64.b64encode(file.getvalue()).decode()
    return {"mp3": mp3, "piece_s": _PIECE_S, "pieces": pieces.astype(int).tolist(), "is_cut": is_cut}


def write_signal(path: Path, outline: Outline) -> None:
    """As FLAC, on the recording's clock. Audacity draws it at any rate, though only sound can be heard."""
    with atomically(path) as partial:
        rate = min(_RATE, round(outline.channel.sampling_rate))
        _write(partial, outline, rate, np.arange(0, outline.channel.end_s, _PIECE_S), format="FLAC")
