"""Adapt a checkpoint to one wearer from labelled takes."""

import argparse
from pathlib import Path

from chew_hub.cli.common import add_input_arguments, input_cells
from chew_hub.cohort.checkpoints import calibrated_on, load_pipeline
from chew_hub.readers.studies.entry import Entry
from chew_hub.writing import refuse_to_overwrite


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "--take",
        action="append",
        nargs="+",
        required=True,
        metavar=("LABEL", "PATH"),
        help="one take: its label, then its file, folder or two earbuds' files; repeat for each take",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to save the checkpoint")


def run(options: argparse.Namespace) -> None:
    refuse_to_overwrite(options.out)
    pipe = load_pipeline(options.task, options.model, options.device)
    takes = []
    for label, *paths in options.take:
        if len(paths) not in (1, 2):
            raise ValueError(f"--take {label} needs one path, or two earbuds' files")
        takes.append(Entry(Path(), paths[0], input_cells(options) | {"label": label}, more=tuple(paths[1:])))
    calibrated = calibrated_on(pipe, takes)
    calibrated.save_pretrained(options.out)
    facts = calibrated.model.config.calibration
    print(f"macro-F1 across takes: {facts['score']:.2f}; saved to {options.out}")
    for note in facts.get("notes", ()):
        print(f"note: {note}")
