"""Sound through FFmpeg, as PyAV brings it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from chew_hub.readers.errors import MAX_ARCHIVE_BYTES, library_errors, refuse_unpacked
from chew_hub.readers.formats.spool import Spool
from chew_hub.recording import Stream

# No playlists, which would make FFmpeg open other files or addresses.
_CONTAINERS = "mov,matroska,avi,asf,mpegts,mp3,aac,amr,ogg,flac,wav,w64,aiff,caf"
# Sound that comes this much later than its place has a gap before it.
_SHORTEST_GAP_S = 0.1
# Encoders pad their ends by less.
_SLACK_S = 0.5


@contextmanager
def _track(path: Path, **options: str) -> Iterator[tuple[Any, Any]]:
    """The container and its first sound track."""
    import av

    with (
        library_errors("cannot be read as sound", av.FFmpegError),
        av.open(str(path), container_options=options | {"format_whitelist": _CONTAINERS}) as container,
    ):
        if not (tracks := [track for track in container.streams.audio if track.codec_context]):
            raise ValueError("has no sound track")
        yield container, tracks[0]


def packed_duration_s(path: Path) -> float:
    """How long the file's packets last in all. Nothing is decoded."""
    with _track(path) as (container, track):
        return float(sum(packet.duration or 0 for packet in container.demux(track)) * track.time_base)


def _promised_s(container: Any, track: Any) -> float:
    """The track's length by the container's index, or 0 where that would be a guess."""
    if not container.format.name.startswith(("mov", "matroska")):
        return 0.0
    if track.duration:
        return float(track.duration * track.time_base)
    return (container.duration or 0) / 1e6 if len(container.streams) == 1 else 0.0


def decoded(path: Path, **options: str) -> tuple[Stream, tuple[str, ...]]:
    """Every sample of the first sound track, and a note if some were lost. `options` are the demuxer's."""
    import av

    spool, lost, source, converter = Spool(), 0, None, None
    with _track(path, **options) as (container, track):
        origin_s, rate, layout = (container.start_time or 0) / av.time_base, 0, track.codec_context.layout
        if not options:
            size = (
                (container.duration or 0) / av.time_base * 4 * layout.nb_channels * track.codec_context.rate
            )
            refuse_unpacked(round(size), MAX_ARCHIVE_BYTES)
        promised_s = _promised_s(container, track)
        for packet in container.demux(track):
            try:
                frames = packet.decode()
            except av.FFmpegError:  # Damage, or a tag between two files that were joined.
                continue
            for frame in frames:
                rate, layout = (rate, layout) if rate else (frame.rate, frame.layout)
                if not converter or source != (frame.format.name, frame.layout.name, frame.rate):
                    source = frame.format.name, frame.layout.name, frame.rate
                    converter = av.AudioResampler("flt", layout, rate)
                late = 0 if frame.time is None else round((frame.time - origin_s) * rate) - spool.length
                refuse_unpacked(4 * layout.nb_channels * (spool.length + max(late, 0)), MAX_ARCHIVE_BYTES)
                if late > _SHORTEST_GAP_S * rate:
                    lost += late if spool.length else 0
                    for first in range(0, late, rate):
                        spool.add(np.full((min(rate, late - first), layout.nb_channels), np.nan, np.float32))
                for part in converter.resample(frame):
                    spool.add(part.to_ndarray().reshape(-1, layout.nb_channels))
    if not spool.length:
        raise ValueError("cannot be read as sound: it holds no samples")
    notes = (f"{path.name}: {lost / rate:.3g} s of sound are lost or damaged",) if lost else ()
    if promised_s - spool.length / rate > _SLACK_S:
        return Stream(spool.samples(), rate), (*notes, f"{path.name} is truncated; what is whole was kept")
    return Stream(spool.samples(), rate), notes
