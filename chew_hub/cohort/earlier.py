"""Taking over a recording's folder that 0.3.0 or an earlier version wrote, with any edits to its track."""

import json
from pathlib import Path
from typing import Any

from chew_hub.cohort.records import Record
from chew_hub.marks import WORD_MARK, is_word, marks_in
from chew_hub.readers.labels.tracks import TRACK, Track, has_edits, line_of
from chew_hub.readers.studies.entry import Entry
from chew_hub.report.files import RESULT
from chew_hub.task import Task


def taken_over(folder: Path, task: Task) -> Record:
    """Its track had no checksum, and words that looked like labels. Its result says what they were."""
    saved: Any = {"task": task.name} | json.loads((folder / RESULT).read_bytes())
    if (folder / TRACK).exists():
        marks, lines = marks_in(task.shown(saved)), Track.read(folder / TRACK).text.splitlines(keepends=True)
        words = {line_of(word).replace(WORD_MARK, "", 1): line_of(word) for word in filter(is_word, marks)}
        lines = [line.replace(own := line.strip(), words.get(own, own)) for line in lines]
        fresh = Track.of(marks, saved["run"]["version"], "-")
        if (track := Track("".join(lines))).checksum == fresh.checksum:
            fresh.write(folder / TRACK)
        elif words:
            track.write(folder / TRACK)
    # Of two folders of one recording, the first in order is kept.
    entry = Entry(folder, saved["run"]["recording"], is_loose=True)
    return Record(folder, entry, number=int(not has_edits(folder))).save(folder.parent)
