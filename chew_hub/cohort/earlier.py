"""Taking over the recordings' folders that 0.3.0 or an earlier version wrote, with any edits in them."""

import csv
import json
from pathlib import Path
from typing import Any

from chew_hub.cohort.folder_jobs import track_digest
from chew_hub.cohort.jobs import without_parts
from chew_hub.cohort.records import Record
from chew_hub.marks import WORD_MARK, is_word, marks_in
from chew_hub.readers.labels.tracks import TRACK, Track, has_edits, line_of
from chew_hub.readers.studies.entry import Entry
from chew_hub.report.files import RESULT
from chew_hub.task import Task
from chew_hub.writing import EARLIER_FOLDER, RECORD


def take_over(out: Path, task: Task) -> None:
    """Gives each a record, without a `content`. Those that recordings.csv does not list were stale."""
    folders = [
        folder
        for folder in sorted(out.iterdir())
        if EARLIER_FOLDER.fullmatch(folder.name)
        and (folder / RESULT).exists()
        and not (folder / RECORD).exists()
    ]
    table = out / "recordings.csv"
    lines = table.read_text("utf-8-sig").splitlines(keepends=True) if folders and table.exists() else []
    rows = {row.get("folder"): row for row in csv.DictReader(lines)}
    for number, folder in enumerate(folders):
        saved: Any = {"task": task.name} | json.loads((folder / RESULT).read_bytes())
        run, row = saved.pop("run") | {"edits_held": "", "basis": "-"}, rows.get(folder.name, {})
        _mend_track(folder, task.shown(saved), run["version"])
        cells = {n: row[n].removeprefix("'") for n in ("subject", "label", "food", "condition") if row.get(n)}
        person = cells.pop("subject", "")
        Record(
            folder,
            Entry(folder, run["recording"], cells, is_loose=True, person=person),
            number=number + len(folders) * (not row),
            track="" if has_edits(folder) else track_digest(folder),
            has_transcript="text" in saved,
            result=without_parts(saved) if row else None,
            run=run,
        ).save(out)


def _mend_track(folder: Path, shown: Any, version: str) -> None:
    """It had no checksum, and words that looked like labels. Its result says what they were."""
    if not (folder / TRACK).exists():
        return
    marks, lines = marks_in(shown), Track.read(folder / TRACK).text.splitlines(keepends=True)
    words = {line_of(word).replace(WORD_MARK, "", 1): line_of(word) for word in filter(is_word, marks)}
    track = Track("".join(line.replace(own := line.strip(), words.get(own, own)) for line in lines))
    if track.checksum == (fresh := Track.of(marks, version, "-")).checksum:
        fresh.write(folder / TRACK)
    elif words:
        track.write(folder / TRACK)
