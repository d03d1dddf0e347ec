"""`python -m chew_hub`, which `torchrun -m` and `accelerate launch -m` need."""

import sys

from chew_hub.cli import main

if __name__ == "__main__":
    sys.exit(main())
