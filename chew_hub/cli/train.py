"""Train a checkpoint: a paper's model on your study, or the bundled one afresh."""

import argparse
from pathlib import Path

from chew_hub.cli.common import refuse_to_overwrite
from chew_hub.cli.recipes import add_recipe_arguments, chosen_recipe, chosen_study
from chew_hub.pipelines import pipeline_for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recipe_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to save the checkpoint")


def run(options: argparse.Namespace) -> None:
    refuse_to_overwrite(options.out)
    recipe = chosen_recipe(options)
    if not hasattr(recipe, "train"):
        raise ValueError(f"{options.recipe} is a baseline for `evaluate`; it saves no checkpoint")
    if not callable(recipe) and options.study:
        raise ValueError(f"the {options.recipe} recipe simulates its own data, so it takes no STUDY")
    trained = recipe.train(chosen_study(options)) if callable(recipe) else recipe.train()
    pipeline_for(*trained).save_pretrained(options.out)
    print(f"saved to {options.out}")
