"""A recording as a data set row, and back."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from chew_hub.recording import Alignment, Interval, Recording, Stream

ROW_FORMAT_VERSION = 1
_MOST_VALUES_WITH_GAPS = 2**27
TEXT_COLUMNS = ("id", "subject", "label", "food", "condition", "text", "source")


def to_row(recording: Recording, **columns: str | None) -> dict[str, Any]:
    """`columns` are any of TEXT_COLUMNS."""
    for name, stream in recording.streams.items():
        if stream.long_gaps and stream.length * stream.channel_count > _MOST_VALUES_WITH_GAPS:
            raise ValueError(
                f"a row holds gaps as samples, and the one at {stream.long_gaps[0][0]:.0f} s makes {name} "
                "too long; split the file there"
            )
    streams = [
        {
            "name": name,
            "sampling_rate": stream.sampling_rate,
            "start_s": stream.start_s,
            "channels": list(stream.channels),
            "units": list(stream.units),
            "samples": list(stream.data),
        }
        for name, stream in recording.streams.items()
    ]
    return {
        "format_version": ROW_FORMAT_VERSION,
        **dict.fromkeys(TEXT_COLUMNS),
        **columns,
        "streams": streams,
        "intervals": [interval._asdict() for interval in recording.intervals],
        "start_time": recording.start_time,
        "alignment": recording.alignment._asdict() if recording.alignment else None,
        "notes": list(recording.notes),
    }


def is_row(value: Any) -> bool:
    """Whether `value` is a row that `to_row` made."""
    return isinstance(value, Mapping) and "format_version" in value and "streams" in value


def from_row(row: Mapping[str, Any]) -> Recording:
    """The recording in a data set's row."""
    if row["format_version"] > ROW_FORMAT_VERSION:
        raise ValueError(f"this data set has format version {row['format_version']}: upgrade chew_hub")
    streams = {
        str(stream["name"]): Stream(
            np.stack([np.asarray(channel, np.float32) for channel in stream["samples"]]),
            float(stream["sampling_rate"]),
            tuple(map(str, stream["channels"])),
            tuple(map(str, stream["units"])),
            float(stream["start_s"]),
        )
        for stream in row["streams"]
    }
    intervals = tuple(Interval(float(i["start"]), float(i["end"]), str(i["label"])) for i in row["intervals"])
    alignment = None
    if stored := row["alignment"]:
        offset_s = None if stored["method"] == "failed" else float(stored["offset_s"])
        alignment = Alignment(offset_s, str(stored["method"]))
    return Recording(streams, intervals, row["start_time"], alignment, tuple(map(str, row["notes"])))
