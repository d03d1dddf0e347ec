"""The label track that `analyze` writes for Audacity, and telling whether someone has edited it.

Its first label is a comment that ends in an id: what the track was made from, and a checksum of its marks.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from chew_hub.digests import digest_of
from chew_hub.marks import is_word
from chew_hub.readers.errors import MAX_LIST_BYTES, refuse_oversized
from chew_hub.recording import Interval
from chew_hub.writing import RECORD, write_text

TRACK = "labels.txt"
_OPENING = re.compile(r"# chew_hub \d")
_ID = re.compile(r"; id (?P<basis>\w*-\w*)-(?P<checksum>\w+)(?P<words> with words)?")
# Audacity puts a label's frequencies on a line of their own, after a backslash.
_WORD_LINE = re.compile(r"^[-\d.,;\t ]+\"?word *:.*\n?(\\\t.*\n?)?", re.MULTILINE | re.IGNORECASE)
ID_LENGTH = 10


def line_of(mark: Interval) -> str:
    """As Audacity writes it."""
    return f"{mark.start:.6f}\t{mark.end:.6f}\t{mark.label}"


def _checksum(lines: Iterable[str]) -> str:
    marks = {line.strip() for line in lines if not (_OPENING.search(line) or line.startswith("\\"))}
    return digest_of(sorted(marks - {""}))[:ID_LENGTH]


@dataclass(frozen=True)
class Track:
    """The text of one. Its `basis` is two hashes joined by a hyphen: of the recording, and of the model."""

    text: str

    @classmethod
    def of(cls, marks: list[Interval], title: str, basis: str) -> Self:
        """`title` begins with the package's version."""
        lines = [*map(line_of, marks)]
        opening = f"# chew_hub {title}; id {basis}-{_checksum(lines)}" + " with words" * any(
            map(is_word, marks)
        )
        return cls("".join(f"{line}\n" for line in [line_of(Interval(0, 0, opening)), *lines]))

    @classmethod
    def read(cls, path: Path) -> Self:
        """Any bytes that are not UTF-8 are kept."""
        refuse_oversized(path, MAX_LIST_BYTES)
        return cls(path.read_text("utf-8-sig", "surrogateescape"))

    def write(self, path: Path) -> None:
        write_text(path, self.text, errors="surrogateescape")

    @property
    def checksum(self) -> str:
        """Of its marks as they are now."""
        return _checksum(self.text.splitlines())

    @property
    def is_edited(self) -> bool:
        """Saving it again, with other line ends or in another order, is no edit. Adding a comment is."""
        found = _ID.search(self.text)
        return not found or found["checksum"] != self.checksum

    @property
    def basis(self) -> str:
        """Empty, where its first label has been deleted."""
        return found["basis"] if (found := _ID.search(self.text)) else ""

    @property
    def holds_transcript(self) -> bool:
        """Also where all its words have been deleted."""
        found = _ID.search(self.text)
        return bool((found and found["words"]) or _WORD_LINE.search(self.text))

    def for_basis(self, basis: str) -> Self:
        return type(self)(_ID.sub(rf"; id {basis}-\g<checksum>\g<words>", self.text))

    def without_words(self) -> Self:
        """It stays as edited, or as unedited, as it was."""
        text = _WORD_LINE.sub("", self.text)
        checksum = r"\g<checksum>" if self.is_edited else _checksum(text.splitlines())
        return type(self)(_ID.sub(rf"; id \g<basis>-{checksum}", text))


def has_edits(folder: Path) -> bool:
    """Whether a recording's folder has a track that has been edited."""
    return (folder / TRACK).exists() and Track.read(folder / TRACK).is_edited


def is_track(path: Path) -> bool:
    """Whether a label file is a track or a copy of one. Whatever it leaves blank is then `other`."""
    if path.suffix.lower() != ".txt":
        return False
    return (path.name == TRACK and path.with_name(RECORD).exists()) or bool(
        _OPENING.search(Track.read(path).text)
    )
