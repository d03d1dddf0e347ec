"""ELAN's documents (.eaf)."""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np

from chew_hub.readers import lazy_pandas as pd
from chew_hub.readers.errors import library_errors
from chew_hub.readers.labels.rows import COLUMNS

_Span = tuple[float, float]


def read_elan(path: Path, media: str) -> pd.DataFrame:
    """The annotations of every tier that have a value, in seconds of the file named `media`."""
    with library_errors("is not an ELAN file", ElementTree.ParseError):
        document = ElementTree.parse(path)
    slots = {
        slot.get("TIME_SLOT_ID"): float(slot.get("TIME_VALUE", "nan")) for slot in document.iter("TIME_SLOT")
    }
    spans: dict[ElementTree.Element, _Span] = {}
    for tier in document.iter("TIER"):
        marks = list(tier.iter("ALIGNABLE_ANNOTATION"))
        own = list(dict.fromkeys(mark.get(f"TIME_SLOT_REF{end}") for mark in marks for end in (1, 2)))
        # ELAN spaces the slots that have no time evenly between those that have.
        times = pd.Series([slots.get(slot, np.nan) for slot in own], dtype=float).interpolate(
            limit_area="inside"
        )
        placed = dict(zip(own, times, strict=True))
        spans |= {
            mark: (placed[mark.get("TIME_SLOT_REF1")], placed[mark.get("TIME_SLOT_REF2")]) for mark in marks
        }
    spans |= _referring(document, spans)
    origin_ms, rows = _origin_ms(document, media), []
    for mark, (start, end) in spans.items():
        if label := mark.findtext("ANNOTATION_VALUE", "").strip():
            if not end >= start:
                raise ValueError(f"the annotation {label!r} ({mark.get('ANNOTATION_ID')}) has no times")
            rows.append(((start + origin_ms) / 1000, (end + origin_ms) / 1000, label))
    return pd.DataFrame(sorted(rows), columns=COLUMNS)


def _referring(
    document: ElementTree.ElementTree[ElementTree.Element], timed: dict[ElementTree.Element, _Span]
) -> dict[ElementTree.Element, _Span]:
    """The annotations of dependent tiers. Several of one tier share their parent's time evenly."""
    children: dict[str | None, dict[ElementTree.Element, list[ElementTree.Element]]] = defaultdict(dict)
    for tier in document.iter("TIER"):
        for mark in tier.iter("REF_ANNOTATION"):
            children[mark.get("ANNOTATION_REF")].setdefault(tier, []).append(mark)
    spans, waiting = dict.fromkeys(document.iter("REF_ANNOTATION"), (np.nan, np.nan)), list(timed.items())
    while waiting:
        parent, (start, end) = waiting.pop()
        for marks in children.pop(parent.get("ANNOTATION_ID"), {}).values():
            shares = dict(zip(marks, pairwise(np.linspace(start, end, len(marks) + 1).tolist()), strict=True))
            spans |= shares
            waiting += shares.items()
    return spans


def _origin_ms(document: ElementTree.ElementTree[ElementTree.Element], media: str) -> float:
    """Where in the recording ELAN's time 0 lies: by the link to it, else to any sound, else by the first."""

    def rank(link: ElementTree.Element) -> tuple[bool, bool]:
        name = unquote(link.get("MEDIA_URL", "")).replace("\\", "/").rpartition("/")[2]
        return name.lower() != media.lower(), not link.get("MIME_TYPE", "").startswith("audio")

    links = sorted(document.iter("MEDIA_DESCRIPTOR"), key=rank)
    return float(links[0].get("TIME_ORIGIN", 0)) if links else 0.0
