"""The `chew-hub` command."""

import argparse
import io
import sys
from collections.abc import Sequence

import transformers
from safetensors import SafetensorError

from chew_hub import __version__
from chew_hub.cli import analyze, calibrate, demo, evaluate, export, publish, train
from chew_hub.writing import one_line


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command, and gives its exit status. A mistake is one line on standard error."""
    # A console that lacks a name's characters, as cp1252 does Chinese ones, shows their codes.
    for console in (sys.stdout, sys.stderr):
        if isinstance(console, io.TextIOWrapper):
            console.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser(
        prog="chew-hub", description="Eating behaviour from wearable recordings."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (demo, analyze, calibrate, train, evaluate, export, publish):
        command = commands.add_parser(
            module.__name__.rpartition(".")[2], help=module.__doc__, description=module.__doc__
        )
        command.set_defaults(run=module.run)
        module.add_arguments(command)
    options = parser.parse_args(arguments)
    transformers.logging.disable_progress_bar()
    try:
        return options.run(options) or 0
    except (ValueError, OSError, SafetensorError, ModuleNotFoundError) as error:
        print(f"chew-hub: {one_line(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("chew-hub: interrupted", file=sys.stderr)
        return 130
