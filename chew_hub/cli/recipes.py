"""Choosing a recipe, its settings and its study, for `train` and `evaluate`."""

import argparse
from dataclasses import fields, replace
from typing import Any

from chew_hub import load_dataset
from chew_hub.pipelines import TASKS


def add_recipe_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("study", nargs="?", metavar="STUDY", help="a study folder, or `simulated`")
    parser.add_argument(
        "--recipe", help="paper, bundled, forest or wrist; the default is wrist for cuisine, else paper"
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


def with_setting(recipe: Any, setting: str) -> Any:
    name, _, text = setting.partition("=")
    names = [field.name for field in fields(recipe)]
    if name not in names:
        raise ValueError(f"the recipe has no setting {name!r}; it has {', '.join(names)}")
    kind = type(getattr(recipe, name))
    try:
        return replace(recipe, **{name: tuple(text.split("+")) if kind is tuple else kind(text)})
    except ValueError as error:
        raise ValueError(f"{setting}: {error}") from error


def chosen_recipe(options: argparse.Namespace) -> Any:
    from chew_hub.training.recipes import TASKS  # Trainer takes seconds to load.

    recipes = TASKS[options.task].recipes
    options.recipe = options.recipe or next(iter(recipes))
    if options.recipe not in recipes:
        raise ValueError(f"{options.task} has the recipes {', '.join(recipes)}, not {options.recipe!r}")
    recipe = recipes[options.recipe]()
    for setting in options.set:
        recipe = with_setting(recipe, setting)
    return recipe


def chosen_study(options: argparse.Namespace) -> Any:
    from chew_hub.training.recipes import TASKS

    if not options.study:
        raise ValueError("this recipe needs a STUDY: a folder, or `simulated`")
    builder = options.dataset or TASKS[options.task].builder
    if options.study == "simulated":
        return load_dataset(f"simulated-{builder}")["train"]
    return load_dataset(builder, data_dir=options.study)["train"]
