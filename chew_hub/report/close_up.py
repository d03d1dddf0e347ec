"""What a report's zooming timeline is drawn from. BokehJS draws it, by templates/close_up.js."""

import base64
import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from chew_hub.marks import is_word
from chew_hub.recording import Interval
from chew_hub.report.clock import Clock
from chew_hub.report.figures import GAP, clipped, colour
from chew_hub.report.signal import SOUND_HZ, Outline, packed, trace
from chew_hub.report.sound import page_sound
from chew_hub.result import BITE, CHEW, MISSING, OTHER, SWALLOW

MODEL = "model"
_MOST_LABELS, _EVENT_MS = 16, 300
# A page without sound stays under 5 MB a day. A point of the signal takes a byte at most, once packed.
_BYTES_A_DAY, _BYTES_A_POINT, _FEWEST_POINTS = 4.8e6, 1.15, 1e5


@cache
def scripts() -> dict[str, str]:
    """By the hash that lets a page run it and no other, each script of the timeline."""
    from bokeh.resources import Resources

    texts = Resources("inline", components=["bokeh", "bokeh-api"]).js_raw
    texts.append((files("chew_hub.report") / "templates" / "close_up.js").read_text("utf-8"))
    return {base64.b64encode(hashlib.sha256(text.encode()).digest()).decode(): text for text in texts}


def _rows(marks_by_source: Mapping[str, Iterable[Interval]]) -> list[dict[str, Any]]:
    """One for each label and source. Times are in milliseconds, and each start is from the one before."""
    grouped, counts = defaultdict(list), Counter[str]()
    for source, marks in marks_by_source.items():
        for mark in (mark for mark in marks if mark.label != OTHER and not is_word(mark)):
            grouped[mark.label.lower(), source].append(mark[:2])
            counts[mark.label.lower()] += 1
    labels, rows = sorted(label for label, _ in counts.most_common(_MOST_LABELS)), []
    for label, source in ((label, source) for label in labels for source in marks_by_source):
        if own := grouped.get((label, source)):
            starts, ends = np.rint(1000 * np.array(sorted(own))).astype(int).T
            rows.append(
                {
                    "name": clipped(label) + f" ({source})" * (len(marks_by_source) > 1),
                    "colour": GAP if label == MISSING else colour(label, labels),
                    "is_events": bool(label in (CHEW, SWALLOW, BITE) or np.median(ends - starts) < _EVENT_MS),
                    "is_model": source == MODEL,
                    "starts": np.diff(starts, prepend=0).tolist(),
                    "lengths": (ends - starts).tolist(),
                }
            )
    return rows


def close_up(
    marks_by_source: Mapping[str, list[Interval]],
    duration_s: float,
    outline: Outline | None,
    clock: Clock,
    with_sound: bool,
    other_bytes: int,
) -> dict[str, Any]:
    """The signal takes what room the marks, the scripts and the page's `other_bytes` leave."""
    zone = clock.start and clock.start.tzinfo
    data: dict[str, Any] = {
        "duration_s": duration_s,
        "clock": clock.start
        and {
            "start_s": clock.start.timestamp(),
            "zone": getattr(zone, "key", None),
            "since_midnight_s": clock.since_midnight_s,
        },
        "caption": clock.caption,
        "rows": packed(json.dumps(_rows(marks_by_source), separators=(",", ":")).encode()),
        "signal": None,
        "sound": None,
    }
    if outline:
        room = _BYTES_A_DAY * max(1, duration_s / 86400) - other_bytes - len(data["rows"])
        points = (room - sum(map(len, scripts().values()))) / _BYTES_A_POINT
        data["signal"] = trace(outline.channel, max(points, _FEWEST_POINTS)) | {"name": outline.name}
        if with_sound and outline.channel.sampling_rate >= SOUND_HZ:
            marked_s = (time for marks in marks_by_source.values() for mark in marks for time in mark[:2])
            data["sound"] = page_sound(outline, marked_s)
    return data
