"""Upload the bundled checkpoints, with their cards, to the Hub."""

import argparse

from chew_hub.hub import upload
from chew_hub.task import TASKS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("namespace", help="your Hub user or organisation; each goes to NAMESPACE/TASK")
    parser.add_argument("--private", action="store_true", help="they are public otherwise")


def run(options: argparse.Namespace) -> None:
    for name, task in TASKS.items():
        upload(task.checkpoint, f"{options.namespace}/{name}", "model", options.private)
        print(f"published {options.namespace}/{name}")
