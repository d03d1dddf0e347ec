"""Cross-validate a recipe on a study. With --out, finished folds are kept and not run again."""

import argparse
import json
from pathlib import Path

import joblib

from chew_hub import __version__
from chew_hub.cli.common import add_worker_arguments
from chew_hub.cli.recipes import add_recipe_arguments, chosen_recipe, chosen_study, with_setting
from chew_hub.writing import claim_folder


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
    parser.add_argument("--out", type=Path, metavar="DIR", help="write the tables here")
    parser.add_argument("--json", action="store_true", help="print every fold's scores and confusion matrix")
    add_worker_arguments(parser, "one for each core, or 1 with a GPU")
    parser.add_argument("--threads", type=int, default=1, help="for each fold (default: 1)")


def run(options: argparse.Namespace) -> None:
    from chew_hub.training.folds import cross_validate
    from chew_hub.training.studies import sources_of
    from chew_hub.training.tables import TABLES, headline_scores, with_baseline, write_tables
    from chew_hub.training.trainer import processes

    recipe = chosen_recipe(options)
    if not callable(recipe):
        raise ValueError(f"the {options.recipe} recipe simulates its own data, so it has no folds")
    variants = {options.recipe: recipe}
    if options.vary:
        name, _, values = options.vary.partition("=")
        variants = {f"{name}={value}": with_setting(recipe, f"{name}={value}") for value in values.split(",")}
    if hasattr(recipe, "baselines"):
        variants |= next(iter(variants.values())).baselines()
    study = chosen_study(options)
    if options.out:
        claim_folder(options.out, "evaluate", TABLES)
    every_core = (
        max(1, joblib.cpu_count() // max(1, options.threads)) if processes().device.type == "cpu" else 1
    )
    settings = {
        "folder": options.out and options.out / "folds",
        "jobs": every_core if options.jobs is None else options.jobs,
        "threads": options.threads,
        "cluster": options.dask,
    }
    scores = {
        name: cross_validate(study, method, options.by, options.folds, **settings)
        for name, method in variants.items()
    }
    data = sources_of(study)
    if options.out:
        write_tables(
            scores,
            options.out,
            {"data": data, "left out by": options.by, "recipe": repr(recipe), "version": __version__},
        )
    if options.json:
        print(json.dumps(scores))
        return
    print(f"{data} data, left out by {options.by}")
    for name, score in with_baseline(scores).items():
        has_labels = score["median"] is not None
        print(
            f"{name}:",
            "macro-F1 median {median:.3f}, quartiles {q1:.3f} to {q3:.3f}".format(**score)
            if has_labels
            else "",
        )
        pooled = score["pooled"]
        for label, f1 in pooled["f1"].items():
            precision, recall = (pooled[measure][label] for measure in ("precision", "recall"))
            print(f"  {label:<16} precision {precision:.3f}  recall {recall:.3f}  F1 {f1:.3f}")
        print(
            "  pooled:",
            ", ".join(f"{key} {value:.3f}" for key, value in headline_scores(pooled | {"f1": {}}).items()),
        )
