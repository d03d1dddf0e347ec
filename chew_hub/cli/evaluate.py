"""Cross-validate a recipe on a study, and print a table of window scores."""

import argparse
import json
import sys
from contextlib import redirect_stdout

from chew_hub.cli.recipes import add_recipe_arguments, chosen_recipe, chosen_study, with_setting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recipe_arguments(parser)
    parser.add_argument("--vary", metavar="NAME=A,B,C", help="one row for each value of a setting")
    parser.add_argument(
        "--by",
        choices=("subject", "food", "within-person"),
        default="subject",
        help="what each fold leaves out; within-person is CuisineSense's split, which flatters",
    )
    parser.add_argument("--folds", type=int, help="group into this many folds, instead of leaving one out")
    parser.add_argument("--json", action="store_true", help="print every fold's scores and confusion matrix")


def run(options: argparse.Namespace) -> None:
    from chew_hub.training.folds import cross_validate

    recipe = chosen_recipe(options)
    if not callable(recipe):
        raise ValueError(f"the {options.recipe} recipe simulates its own data, so it has no folds")
    variants = {options.recipe: recipe}
    if options.vary:
        name, _, values = options.vary.partition("=")
        variants = {f"{name}={value}": with_setting(recipe, f"{name}={value}") for value in values.split(",")}
    study = chosen_study(options)
    with redirect_stdout(sys.stderr):  # Trainer prints its log.
        scores = {
            name: cross_validate(study, method, options.by, options.folds)
            for name, method in variants.items()
        }
    if options.json:
        print(json.dumps(scores))
        return
    print(f"{' and '.join(study.unique('source'))} data, left out by {options.by}")
    for name, score in scores.items():
        print(
            f"{name}: macro-F1 median {score['median']:.3f}, quartiles {score['q1']:.3f} to {score['q3']:.3f}"
        )
        for label, f1 in score["pooled"]["f1"].items():
            precision, recall = (score["pooled"][measure][label] for measure in ("precision", "recall"))
            print(f"  {label:<16} precision {precision:.3f}  recall {recall:.3f}  F1 {f1:.3f}")
