"""The checkpoints that a cohort is analysed with: the given one, and each person's calibration of it."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from transformers import pipeline

from chew_hub.cohort.keys import content_of, reading_of, safe_name
from chew_hub.digests import code_digest, digest_of
from chew_hub.hub import is_hub_name
from chew_hub.models.cards import weights_digest
from chew_hub.pipelines.base import RecordingPipeline
from chew_hub.processors import usable_device
from chew_hub.readers.registry import READERS
from chew_hub.readers.studies.entry import Entry
from chew_hub.task import TASKS
from chew_hub.writing import one_line


def located(task: str, model: str | None) -> str:
    """The folder or Hub name of `model`. With None or `bundled`, it is the task's own checkpoint."""
    if model and Path(model, "config.json").exists():
        return str(Path(model).resolve())
    if not model or model == "bundled":
        return str(TASKS[task].checkpoint)
    if not is_hub_name(model):
        raise FileNotFoundError(f"{model} is neither a checkpoint's folder nor a Hub name such as user/repo")
    return model


def load_pipeline(task: str, model: str | None = None, device: str | None = None) -> RecordingPipeline:
    """With the checkpoint that `located` finds, on `device` or else on a GPU if there is one."""
    return pipeline(task, model=located(task, model), device=usable_device(device) if device else None)


@dataclass(frozen=True)
class Checkpoint:
    """Small enough to send to a worker, which loads it once. `model` is what `load_pipeline` takes."""

    task: str
    model: str | None
    device: str | None = None
    # A worker outlives a run, and the folder may have changed by the next.
    run: uuid.UUID = field(default_factory=uuid.uuid4)

    @property
    def pipe(self) -> RecordingPipeline:
        return _loaded(self)[0]

    @property
    def digest(self) -> str:
        """Of its weights and settings."""
        return _loaded(self)[1]

    @property
    def code(self) -> str:
        """A hash of the code that reads a recording and analyses it."""
        parts = (self.pipe, self.pipe.model, self.pipe.feature_extractor, *READERS)
        return code_digest(Entry.__module__, *(type(part).__module__ for part in parts))

    @property
    def name(self) -> str:
        config = self.pipe.model.config
        return f"{config.display_name}{', calibrated' * bool(config.calibration)} ({self.digest[:12]})"


@lru_cache(maxsize=2)
def _loaded(checkpoint: Checkpoint) -> tuple[RecordingPipeline, str]:
    pipe = load_pipeline(checkpoint.task, checkpoint.model, checkpoint.device)
    settings = pipe.model.config.to_dict() | dict.fromkeys(("_name_or_path", "transformers_version"))
    return pipe, digest_of(weights_digest(pipe.model), settings, pipe.feature_extractor.to_json_string())


def calibrated_on(pipe: RecordingPipeline, entries: Iterable[Entry]) -> RecordingPipeline:
    """Each entry is a take of its `label`."""
    takes = defaultdict(list)
    for entry in entries:
        with entry.naming():
            if not (label := entry.cells.get("label")):
                raise ValueError("a calibration take needs a label")
            takes[label].append(pipe.preprocess(entry.read(), **entry.call_options))
    return pipe.calibrate(takes)


def calibrate_person(work: tuple[Checkpoint, str, Sequence[Entry], Path]) -> tuple[str, Checkpoint | str]:
    """The person's own checkpoint, saved under `folder` unless it is there already; or why there is none."""
    base, subject, entries, folder = work
    try:
        takes = [(entry.cells.get("label"), content_of(entry), reading_of(entry)) for entry in entries]
        own = folder / safe_name(subject) / digest_of(base.code, base.digest, takes)[:16]
        if not own.exists():
            calibrated_on(base.pipe, entries).save_pretrained(own)
        return subject, Checkpoint(base.task, str(own), base.device)
    except Exception as error:
        return subject, one_line(error)
