"""Train a checkpoint: the paper's model on your study, or the bundled one afresh."""

import argparse
from pathlib import Path

from chew_hub import load_dataset
from chew_hub.cli.common import refuse_to_overwrite
from chew_hub.pipelines import TASKS, pipeline_for
from chew_hub.readers.earbuds import EARBUD_LAYOUT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS)
    parser.add_argument(
        "data", type=Path, metavar="DATA", help="a study folder; for --recipe bundled, the open sounds"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to save the checkpoint")
    parser.add_argument("--recipe", choices=("paper", "bundled"), default="paper")
    parser.add_argument(
        "--sensors",
        nargs="+",
        choices=EARBUD_LAYOUT,
        default=["mic", "bone", "imu"],
        help="of the paper's model",
    )
    parser.add_argument("--epochs", type=int, help="at most this many in each stage")
    parser.add_argument("--seed", type=int, default=0)


def run(options: argparse.Namespace) -> None:
    # Imported here because Trainer takes seconds to load.
    from chew_hub.training.bundled_chewing_side import train_bundled
    from chew_hub.training.chomp import ChompRecipe

    refuse_to_overwrite(options.out)
    if options.recipe == "bundled":
        limit = {"epochs": options.epochs} if options.epochs else {}
        pipe = pipeline_for(*train_bundled(options.data, seed=options.seed, **limit))
    else:
        recipe = ChompRecipe(options.sensors, seed=options.seed).within(options.epochs)
        pipe = pipeline_for(*recipe.train(load_dataset("earbuds", data_dir=options.data)["train"]))
    pipe.save_pretrained(options.out)
    print(f"saved to {options.out}")
