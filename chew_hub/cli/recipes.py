"""Choosing a recipe, its settings, its study and its workers, for `train` and `evaluate`."""

import argparse
from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from chew_hub import load_dataset
from chew_hub.cli.common import add_device_argument, complain
from chew_hub.cohort.checkpoints import load_pipeline, located
from chew_hub.cohort.inputs import corrected_entries
from chew_hub.hub import is_hub_name
from chew_hub.readers.studies.entry import metadata_in
from chew_hub.readers.studies.people import known_people
from chew_hub.task import TASKS
from chew_hub.writing import claimed_names

SIMULATED, CORRECTED = "simulated", "corrected:"
_MAY_BE_NONE = ("warmup_epochs", "joint_epochs", "patience", "days")


def add_recipe_arguments(parser: argparse.ArgumentParser) -> None:
    """The task, its study, its recipe and the recipe's settings."""
    parser.add_argument("task", choices=TASKS)
    parser.add_argument(
        "study",
        nargs="*",
        metavar="STUDY",
        help="a study, Parquet or corrected results folder, a Hub data set, BUILDER:FOLDER, or `simulated`; "
        "several are joined",
    )
    parser.add_argument(
        "--recipe", help="paper, bundled, forest, head or wrist; docs/training.md has the defaults"
    )
    parser.add_argument(
        "--dataset", metavar="NAME", help="the builder that reads STUDY, if not the task's usual one"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a recipe setting; join a list with +",
    )
    add_device_argument(parser)


def with_setting(recipe: Any, setting: str) -> Any:
    """The recipe with one NAME=VALUE changed."""
    name, _, text = setting.partition("=")
    names = [field.name for field in fields(recipe)]
    if name not in names:
        raise ValueError(f"the recipe has no setting {name!r}; it has {', '.join(names)}")
    default = getattr(type(recipe), name)
    kind = type(default)
    try:
        value: Any = tuple(text.split("+")) if kind is tuple else kind(text)
        if kind in (int, float) and not (value > 0 or (value == 0 and (not default or name in _MAY_BE_NONE))):
            raise ValueError("must be above 0")
        return replace(recipe, **{name: value})
    except ValueError as error:
        raise ValueError(f"{setting}: {error}") from error


def chosen_recipe(options: argparse.Namespace, start: str | None = None) -> Any:
    """The recipe that the arguments name, or that goes on from the checkpoint `start`, with any --set."""
    from chew_hub.training.fine_tuning import FineTuning  # Trainer takes seconds to load.
    from chew_hub.training.trainer import train_on

    task = TASKS[options.task]
    if options.device:
        train_on(options.device)
    if start and options.recipe:
        raise ValueError("--model has a recipe of its own, so it takes no --recipe")
    if start:
        load_pipeline(task.name, start)  # What it refuses is refused now.
        checkpoint = located(task.name, start)
        recipe = task.fine_tuning(checkpoint) or FineTuning(checkpoint)
    else:
        recipes = task.recipes()
        options.recipe = options.recipe or next(iter(recipes), None)
        if options.recipe not in recipes:
            known = ", ".join(recipes) or "none"
            raise ValueError(f"{task.name} has the recipes {known}, not {options.recipe!r}")
        recipe = recipes[options.recipe]()
    for setting in options.set:
        recipe = with_setting(recipe, setting)
    return recipe


def chosen_study(options: argparse.Namespace, names: Sequence[str] | None = None) -> Any:
    """The rows of every study that the arguments name, or of `names`, joined."""
    from datasets import concatenate_datasets

    names = options.study if names is None else names
    if not names:
        raise ValueError(f"this needs a STUDY: a folder, or `{SIMULATED}`")
    return concatenate_datasets([rows for name in names for rows in _load(name, options).values()])


def tested_people(options: argparse.Namespace, subjects: Collection[str]) -> list[str]:
    """Those of `subjects` that --test-people names. A study may hold only some of the paper's."""
    names = [name.strip() for name in (options.test_people or "").split(",") if name.strip()]
    if names == ["paper"]:
        if not (papers := TASKS[options.task].paper_test_people):
            raise ValueError(f"the paper of {options.task} has no fixed test people")
        present = {subject.casefold() for subject in subjects}
        names = [name for name in papers if name.casefold() in present] or [*papers]
        if len(names) < len(papers):
            complain(f"of the paper's {len(papers)} test people, the study has only {', '.join(names)}")
    return known_people(names, subjects)


def corrected_folder(name: str, task: str) -> Path | None:
    """The results folder, if a STUDY stands for the recordings that were corrected in one."""
    folder = Path(name.removeprefix(CORRECTED))
    is_results = folder.is_dir() and claimed_names(folder, f"analyze-{task}")
    if name.startswith(CORRECTED) and not is_results:
        raise ValueError(f"{folder} is not the --out of `chew-hub analyze {task}`")
    return folder if is_results and (name.startswith(CORRECTED) or not metadata_in(folder)) else None


def _load(name: str, options: argparse.Namespace) -> Any:
    from chew_hub.datasets import BUILDERS

    builders, (prefix, _, rest), folder = TASKS[options.task].builders, name.partition(":"), Path(name)
    if name == SIMULATED:
        return load_dataset(builders[SIMULATED])
    if prefix in BUILDERS and rest:
        return load_dataset(prefix, data_dir=rest)
    if results := corrected_folder(name, options.task):
        entries = corrected_entries(results, getattr(BUILDERS[builders["study"]], "layout", None))
        listed = [entry for entry in entries if not entry.is_calibration]
        return load_dataset(builders["study"], data_dir=results, listed=listed)
    if options.dataset:
        return load_dataset(options.dataset, data_dir=folder)
    if folder.is_dir() and metadata_in(folder):
        return load_dataset(builders["study"], data_dir=folder)
    if (is_hub_name(name) and not folder.parent.exists()) or any(folder.glob("data/*.parquet")):
        return load_dataset(name)
    return load_dataset(builders.get("download", builders["study"]), data_dir=folder)
