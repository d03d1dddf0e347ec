"""The work of `analyze` for one recording or one person's calibration, in whichever process runs it."""

import hashlib
import json
import re
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from chew_hub import __version__
from chew_hub.cli.common import load_pipeline
from chew_hub.models.cards import weights_digest
from chew_hub.pipelines.base import RecordingPipeline
from chew_hub.readers.errors import refuse_oversized
from chew_hub.readers.studies.metadata import Entry
from chew_hub.result import Result
from chew_hub.writing import new_folder


def _digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()


def _safe_name(name: str, *identity: Any) -> str:
    """A folder name that no other input has, even across runs."""
    return f"{re.sub(r'[^0-9A-Za-z_ -]+', '_', name)[:60].strip() or '_'}-{_digest(*identity)[:8]}"


def _content(entry: Entry) -> list[Any]:
    """What a recording's result depends on: its cells, and the bytes of its files."""
    named = entry.paths + entry.sync_paths
    files = [
        file
        for path in named
        for file in (sorted(path.rglob("*")) if path.is_dir() else [path])
        if not file.is_dir()
    ]
    hashes = []
    for file in files:
        refuse_oversized(file)
        with file.open("rb") as opened:
            hashes.append((file.name, hashlib.file_digest(opened, "sha256").hexdigest()))
    return [dict(entry.cells), hashes]


@dataclass(frozen=True)
class Checkpoint:
    """`model` is what `pipeline` takes, and `digest` tells its content."""

    task: str
    model: str | None
    digest: str

    @classmethod
    def of(cls, task: str, model: str | None) -> tuple["Checkpoint", RecordingPipeline]:
        pipe = load_pipeline(task, model)
        settings = pipe.model.config.to_dict() | {"_name_or_path": None}
        digest = _digest(weights_digest(pipe.model), settings, pipe.feature_extractor.to_json_string())
        checkpoint = cls(
            task, str(Path(model).resolve()) if model and Path(model).exists() else model, digest
        )
        _loaded(checkpoint)[:] = [pipe]
        return checkpoint, pipe

    @property
    def pipe(self) -> RecordingPipeline:
        if not (held := _loaded(self)):
            held.append(load_pipeline(self.task, self.model))
        return held[0]

    @property
    def name(self) -> str:
        config = self.pipe.model.config
        return f"{config.display_name}{', calibrated' * bool(config.calibration)} ({self.digest[:12]})"


@lru_cache(maxsize=2)
def _loaded(checkpoint: Checkpoint) -> list[RecordingPipeline]:
    return []


def one_line(error: Exception) -> str:
    """Readers raise ValueError for what they understand. Anything else is named, as it is a surprise."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    text = " ".join(str(error).split())
    return text if isinstance(error, ValueError | OSError) else f"{type(error).__name__}: {text}"


def calibrate_person(work: tuple[Checkpoint, str, Sequence[Entry], Path]) -> tuple[str, Checkpoint | str]:
    """The person's own checkpoint, saved under `folder` unless it is there already; or why there is none."""
    base, subject, entries, folder = work
    try:
        home = folder / _safe_name(subject, subject)
        own = home / _digest(__version__, base.digest, [*map(_content, entries)])[:16]
        if not own.exists():
            takes, pipe = defaultdict(list), base.pipe
            spelt = {label.lower(): label for label in pipe.model.config.labels}
            for entry in entries:
                with entry.naming():
                    if not (label := entry.cells.get("label")):
                        raise ValueError("a calibration take needs a label")
                    takes[spelt.get(label, label)].append(pipe.preprocess(entry.read(), **entry.call_options))
            calibrated = pipe.calibrate(takes)
            shutil.rmtree(home, ignore_errors=True)
            with new_folder(own) as partial:
                calibrated.save_pretrained(partial)
        return subject, Checkpoint.of(base.task, str(own))[0]
    except Exception as error:
        return subject, one_line(error)


@dataclass(frozen=True)
class Job:
    """One recording to analyse. `options` are the task's own, and `note` goes into the result."""

    number: int
    entry: Entry
    checkpoint: Checkpoint
    options: Mapping[str, Any] = field(default_factory=dict)
    timezone: str | None = None
    out: Path | None = None
    note: str = ""
    returns_result: bool = False

    def run(self) -> "Done":
        try:
            return self._run()
        except Exception as error:  # One bad file must not stop a cohort.
            return Done(self, error=one_line(error))

    def _run(self) -> "Done":
        entry, pipe = self.entry, self.checkpoint.pipe
        if entry.fault:
            raise ValueError(entry.fault)
        if not self.out:
            return self._done(
                pipe(
                    entry.read().with_notes(*filter(None, [self.note])), **entry.call_options, **self.options
                )
            )
        # Only here, as matplotlib takes a third of a second to load.
        from chew_hub.report.clock import Clock
        from chew_hub.report.files import finished_result, write_outputs
        from chew_hub.report.measures import by_day

        paths = [path.resolve() for path in entry.paths]
        folder = self.out / _safe_name(paths[0].stem, paths)
        options = {**entry.reading_options, **entry.call_options, **self.options, "timezone": self.timezone}
        key = _digest(__version__, self.checkpoint.digest, options, self.note, entry.name, _content(entry))
        if saved := finished_result(folder, key):
            return replace(self._done(saved, folder, saved.pop("run")), was_skipped=True)
        recording = pipe.preprocess(entry.read().with_notes(*filter(None, [self.note])), **entry.call_options)
        result = pipe(recording, **self.options)
        days = by_day(result, Clock.of(recording.start_time, self.timezone))
        if "date" in entry.cells and len(days) == 1:
            days = {entry.cells["date"]: days.popitem()[1]}
        run = {
            "version": __version__,
            "checkpoint": self.checkpoint.name,
            "options": options_text(self.checkpoint.task, options),
            "recording": entry.name,
            "start_time": Clock.of(recording.start_time, self.timezone).stamp(0),
            "days": days,
            "key": key,
        }
        write_outputs(folder, result, recording, entry.name, run, self.timezone)
        return self._done(result, folder, run)

    def _done(self, result: Result, folder: Path | None = None, run: Result | None = None) -> "Done":
        kept = result if self.returns_result else {key: result[key] for key in ("summary", "model")}
        return Done(self, kept, folder, run or {})


@dataclass(frozen=True)
class Done:
    job: Job
    result: Result = field(default_factory=dict)
    folder: Path | None = None
    run: Result = field(default_factory=dict)
    error: str = ""
    was_skipped: bool = False


def options_text(task: str, options: Mapping[str, Any]) -> str:
    def short(value: Any) -> Any:
        return (
            ",".join(str(short(item)) for item in value)
            if isinstance(value, list)
            else getattr(value, "name", value)
        )

    return " ".join(
        [f"task={task}", *(f"{name}={short(value)}" for name, value in options.items() if value is not None)]
    )
