"""Train a checkpoint and write its card. After an interruption, the same command goes on where it stopped."""

import argparse
import re
import shlex
import shutil
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from chew_hub.cli.recipes import add_recipe_arguments, chosen_recipe, chosen_study
from chew_hub.hub import licence_id
from chew_hub.models.cards import weights_digest
from chew_hub.task import pipeline_for
from chew_hub.writing import held, new_folder, refuse_to_overwrite

_HELD_OUT_FOLDS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recipe_arguments(parser)
    parser.add_argument("--model", help="fine-tune this checkpoint: a folder, a Hub name or `bundled`")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to save the checkpoint")
    parser.add_argument("--licence", help="of the weights, for the card: a Hub name such as cc-by-4.0")
    parser.add_argument("--credit", help="whose data this is, for the card")
    parser.add_argument(
        "--no-scores",
        action="store_true",
        help="skip the run without a fifth of the people that scores the recipe",
    )
    parser.add_argument(
        "--without-recogniser",
        action="store_true",
        help="speech-eating: fetch the recogniser by name, instead of saving it",
    )


def run(options: argparse.Namespace) -> None:
    from chew_hub.training.trainer import processes

    refuse_to_overwrite(options.out)
    options.licence = options.licence and licence_id(options.licence)
    recipe = chosen_recipe(options, options.model)
    if not hasattr(recipe, "train"):
        raise ValueError(f"{options.recipe} is a baseline for `evaluate`; it saves no checkpoint")
    if not callable(recipe) and options.study:
        raise ValueError(f"the {options.recipe} recipe simulates its own data, so it takes no STUDY")
    kept = options.out.resolve().with_name(f".{options.out.resolve().name}.training")
    refusal = f"another run is training into {options.out}; wait for it, or choose another --out"
    with held(kept, refusal) if processes().is_main_process else nullcontext():
        _train(recipe, options, kept)


def _train(recipe: Any, options: argparse.Namespace, kept: Path) -> None:
    import joblib

    from chew_hub.datasets.base import digest
    from chew_hub.training.study_recipe import recipe_digest
    from chew_hub.training.trainer import processes, resumable

    everyone = processes()
    with everyone.main_process_first():
        study = [chosen_study(options)] if callable(recipe) else []
    progress = kept / joblib.hash((recipe_digest(recipe), [*map(digest, study)], everyone.num_processes))
    scores = (
        _held_out_scores(recipe, study[0], progress / "scores") if study and not options.no_scores else {}
    )
    with resumable(progress):
        model, extractor = recipe.train(*study)
    everyone.wait_for_everyone()
    if not everyone.is_main_process:
        return
    config = model.config
    config.licence = options.licence or config.licence
    config.credit = "; ".join(filter(None, (options.credit, config.credit)))
    config.training = {"command": _command(options), "weights": weights_digest(model), **scores}
    saving: Any = {"with_recogniser": False} if options.without_recogniser else {}
    with new_folder(options.out) as folder:
        pipeline_for(model, extractor).save_pretrained(folder, **saving)
    shutil.rmtree(kept, ignore_errors=True)
    print(f"saved to {options.out}")


def _held_out_scores(recipe: Any, study: Any, folder: Path) -> dict[str, Any]:
    from chew_hub.training.folds import cross_validate
    from chew_hub.training.studies import sources_of
    from chew_hub.training.tables import headline_scores

    people = len(study.unique("subject"))
    if people < 3:
        return {}
    try:
        scores = cross_validate(
            study, recipe, folds=min(people, _HELD_OUT_FOLDS), first=1, folder=folder, threads=None
        )
    except ValueError as error:  # The whole study may well train where a part of it cannot.
        print(f"no scores for the card: {error}")
        return {}
    tested = len(range(0, people, min(people, _HELD_OUT_FOLDS)))
    validation = ", but for the part that it holds out to validate" * hasattr(recipe, "validation_share")
    return {
        "scores": headline_scores(scores["pooled"]),
        "scored_on": f"The same recipe was trained without {tested} of the {people} people, and scored "
        f"on their {sources_of(study)} recordings. "
        f"It then learnt these weights from the whole study{validation}.",
    }


def _command(options: argparse.Namespace) -> str:
    """With only the last part of each path, as a card is published."""

    def short(text: str) -> str:
        prefix, path = re.fullmatch(r"([\w-]{2,}[:=])?(.*)", text, re.DOTALL).groups("")  # type: ignore[union-attr]
        return prefix + (Path(path).resolve().name if path and Path(path).exists() else path)

    words = ["chew-hub", "train", options.task, *map(short, options.study)]
    words += ["--model", short(options.model)] if options.model else ["--recipe", options.recipe]
    words += ["--dataset", options.dataset] if options.dataset else []
    return shlex.join(
        [*words, *(word for setting in options.set for word in ("--set", short(setting))), "--out", "DIR"]
    )
