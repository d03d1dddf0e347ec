"""Adapt a checkpoint to one wearer from labelled takes."""

import argparse
from pathlib import Path

from chew_hub.cli.common import add_input_arguments, load_pipeline, read_paths, refuse_to_overwrite
from chew_hub.models.configuration import CHEWING, OTHER
from chew_hub.readers.earbuds import SIDES
from chew_hub.recording import Recording

_STANDARD_LABELS = (*SIDES, CHEWING, OTHER)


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
    takes: dict[str, list[Recording]] = {}
    for label, *paths in options.take:
        if len(paths) not in (1, 2):
            raise ValueError(f"--take {label} needs one path, or two earbuds' files")
        takes.setdefault(label.lower() if label.lower() in _STANDARD_LABELS else label, []).append(
            read_paths([Path(path) for path in paths], options)
        )
    pipe = load_pipeline(options.task, options.model, channels=options.channels, units=options.units)
    calibrated = pipe.calibrate(takes)
    calibrated.save_pretrained(options.out)
    print(
        f"macro-F1 across takes: {calibrated.model.config.calibration['score']:.2f}; saved to {options.out}"
    )
