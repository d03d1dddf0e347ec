"""Cross-validation by person or by food, and CHOMP's noise-robustness experiment."""

import json
import shutil
import sys
import threading
from collections.abc import Sequence
from contextlib import nullcontext, redirect_stdout
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, cast

import datasets
import joblib
import numpy as np

from chew_hub.datasets.base import digest
from chew_hub.parallel import in_parallel
from chew_hub.training.fitting import column
from chew_hub.training.splits import fixed_people, leave_one_out, within_person
from chew_hub.training.studies import WITHIN_PERSON
from chew_hub.training.study_recipe import Method, Outcome, StudyRecipe, recipe_digest
from chew_hub.training.tables import with_quartiles
from chew_hub.training.trainer import resumable
from chew_hub.writing import write_text

QUIET = "quiet"
# Folds seed the process's one random generator, so a worker with several threads runs them in turn.
_ONE_AT_A_TIME = threading.Lock()


class _Fold(NamedTuple):
    name: str
    method: Method
    train: datasets.Dataset
    test: datasets.Dataset
    file: Path | None


def _run(fold: _Fold) -> tuple[str, Outcome]:
    progress = fold.file.with_suffix("") if fold.file else None
    with _ONE_AT_A_TIME, redirect_stdout(sys.stderr), resumable(progress) if progress else nullcontext():
        outcome = fold.method(fold.train, fold.test)
    if fold.file and progress:
        write_text(fold.file, json.dumps(outcome))
        shutil.rmtree(progress, ignore_errors=True)
    return fold.name, outcome


def cross_validate(
    study: datasets.Dataset,
    method: Method,
    by: str = "subject",
    folds: int | None = None,
    *,
    test_people: Sequence[str] = (),
    first: int | None = None,
    folder: str | Path | None = None,
    **workers: Any,
) -> dict[str, Any]:
    """Each fold's scores, the median and quartiles of their macro-F1, and the scores of all folds pooled.

    `baseline` holds the same for a guess that ignores the signal.

    Args:
        test_people: Make just one fold, which tests on these.
        first: Run only this many of the folds.
        folder: Keeps each fold's progress and outcome, for a later call to go on from.
        workers: `jobs`, `threads` and `cluster`, as `in_parallel` takes them.
    """
    if test_people and (by != "subject" or folds):
        raise ValueError("fixed test people make one fold by subject, so they take no other split")
    if test_people or by == WITHIN_PERSON:
        splits = [fixed_people(study, test_people) if test_people else within_person(study)]
    else:
        splits = list(leave_one_out(study, by, folds))[:first]
    if by != "subject" and is_dataclass(method) and hasattr(method, "validation"):
        method = replace(cast(Any, method), validation=WITHIN_PERSON)
    run = folder and joblib.hash((by, digest(study), recipe_digest(method)))
    every = [
        _Fold(
            name,
            method,
            train,
            test,
            Path(folder, f"{joblib.hash((run, name))}.json").resolve() if folder else None,
        )
        for name, train, test in splits
    ]
    outcomes = {
        fold.name: json.loads(fold.file.read_bytes()) for fold in every if fold.file and fold.file.exists()
    }
    outcomes |= in_parallel(_run, [fold for fold in every if fold.name not in outcomes], "Folds", **workers)
    truth = {fold.name: outcomes[fold.name][0] for fold in every}
    if empty := [name for name, labelled in truth.items() if not labelled]:
        raise ValueError(f"the fold {empty[0]} has nothing labelled to test on")
    rules = method if isinstance(method, StudyRecipe) else StudyRecipe()
    guesses = {
        name: rules.guess([item for other in truth if other != name for item in truth[other]] or own, own)
        for name, own in truth.items()
    }
    scores = _summarised(rules, truth, {name: outcome[1] for name, outcome in outcomes.items()})
    return scores | {"baseline": {"name": rules.guess_name, **_summarised(rules, truth, guesses)}}


def _summarised(
    rules: StudyRecipe, truth: dict[str, list[Any]], predicted: dict[str, list[Any]]
) -> dict[str, Any]:
    scores = {name: rules.score(truth[name], predicted[name]) for name in truth}
    pooled = rules.score(*([item for name in truth for item in side[name]] for side in (truth, predicted)))
    return with_quartiles(scores, pooled)


def noise_robustness(study: datasets.Dataset, method: Method) -> dict[str, dict[str, Any]]:
    """CHOMP section 5.4: leave one subject out in quiet, then with each noise added, then with all."""
    conditions = np.array([condition or QUIET for condition in column(study, "condition")])
    noises = sorted(set(conditions.tolist()) - {QUIET})
    if not noises:
        raise ValueError("the study has no recording whose condition is other than quiet")
    added = {QUIET: [], **{noise: [noise] for noise in noises}} | ({"all": noises} if len(noises) > 1 else {})
    return {
        name: cross_validate(study.select(np.flatnonzero(np.isin(conditions, [QUIET, *extra]))), method)
        for name, extra in added.items()
    }
