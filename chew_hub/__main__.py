"""The `chew-hub` command; also `python -m chew_hub`, which `torchrun` and `accelerate launch` need."""

import gc
import sys


def run() -> None:
    """Runs the command that `sys.argv` gives, and exits with its status."""
    # What is loaded stays loaded, so neither the work nor the exit need search it for garbage.
    gc.freeze()
    from chew_hub.cli import main

    sys.exit(main())


if __name__ == "__main__":
    run()
