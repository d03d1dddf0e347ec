"""What the command line, cohorts and reports ask of a task, and the registry of tasks."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from transformers import AutoModel
from transformers.pipelines import PIPELINE_REGISTRY

from chew_hub.measures import DURATION, MISSING_TIME, NOTES, Measure, Row
from chew_hub.models.base import ChewHubModel, RecordingFeatureExtractor
from chew_hub.pipelines.base import RecordingPipeline
from chew_hub.recording import Recording
from chew_hub.result import Result, Stretch

CHECKPOINTS = Path(__file__).parent / "checkpoints"


def checkpoint(name: str) -> Path:
    """The folder of a bundled checkpoint: a task's default by the task's name, or `speech-eating-ctc`."""
    if name not in (names := sorted(path.parent.name for path in CHECKPOINTS.glob("*/config.json"))):
        raise ValueError(f"no bundled checkpoint is called {name!r}; there are {', '.join(names)}")
    return CHECKPOINTS / name


class Demo(NamedTuple):
    """A simulated recording, its result, and rows of a name, what was measured and the truth."""

    recording: Recording
    result: Result
    rows: list[tuple[str, Any, Any]]


class Task:
    """All that is particular to a task. Its methods import what is slow to load, which inference never needs.

    Attributes:
        name: What `pipeline` and the command line call it.
        own_measures: The keys of its summaries and segments, besides those that every task has.
        builders: The data set builders for a `study` with a metadata.csv, for a `simulated` one, and for the
            paper's own `download`.
        paper_test_people: Whom its paper tests on, where they are fixed.
    """

    name: ClassVar[str]
    pipeline_class: ClassVar[type[RecordingPipeline]]
    own_measures: ClassVar[Sequence[Measure]] = ()
    builders: ClassVar[Mapping[str, str]] = {}
    paper_test_people: ClassVar[Sequence[str]] = ()

    @property
    def checkpoint(self) -> Path:
        """The folder of its default checkpoint."""
        return CHECKPOINTS / self.name

    @property
    def measures(self) -> list[Measure]:
        return [DURATION, MISSING_TIME, *self.own_measures, NOTES]

    def recipes(self) -> Mapping[str, Any]:
        """Its recipes' dataclasses by name. The first is the default."""
        return {}

    def fine_tuning(self, checkpoint: str) -> Any:
        """The recipe that goes on from a checkpoint's folder or Hub name; or None, for `FineTuning`."""
        return None

    def demo(self, pipe: RecordingPipeline, seed: int) -> Demo:
        """Analyses the simulated wearer that `seed` picks."""
        raise ValueError(f"{self.name} has no demo")

    def answer(self, result: Result) -> str:
        """The result as the first clause of its report."""
        raise NotImplementedError

    def figures(self, result: Result, recording: Recording | None, timezone: str | None) -> dict[str, Any]:
        """By heading, the plots that its report has after the timeline."""
        return {}

    def transcript_heading(self, result: Result) -> str:
        """The heading under which its report lists the events in order, if it does."""
        return ""

    def marks(self, result: Result) -> Sequence[Stretch]:
        """The segments and events that a timeline shows beside the runs of each label."""
        return []

    def meals(self, result: Result) -> Sequence[Mapping[str, Any]] | None:
        """Each with its `start` and `end`; or None, if the task does not find meals."""
        return None

    def shown(self, result: Result) -> Result:
        """The result as tables, pages and label tracks show it, without whatever is withheld."""
        return result

    def export_facts(self, config: Any) -> dict[str, Any]:
        """What an app must know to use an exported checkpoint rightly."""
        return {}

    def row(self, result: Result) -> Row:
        """The summary as single cells."""
        measures = {measure.key: measure for measure in self.measures}
        cells = (measures[key].cells(value) for key, value in result["summary"].items())
        return {column: value for own in cells for column, value in own.items()}

    def pooled(self, rows: Sequence[Row]) -> Row:
        """Several recordings' rows as one. A column that is unknown in all of them stays so."""
        joint: Row = {}
        for measure in self.measures:
            for column in measure.columns_in(rows):
                if measure.pool:
                    joint |= measure.pool(rows, column)
                if column in joint and all(row.get(column) is None for row in rows):
                    joint[column] = None
        return joint


TASKS: dict[str, Task] = {}


def register_task(task: Task) -> None:
    """Makes a task known to `pipeline`, the command line and reports."""
    TASKS[task.name] = task
    default = {"model": (str(task.checkpoint), "main")}
    PIPELINE_REGISTRY.register_pipeline(task.name, task.pipeline_class, AutoModel, default, type="audio")


def task_of(result: Result) -> Task:
    """The task that gave a result."""
    if result.get("task") not in TASKS:
        raise ValueError(f'set result["task"] to the task that gave it, one of {", ".join(TASKS)}')
    return TASKS[result["task"]]


def pipeline_for(model: ChewHubModel, extractor: RecordingFeatureExtractor) -> RecordingPipeline:
    """The pipeline of whichever task the model is for, on the model's own device."""
    task = next(task for task in TASKS.values() if isinstance(model.config, task.pipeline_class.config_class))
    return task.pipeline_class(model=model, feature_extractor=extractor, task=task.name, device=model.device)
