"""Score a checkpoint on your labels with --model; or else cross-validate a recipe on them."""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import joblib

from chew_hub import __version__
from chew_hub.cli.common import (
    add_reading_arguments,
    add_task_arguments,
    add_worker_arguments,
    input_cells,
    task_options,
)
from chew_hub.cli.recipes import (
    add_recipe_arguments,
    chosen_recipe,
    chosen_study,
    tested_people,
    with_setting,
)
from chew_hub.writing import claim_folder

_MOST_TOLERANCE_S = 10
_AGREEMENT = ("n", "mean_labelled", "mean_found", "lower_limit", "upper_limit", "icc")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recipe_arguments(parser)
    parser.add_argument("--model", help="score this checkpoint as it is: a folder, a Hub name or `bundled`")
    parser.add_argument(
        "--test-people", metavar="NAME,NAME", help="test on just these; `paper` is the speech paper's five"
    )
    parser.add_argument("--vary", metavar="NAME=A,B,C", help="one row for each value of a setting")
    parser.add_argument(
        "--by",
        choices=("subject", "food", "within-person"),
        help="what a fold leaves out (default: subject); within-person, CuisineSense's split, flatters",
    )
    parser.add_argument("--folds", type=int, help="group into this many folds, instead of leaving one out")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write the tables here, and with --model a page"
    )
    parser.add_argument("--json", action="store_true", help="print every fold's scores and confusion matrix")
    add_worker_arguments(parser, "one for each core; 1 with a GPU or --model")
    parser.add_argument("--threads", type=int, default=1, help="for each fold (default: 1)")
    with_model = parser.add_argument_group("with --model")
    with_model.add_argument(
        "--tolerance-s", type=float, metavar="S", help="widen each labelled event by this much each way"
    )
    with_model.add_argument(
        "--with-sound", action="store_true", help="put the sound, with any speech in it, into the reports"
    )
    add_reading_arguments(with_model)
    add_task_arguments(with_model)


def run(options: argparse.Namespace) -> int:
    if not options.model:
        if (
            input_cells(options)
            or task_options(options)
            or options.tolerance_s is not None
            or options.with_sound
        ):
            raise ValueError("the options under `with --model` in --help need --model")
        _print(*_cross_validated(options), options.json)
        return 0
    if given := [name for name in ("recipe", "set", "vary", "by", "folds") if getattr(options, name)]:
        raise ValueError(f"--model trains nothing, so it takes no --{given[0]}")
    if not 0 <= (options.tolerance_s or 0) <= _MOST_TOLERANCE_S:
        raise ValueError(f"--tolerance-s must be from 0 to {_MOST_TOLERANCE_S}")
    from chew_hub.cli.check import check

    with tempfile.TemporaryDirectory() as scratch:
        data, scores, has_failures = check(options, Path(scratch))
    _print(f"{data} data, by person", {options.model: scores}, options.json)
    return int(has_failures)


def _cross_validated(options: argparse.Namespace) -> tuple[str, dict[str, Any]]:
    from chew_hub.training.folds import cross_validate
    from chew_hub.training.studies import sources_of
    from chew_hub.training.tables import TABLES, write_tables
    from chew_hub.training.trainer import processes

    recipe, by = chosen_recipe(options), options.by or "subject"
    if not callable(recipe):
        raise ValueError(f"the {options.recipe} recipe simulates its own data, so it has no folds")
    variants = {options.recipe: recipe}
    if options.vary:
        name, _, values = options.vary.partition("=")
        variants = {f"{name}={value}": with_setting(recipe, f"{name}={value}") for value in values.split(",")}
    if hasattr(recipe, "baselines"):
        variants |= next(iter(variants.values())).baselines()
    study = chosen_study(options)
    people = tested_people(options, study.unique("subject"))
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
        name: cross_validate(study, method, by, options.folds, test_people=people, **settings)
        for name, method in variants.items()
    }
    data = sources_of(study)
    if options.out:
        write_tables(
            scores,
            options.out,
            {"data": data, "left out by": by, "recipe": repr(recipe), "version": __version__},
        )
    return f"{data} data, left out by {by}", scores


def _print(heading: str, scores: dict[str, Any], as_json: bool) -> None:
    from chew_hub.training.tables import headline_scores, with_baseline

    if as_json:
        print(json.dumps(scores))
        return
    print(heading)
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
        for key, own in score.get("agreement", {}).get("person", {}).items():
            figures = (f"{name} {own[name]:.5g}" for name in _AGREEMENT if own[name] is not None)
            print(f"  {key:<16} {'  '.join(figures)}")
