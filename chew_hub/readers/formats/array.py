"""Arrays in NumPy's and MATLAB's files. Nothing is unpickled."""

import math
import re
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from chew_hub.readers import lazy_pandas as pd
from chew_hub.readers.errors import MAX_TABLE_BYTES, library_errors, naming, refuse_unpacked
from chew_hub.readers.formats.clocks import is_time_name
from chew_hub.readers.formats.table import table_of
from chew_hub.readers.formats.text import UNPACKING_ERRORS
from chew_hub.readers.reader import Reader, ReadOptions
from chew_hub.recording import LazySamples, Recording, Stream
from chew_hub.sensors.arrays import array_stream, as_samples
from chew_hub.sensors.layout import UNNAMED
from chew_hub.sensors.motion_names import quantity_named, spaced

_RATE_NAME = re.compile(r"(.* )?(fs|sr|s ?rate|sfreq|hz|sampl\w* ?(rate|freq\w*))( hz)?|rate")


class ArrayReader(Reader):
    """One array, or named arrays of samples with their times or their rate."""

    suffixes = (".npy", ".npz", ".mat")

    def read(self, path: Path, options: ReadOptions) -> Recording:
        with naming(path):
            if path.suffix.lower() == ".npy" and not options.columns:
                return Recording({UNNAMED: _mapped(path.resolve(), options.sampling_rate)})
            return Recording({UNNAMED: _stream_of(dict(_arrays_in(path)), options)})


def _mapped(path: Path, sampling_rate: float | None) -> Stream:
    def mapped() -> np.ndarray:
        """Mapped anew for each block, so that pages already read are let go."""
        return as_samples(np.lib.format.open_memmap(path, mode="r"))

    stream = array_stream(mapped(), sampling_rate)
    shape, dtype = (stream.channel_count, stream.length), stream.samples.dtype
    return replace(stream, samples=LazySamples(shape, lambda start, stop: mapped()[:, start:stop], dtype))


def _arrays_in(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    if path.suffix.lower() == ".npy":
        yield path.stem, np.lib.format.open_memmap(path, mode="r")
    elif path.suffix.lower() == ".npz":
        with library_errors("cannot be unpacked", EOFError, *UNPACKING_ERRORS):
            with zipfile.ZipFile(path) as archive:
                refuse_unpacked(sum(member.file_size for member in archive.infolist()), MAX_TABLE_BYTES)
            with np.load(path, allow_pickle=False) as saved:
                yield from _flattened(saved)
    else:
        errors = (scipy.io.matlab.MatReadError, OSError, TypeError, IndexError, *UNPACKING_ERRORS)
        with library_errors("cannot be read as a MATLAB file", *errors):
            if scipy.io.matlab.matfile_version(str(path))[0] > 1:
                raise ValueError("is a MATLAB 7.3 file; save it with save(..., '-v7')")
            refuse_unpacked(
                sum(8 * math.prod(own[1]) for own in scipy.io.whosmat(str(path))), MAX_TABLE_BYTES
            )
            yield from _flattened(scipy.io.loadmat(str(path), simplify_cells=True))


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    """The arrays of numbers, with a struct's fields as `name.field` and a cell's as `name.1`."""
    for name, value in values.items():
        if isinstance(value, list) or getattr(value, "dtype", None) == np.dtype(object):
            value = {str(number): own for number, own in enumerate(value, 1)}
        elif getattr(getattr(value, "dtype", None), "names", None):
            value = {own: value[own] for own in value.dtype.names}
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        elif (array := np.squeeze(value)).dtype.kind in "fiuM" and not name.startswith("__"):
            yield prefix + name, array


def _stream_of(arrays: dict[str, np.ndarray], options: ReadOptions) -> Stream:
    rates = [
        own.item() for name, own in arrays.items() if not own.ndim and _RATE_NAME.fullmatch(spaced(name))
    ]
    options = replace(options, sampling_rate=rates[0]) if len(set(rates)) == 1 else options
    arrays = {name: own if own.ndim == 1 else as_samples(own) for name, own in arrays.items() if own.ndim}
    wanted = options.columns.split(",") if isinstance(options.columns, str) else options.columns or ()
    if wanted and all(name.strip() in arrays for name in wanted):
        arrays = {n: own for n, own in arrays.items() if n in map(str.strip, wanted) or is_time_name(n)}
        options = replace(options, columns=None)
    if not arrays:
        raise ValueError("holds no array of samples")
    # Much shorter arrays are labels or settings.
    length = max(own.shape[-1] for own in arrays.values())
    long = {n: own for n, own in arrays.items() if 10 * own.shape[-1] > length or quantity_named(n) == "gyro"}
    signals = {name: own for name, own in long.items() if own.ndim > 1 or not is_time_name(name)}
    are_named = all(own.ndim == 1 or (len(own) == 3 and quantity_named(n)) for n, own in signals.items())
    if any(own.shape[-1] != length for own in long.values()) or (len(signals) > 1 and not are_named):
        raise ValueError(f"holds several signals ({', '.join(list(long)[:10])}); choose with columns=")
    if len(long) == 1 and not options.columns and not (are_named and next(iter(long.values())).ndim > 1):
        return array_stream(long.popitem()[1], options.sampling_rate)
    columns: dict[str | int, np.ndarray] = {}
    for name, own in long.items():
        if own.ndim == 1:
            columns[name] = own
        else:
            columns |= zip([f"{name}_{x}" for x in "xyz"] if are_named else range(len(own)), own, strict=True)
    return table_of([pd.DataFrame(columns, pd.RangeIndex(1, length + 1))], options).stream
