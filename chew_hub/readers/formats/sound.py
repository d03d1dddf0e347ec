"""Sound, and the sound track of a video. No length in a header is trusted."""

import re
import struct
from contextlib import suppress
from pathlib import Path

import numpy as np
import soundfile

from chew_hub.readers.errors import naming
from chew_hub.readers.formats.ffmpeg import decoded, packed_duration_s
from chew_hub.readers.reader import Reader, ReadOptions
from chew_hub.recording import MAX_DURATION_S, LazySamples, Recording, Stream
from chew_hub.sensors.layout import UNNAMED, Layout

SOUND_SUFFIXES = {".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".w64", ".rf64", ".caf"}
SOUND_SUFFIXES |= {".m4a", ".aac", ".amr", ".3gp", ".3ga", ".wma", ".weba", ".mka"}
SOUND_SUFFIXES |= {".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".mts"}
_MP3_FRAME = 1152
_UNKNOWN_SIZE = 2**32 - 1


class SoundReader(Reader):
    """A sound or video file."""

    suffixes = SOUND_SUFFIXES

    def suits(self, layout: Layout) -> bool:
        return any(sensor.is_sound for sensor in layout.values())

    def read(self, path: Path, options: ReadOptions) -> Recording:
        with naming(path):
            stream, notes = read_sound(path)
        return Recording({UNNAMED: stream}, notes=notes)


def read_sound(path: Path) -> tuple[Stream, tuple[str, ...]]:
    """The file's channels in order, and notes on what is missing from it.

    What libsndfile reads whole stays in its file. FFmpeg decodes the rest, at once.
    """
    path = path.resolve()
    if _wav_goes_on(path):
        return decoded(path, ignore_length="1")
    with suppress(soundfile.LibsndfileError):
        info = soundfile.info(path)
        if _is_whole_length(path, info.format, info.frames, info.samplerate):
            stream = _in_place(path, info.channels, info.frames, info.samplerate)
            is_cut = re.search(rf"^data : (?!{_UNKNOWN_SIZE})\d+ \(should be", info.extra_info, re.MULTILINE)
            if is_cut or (info.frames and np.isnan(stream.read(info.frames - 1, info.frames)).any()):
                return stream, (f"{path.name} is truncated; what is whole was kept",)
            return stream, ()
    return decoded(path)


def _in_place(path: Path, channel_count: int, length: int, rate: int) -> Stream:
    def read(start: int, stop: int) -> np.ndarray:
        # A compressed file that was cut short promises more than it holds; the rest stays a gap.
        block = np.full((stop - start, channel_count), np.nan, np.float32)
        try:
            soundfile.read(path, start=start, out=block)
        except soundfile.LibsndfileError:
            path.stat()  # A file that has since gone is an error, not a gap.
        return block.T

    return Stream(LazySamples((channel_count, length), read), rate)


def _wav_goes_on(path: Path) -> bool:
    """Whether samples follow where a WAV's data should end: its recorder stopped before it wrote that."""
    size, is_past_data = path.stat().st_size, False
    with path.open("rb") as file:
        if not re.fullmatch(b"RIFF....WAVE", file.read(12), re.DOTALL):
            return False
        while len(header := file.read(9)) == 9:
            if is_past_data:
                # A writer may leave out the byte that pads an odd length.
                chunks = (re.match(rb"(?!RIFF)[ -~]{4}(....)", header[pad:], re.DOTALL) for pad in (0, 1))
                is_chunk = any(
                    own and struct.unpack("<I", own[1])[0] < size - file.tell() + 4 for own in chunks
                )
                return not is_chunk and not re.match(rb"\0?(TAG|ID3|LIST)", header)
            name, length = struct.unpack_from("<4sI", header)
            is_past_data = name == b"data"
            file.seek(length + (0 if is_past_data else length % 2) - 1, 1)
    return False


def _is_whole_length(path: Path, kind: str, length: int, rate: int) -> bool:
    """Whether libsndfile's `length` in samples covers the file."""
    if kind not in ("MP3", "OGG"):
        return kind != "FLAC" or 0 < length < 100 * MAX_DURATION_S * rate
    with path.open("rb") as file:
        head = file.read(2**18)
        file.seek(max(0, path.stat().st_size - 2**16))
        tail = file.read()
    if kind == "OGG":  # Files that were joined have pages of several serial numbers.
        return {head[14:18]} >= set(re.findall(rb"OggS\0[\0-\7].{8}(.{4})", tail, re.DOTALL))
    # Without a Xing frame the length is a guess. With one, it is the first file's if several were joined.
    beyond = packed_duration_s(path) * rate - length
    return beyond < 3 * _MP3_FRAME if re.search(b"Xing|Info", head) else abs(beyond) < _MP3_FRAME
