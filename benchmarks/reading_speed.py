"""What a long table and a long gap cost: `python -m benchmarks.reading_speed`. Times are CPU seconds."""

import multiprocessing
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

import chew_hub
from benchmarks.common import megabytes_of, row
from chew_hub.cli import main as command
from chew_hub.memory import release_freed_memory

RATE, CHANNELS, START_S, DAY_S = 50, 8, 1_780_000_000, 86_400


def write_glasses(path: Path, seconds: int, stamps: Callable[[np.ndarray], Any]) -> Path:
    """Whole counts, as the glasses give them. `stamps` makes the time column from milliseconds."""
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for first in range(0, seconds * RATE, 180_000):
            ms = 1000 * START_S + np.arange(first, min(first + 180_000, seconds * RATE)) * (1000 // RATE)
            counts = np.rint(rng.normal(0, 10, (CHANNELS, len(ms)))).astype(int)
            table = pa.table({"time": stamps(ms), **{f"c{n}": own for n, own in enumerate(counts)}})
            csv.write_csv(table, file, csv.WriteOptions(include_header=not first))
    return path


def cost(work: Callable[..., Any], *arguments: Any, runs: int = 1) -> tuple[float, int]:
    """The least CPU time of `runs`, and the peak megabytes above what the process held. Linux only."""
    pa.default_memory_pool().release_unused()
    release_freed_memory()
    Path("/proc/self/clear_refs").write_text("5")
    idle, times = megabytes_of("VmRSS"), []
    for _ in range(runs):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return min(times), round(megabytes_of("VmHWM") - idle)


def fresh_cost(arguments: list[str]) -> tuple[float, int]:
    """The cost of a command in a new process that has loaded the pipeline, and nothing else."""
    chew_hub.pipeline("oco-chewing")
    return cost(command, arguments)


def main() -> None:
    pipe, rng = chew_hub.pipeline("oco-chewing"), np.random.default_rng(1)
    clocks: dict[str, Callable[[np.ndarray], Any]] = {
        "Unix ms": lambda ms: ms,
        "ISO dates": lambda ms: ms.astype("datetime64[ms]"),
        "jitter and a gap": lambda ms: ms + rng.integers(0, 15, len(ms)) + 5000 * (ms > 1000 * START_S + 9e6),
    }
    with tempfile.TemporaryDirectory() as scratch:
        path, out = Path(scratch, "glasses.csv"), ["--out", str(Path(scratch, "out"))]
        analyze = ["analyze", "oco-chewing", str(path)]
        command(
            [*analyze[:2], str(write_glasses(path, 120, clocks["Unix ms"])), *out]
        )  # Loads every library.
        row("two minutes", "s", "MB")
        row("pipe(path)", *cost(pipe, path))
        write_glasses(path, 120, lambda ms: ms + 13_000 * DAY_S * (ms >= 1000 * (START_S + 60)))
        row("pipe(path), with a jump of 13 days", *cost(pipe, path))
        row("analyze --out, with it", *cost(command, analyze + out))
        row("a day", "read s", "MB", "pyarrow s", "MB", "analyze --out s", "MB")
        for name, stamps in clocks.items():
            write_glasses(path, DAY_S, stamps)
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                whole = pool.apply(fresh_cost, [analyze + out])
            row(name, *cost(chew_hub.read, path, runs=3), *cost(csv.read_csv, path, runs=3), *whole)


if __name__ == "__main__":
    main()
