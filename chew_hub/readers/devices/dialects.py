"""What each logger's tables leave unsaid: one entry for each, as data."""

import csv
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from chew_hub.readers.formats.table import Conventions
from chew_hub.sensors.layout import UNNAMED

PHONE_NOTE = "these are a phone's own sensors: the result holds only if it was worn in the device's place"


@dataclass(frozen=True, kw_only=True)
class Dialect(Conventions):
    """Patterns are searched for in a file's first lines, in any letter case.

    Args:
        signature: A pattern that only this logger's files have.
        title: A pattern for all that lies above the header or the rows, where that holds numbers.
        headers: The column names of a file without any, for each width.
        rate: A pattern whose group is the rate in Hz, for a file without times.
        start: Gives the first sample's time in Unix seconds, from the file's first lines and its path.
        is_local: That time is local, in no stated zone.
        stream: What the device is, where it is not for the wrist or the jaw.
        note: For the result.
        refusal: Why such a file cannot be used.
    """

    signature: str = ""
    title: str = ""
    headers: Sequence[str] = ()
    rate: str = ""
    start: Callable[[str, Path], float | None] = lambda head, path: None
    is_local: bool = False
    stream: str = UNNAMED
    note: str = ""
    refusal: str = ""


def _actigraph_start(head: str, path: Path) -> float | None:
    found = re.search(
        r"date format (\S+).*?Start Time (\d+):(\d+):(\d+).*?Start Date (\d+)\D(\d+)\D(\d+)", head, re.S
    )
    if not found:
        return None
    date = dict(zip(dict.fromkeys(re.findall("[dMy]", found[1])), map(int, found.groups()[4:]), strict=False))
    with suppress(ValueError, KeyError):
        midnight = datetime(date["y"], date["M"], date["d"], tzinfo=UTC).timestamp()
        return midnight + 3600 * int(found[2]) + 60 * int(found[3]) + int(found[4])
    return None


def _empatica_start(head: str, path: Path) -> float:
    first = re.findall(_EMPATICA, head)[0][0]
    return datetime.fromisoformat(first).replace(tzinfo=UTC).timestamp() if ":" in first else float(first)


def _phyphox_start(head: str, path: Path) -> float | None:
    with suppress(OSError):
        events = (path.parent / "meta" / "time.csv").read_text("utf-8", "replace")
        if found := re.search(r"START.*?[,;\t]\W?(1\d{9}(?:[.,]\d{3}\b)?|1[.,]\d+E9)", events):
            return float(found[1].replace(",", "."))
    return None


_ACTIGRAPH = "Data File Created By ActiGraph"
# A row of the start, then a row of the rate, each once for each axis.
_EMPATICA = r"\A(?:sep=.\n)?\s*(1\d{9}|\d{4}-[-\d]+ [\d:]+)(?:.*?\1){2}.*\n\W*(\d{1,3})\b(?:.*?\b\2\b){2}.*"
_SENSOR_LOGGER = r"\A.*\bseconds_elapsed\b"
DIALECTS = {
    "ActiGraph counts": Dialect(
        signature=rf"{_ACTIGRAPH}[\s\S]*?Epoch Period \S+ (?!00:00:00)",
        refusal="holds ActiGraph's counts for each epoch; export the raw data",
    ),
    "ActiGraph": Dialect(
        signature=_ACTIGRAPH,
        title=r"[\s\S]*?\n-{20,}",
        headers=("acc_x,acc_y,acc_z", "time,acc_x,acc_y,acc_z"),
        units={"^acc": "g", "^gyro": "deg/s"},
        rate=r" at (\d+) Hz",
        start=_actigraph_start,
        is_local=True,
    ),
    "GENEActiv": Dialect(
        signature=r"^Device Type\W+GENE\w*",
        title=r"[\s\S]*?(?=\n\d{4}-\d\d-\d\d \d\d:)",
        headers=("time,acc_x,acc_y,acc_z,light,button,temperature",),
        units={"^acc": "g"},
    ),
    "Empatica E4": Dialect(
        signature=_EMPATICA,
        title=_EMPATICA,
        headers=("acc_x,acc_y,acc_z",),
        units={"^acc": "g/64"},
        rate=r"^(\d{1,3})\b",
        start=_empatica_start,
    ),
    "Xsens MT": Dialect(
        signature=r"\A//[\s\S]*^PacketCounter",
        title=r"(//.*\n)*//",
        time="sample ?time ?fine",
        ticks_per_second=1e4,
        wraps_at=2**32,
        units={"^(free )?acc": "m/s^2", "^gyr": "rad/s"},
        rate=r"Update Rate: ([\d.]+)",
    ),
    "Xsens DOT": Dialect(
        signature=r"Sample[ _]?Time[ _]?Fine",
        time="sample ?time ?fine",
        ticks_per_second=1e6,
        wraps_at=2**32,
        units={"^(free )?acc": "m/s^2", "^gyr": "deg/s"},
    ),
    "AndroSensor": Dialect(signature=r"YYYY-MO-DD HH-MI-SS_SSS", time="^yyyy mo dd", note=PHONE_NOTE),
    "phyphox": Dialect(
        signature=r"^Time \(s\)\W+((Linear )?Acceleration x|Gyroscope x|X) \(",
        start=_phyphox_start,
        note=PHONE_NOTE,
    ),
    "Physics Toolbox": Dialect(signature=r"^time\W+gFx\W+gFy", note=PHONE_NOTE),
    "Sensor Logger": Dialect(signature=_SENSOR_LOGGER, note=PHONE_NOTE),
}
# By file name, the units in which Sensor Logger writes on iOS unless it is told to standardise. Its watch
# needs no entry, since gravity in g marks Apple's convention.
_SENSOR_LOGGER_ON_IOS = {
    "accelerometer": {"^[xyz]$": "-m/s^2"},
    "gravity": {"^[xyz]$": "-m/s^2"},
    "accelerometeruncalibrated": {"^[xyz]$": "-g"},
    "headphone": {"^acceleration": "-g", "^gravity": "-m/s^2"},
}


def dialect_of(head: str, path: Path) -> Dialect:
    """The dialect of the file at `path` that begins with `head`; a blank one if no logger is known."""
    found = (own for own in DIALECTS.values() if re.search(own.signature, head[:8000], re.I | re.M))
    dialect = next(found, Dialect())
    if dialect.signature != _SENSOR_LOGGER:
        return dialect
    is_headphone = "devicelocation" in head[:500].lower() or "headphone" in path.name.lower()
    sensor = "headphone" if is_headphone else path.name.lower().partition(".")[0]
    about = _sensor_logger_metadata(path.parent)
    if (
        about.get("platform", "ios" if is_headphone else "") == "ios"
        and about.get("standardisation") != "true"
    ):
        dialect = replace(dialect, units=_SENSOR_LOGGER_ON_IOS.get(sensor, {}))
    if is_headphone:
        return replace(
            dialect, stream="imu", note="" if about else "no Metadata.csv: units are the app's default"
        )
    return (
        replace(dialect, note="") if "watch" in sensor or "rotationratex" in head[:500].lower() else dialect
    )


def _sensor_logger_metadata(folder: Path) -> dict[str, str]:
    for path in folder.glob("[Mm]etadata.csv"):
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return next(csv.DictReader(file.read(2**16).lower().replace(";", ",").splitlines()), {})
    return {}
