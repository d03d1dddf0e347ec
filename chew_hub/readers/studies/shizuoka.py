"""The Shizuoka University skin-contact microphone corpus: one WAV for each microphone, and one label file."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from chew_hub.readers.errors import naming
from chew_hub.readers.formats.sound import read_sound
from chew_hub.readers.labels.files import read_labels
from chew_hub.recording import Recording
from chew_hub.signal.resampling import stack

TEST_PEOPLE = ("MAN01", "MDK01", "MDN01", "MKG01", "MHF01")
CONTACT_CHANNELS = (2, 3, 4, 5)
_TAKE = r"(?P<take>\d+_(?P<food>[A-Z]+)(_\d+)?)"
_PERSON = r"(?P<person>[A-Z]{3}\d+)"
_SOUND = re.compile(rf"{_TAKE}_\d+k_{_PERSON}_(?P<channel>\d+)\.wav", re.IGNORECASE)
_LABELS = re.compile(rf"{_TAKE}_{_PERSON}(_\d+)?\.txt", re.IGNORECASE)


class ShizuokaSitting(NamedTuple):
    """One person eating one food."""

    name: str
    person: str
    food: str
    recording: Recording


def read_shizuoka(folder: Path) -> Iterator[ShizuokaSitting]:
    """Each take's four contact microphones, with its labels as they are written."""
    sounds: dict[tuple[str, ...], dict[int, Path]] = defaultdict(dict)
    labels = {}
    for path in sorted(folder.rglob("*")):
        if found := _SOUND.fullmatch(path.name) or _LABELS.fullmatch(path.name):
            key = tuple(part.upper() for part in found.group("take", "person", "food"))
            if found.re is _SOUND:
                sounds[key][int(found["channel"])] = path
            else:
                labels[key] = path
    if not sounds:
        raise ValueError(f"{folder} holds no file named like 001_CBG_22k_MAN01_2.wav")
    for key, files in sounds.items():
        take, person, food = key
        if key not in labels or not files.keys() >= set(CONTACT_CHANNELS):
            raise ValueError(f"{folder}: take {take} of {person} needs a label file and channels 2 to 5")
        streams, notes = [], tuple[str, ...]()
        for channel in CONTACT_CHANNELS:
            with naming(files[channel]):
                stream, own_notes = read_sound(files[channel])
            streams.append(replace(stream, channels=(f"contact_{channel}",)))
            notes += own_notes
        yield ShizuokaSitting(
            f"{take}_{person}",
            person,
            food.lower(),
            Recording({"audio": stack(streams)}, read_labels(labels[key]), notes=notes),
        )
