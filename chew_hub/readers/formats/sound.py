"""Sound files, read block by block."""

from pathlib import Path

import numpy as np
import soundfile

from chew_hub.readers.errors import naming
from chew_hub.readers.reader import Reader, ReadOptions
from chew_hub.recording import LazySamples, Recording, Stream
from chew_hub.sensors.layout import UNNAMED, Layout

SOUND_SUFFIXES = {".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".w64", ".rf64", ".caf"}


class SoundReader(Reader):
    """A sound file."""

    suffixes = SOUND_SUFFIXES

    def suits(self, layout: Layout) -> bool:
        return any(sensor.is_sound for sensor in layout.values())

    def read(self, path: Path, options: ReadOptions) -> Recording:
        with naming(path):
            stream, notes = read_sound(path)
        return Recording({UNNAMED: stream}, notes=notes)


def read_sound(path: Path) -> tuple[Stream, tuple[str, ...]]:
    """The file's channels in order, and notes on what is missing from it."""
    path = path.resolve()
    try:
        info = soundfile.info(path)
    except soundfile.LibsndfileError as error:
        raise ValueError(f"cannot be read as sound: {error.error_string}") from error

    def read(start: int, stop: int) -> np.ndarray:
        # A compressed file that was cut short promises more than it holds; the rest stays a gap.
        block = np.full((stop - start, info.channels), np.nan, np.float32)
        try:
            soundfile.read(path, start=start, out=block)
        except soundfile.LibsndfileError:
            path.stat()  # A file that has since gone is an error, not a gap.
        return block.T

    stream = Stream(LazySamples((info.channels, info.frames), read), info.samplerate)
    cut_short = any(line.startswith("data") and "should be" in line for line in info.extra_info.splitlines())
    if cut_short or (info.frames and np.isnan(stream.read(info.frames - 1, info.frames)).any()):
        return stream, (f"{path.name} is truncated; what is whole was kept",)
    return stream, ()
