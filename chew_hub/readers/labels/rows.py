"""Labels as rows of a table: Audacity's, ELAN's export, Raven's, BORIS's, or a spreadsheet's."""

from __future__ import annotations

import re
from pathlib import Path

from chew_hub.readers import lazy_pandas as pd
from chew_hub.readers.formats.delimited import VALUE, Rows, read_list
from chew_hub.readers.formats.numbers import numbers
from chew_hub.sensors.motion_names import spaced

COLUMNS = ["start", "end", "label"]
# Patterns for a column's name as lower-case words, best first.
_ROLES = {
    "start": (r"(begin|start) time.*", r"(\w+ )?(start|begin|onset|tmin)(time)?( .*)?|from( .*)?"),
    "end": (r"(end|stop) time.*", r"(?!time |file )(\w+ )?(end|stop|offset|tmax)(time)?( .*)?|to( .*)?"),
    "duration": (r"(duration|dur|length)( .*)?",),
    "label": (
        r"behaviou?r|labels?|annotation",
        r"(label|annotation|event|activity|class|value|default|text)\b.*",
    ),
}
_NOT_LABELS = (
    r"(duration|tier|participant|file|selection|view|channel|low|high|delta|begin|end|avg|max|peak|notes?|comments?)"
    r"\b.*"
)
_POINT_TIMES = ("time", "time s")
_NOT_TIMES = r".*\b(comment|path|file|date|frame|samples?|index|clock)\b.*"


def read_rows(path: Path, duration_s: float) -> pd.DataFrame:
    """Start and end in seconds, and label, indexed by line. `duration_s` is the recording's, or 0."""
    table = read_list(path, _find_header).rename(
        columns=lambda name: name if isinstance(name, int) else spaced(name)
    )
    table = table.loc[:, ~table.columns.duplicated()]
    if len(table):
        table = table[table.iloc[:, 0] != "\\"]  # Audacity's frequency ranges.
    if table.empty:
        return pd.DataFrame(columns=COLUMNS)
    if all(isinstance(name, int) for name in table):
        return _by_place(table, duration_s)
    if "behavior" in table:
        return _from_boris(table)
    if not _column([name for name in table if isinstance(name, str)], "start"):  # Events, each at one time.
        table = table.rename(columns=dict.fromkeys(_POINT_TIMES, "start")).assign(end=None)
    if "selection" in table:  # Raven lists each once for each view and channel.
        table = table[~table["selection"].duplicated()]
    return _by_name(table)


def _column(names: list[str], role: str) -> str | None:
    if role == "label":
        names = [
            name for name in names if not any(_column([name], own) for own in ("start", "end", "duration"))
        ]
    else:
        names = [name for name in names if not re.fullmatch(_NOT_TIMES, name)]
    return next((name for pattern in _ROLES[role] for name in names if re.fullmatch(pattern, name)), None)


def _find_header(rows: Rows) -> tuple[list[str], int]:
    for index, cells in rows.items():
        if any(map(VALUE.fullmatch, cells)):
            continue
        names = [spaced(cell) for cell in cells]
        is_timed = _column(names, "start") and (_column(names, "end") or _column(names, "duration"))
        if is_timed or (_column(names, "label") and {*_POINT_TIMES} & {*names}):
            return cells, index + 1
    # A row with a bad or an empty cell must be reported, not skipped as a title.
    for index, cells in rows.items():
        values = [bool(VALUE.fullmatch(cell)) for cell in cells]
        if sum(values) > 1 or (
            any(values) and len(cells) > 2 and (values[0] or cells[-1] or sum(map(bool, cells)) > 2)
        ):
            return [], index
    raise ValueError("has no rows of start, end and label")


def _by_name(table: pd.DataFrame) -> pd.DataFrame:
    names = [name for name in table if isinstance(name, str)]
    start, end, duration, label = (_column(names, role) for role in _ROLES)
    starts = _seconds(table[start])
    times = {"start": starts, "end": _seconds(table[end]) if end else starts + _seconds(table[duration])}
    if label:
        return pd.DataFrame(times | {"label": table[label]})
    # ELAN gives each tier a column, which is named after it.
    tiers = [
        name for name in names if not re.fullmatch(_NOT_LABELS, name) and name not in (start, end, duration)
    ]
    tiers = [name for name in tiers if len(tiers) == 1 or not all(map(VALUE.fullmatch, table[name].dropna()))]
    if not tiers or (len(tiers) > 1 and not re.match(r"begin time (hh|ss|msec)", str(start))):
        raise ValueError("needs a column named label" + f": one of {', '.join(tiers)}" * bool(tiers))
    found = pd.concat([pd.DataFrame(times | {"label": table[name]}) for name in tiers])
    return found.dropna(subset="label").sort_values("start") if len(tiers) > 1 else found


def _by_place(table: pd.DataFrame, duration_s: float) -> pd.DataFrame:
    """Start, end and label; or ELAN's export: a tier, each time in up to three forms, and the label."""
    timed = [name for name in table if table[name].str.fullmatch(r"\s*-?\d[\d:.,eE+-]*\s*").mean() >= 0.5]
    if len(table.columns) == 3 and len(timed) != 2:
        timed = list(table.columns[:2])
    after = [name for name in table if timed and name > timed[-1]]
    words = after or [name for name in table if name not in timed and len(timed) < 4]
    if len(timed) < 2 or not words:
        raise ValueError(f"line {table.index[0]}: needs three columns: start, end and label")
    forms: dict[str, list[int]] = {":": [], ".": [], "": []}
    for name in timed:
        text = "".join(table[name].dropna()).replace(",", ".")
        if table[name].str.count(":").max() < 3:  # Not a count of video frames.
            forms[next(mark for mark in forms if mark in text)].append(name)
    is_elan = timed[0] > 0 and bool(after)
    form = next((mark for mark, own in forms.items() if len(own) > 1), None) if is_elan else None
    chosen = timed if form is None else forms[form][-3:]
    starts, ends = _seconds(table[chosen[0]]), _seconds(table[chosen[1]])
    if (
        form is not None
        and len(chosen) == 3
        and ((ends - starts - _seconds(table[chosen[2]])).abs() > 0.002 + (not form)).any()
    ):
        if len(forms[form]) > 3:
            raise ValueError(
                "has times whose forms cannot be told apart; export just ss.msec, or add a header"
            )
        # The third was no duration, so the first was a number for the person, or else the third is a rating.
        starts, ends = (
            (ends, _seconds(table[chosen[2]])) if starts.nunique() == 1 < len(table) else (starts, ends)
        )
    scale = 1000 if form == "" and ends.max() > 1.05 * duration_s + 1 else 1
    return pd.DataFrame({"start": starts / scale, "end": ends / scale, "label": table[words[0]]})


def _from_boris(table: pd.DataFrame) -> pd.DataFrame:
    """Its aggregated events have a row each. Its tabular events have one to start and one to stop."""
    for name in table.columns.intersection(["observation id", "subject"]):
        if (count := table[name].nunique()) > 1:
            raise ValueError(f"holds {count} values of {name}; export one for each recording")
    # BORIS adds an observation's offset to the media's time.
    offset_s = _seconds(table["time offset s"]).fillna(0).iloc[0] if "time offset s" in table else 0.0
    if "time" not in table:
        found = _by_name(table)
        return found.assign(
            start=found["start"] - offset_s, end=found["end"].fillna(found["start"]) - offset_s
        )
    status = next((table[name].str.upper() for name in ("status", "behavior type") if name in table), "POINT")
    behavior = table["behavior"].str.strip().str.lower()
    events = table.assign(time=_seconds(table["time"]) - offset_s, status=status, behavior=behavior)[
        ["time", "status", "behavior"]
    ]
    rows, started = dict[int, list](), dict[str, int]()
    for line, time, status, label in events.itertuples():
        if (status == "STOP") != (label in started) and status in ("START", "STOP"):
            raise ValueError(f"line {line}: {label!r} has a {status} without its other end")
        if status == "STOP":
            rows[started.pop(label)][1] = time
        else:
            rows[line] = [time, time, label]
            started |= {label: line} if status == "START" else {}
    if started:
        raise ValueError(f"line {min(started.values())}: has a START without a STOP")
    return pd.DataFrame(rows.values(), list(rows), COLUMNS)


def _seconds(column: pd.Series) -> pd.Series:
    text = column.astype("string").str.strip().str.replace(",", ".")
    if text.str.contains(":").any():
        return pd.to_timedelta(
            text.where(text.str.count(":") == 2, "0:" + text), errors="coerce"
        ).dt.total_seconds()
    is_in_ms = re.search(r"(?<!ss) (ms|msec|millis|milliseconds)$", str(column.name))
    return numbers(column) / (1000 if is_in_ms else 1)
