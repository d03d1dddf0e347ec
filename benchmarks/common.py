"""Timing, memory and tables."""

import gc
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import transformers

from chew_hub.memory import release_freed_memory

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def data_folder() -> Path:
    if "CHEW_HUB_DATA" not in os.environ:
        sys.exit("set CHEW_HUB_DATA to the folder of real recordings")
    return Path(os.environ["CHEW_HUB_DATA"])


def seconds(work: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    """The least processor time of as many runs as fit in a second. One that takes 10 s is not repeated."""
    times: list[float] = []
    while not times or (times[0] < 10 and sum(times[1:]) < 1):
        start = time.process_time()
        work(*arguments, **options)
        times.append(time.process_time() - start)
    return min(times)


def best_cpu_seconds(works: Mapping[str, Callable[[], Any]], rounds: int = 5) -> dict[str, float]:
    """Each one's least processor time. They take turns, so that other work on the machine slows all alike."""
    best = dict.fromkeys(works, float("inf"))
    for _ in range(rounds):
        for name, work in works.items():
            start = time.process_time()
            work()
            best[name] = min(best[name], time.process_time() - start)
    return best


def megabytes_of(field: str, process: int | str = "self") -> float:
    found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) / 1024 if found else 0.0


def seconds_and_megabytes(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, float]:
    """With the peak memory above what the process held before. Linux only."""
    gc.collect()
    release_freed_memory()
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    idle = megabytes_of("VmRSS")
    return seconds(work, *arguments, **options), megabytes_of("VmHWM") - idle


def row(*cells: Any) -> None:
    print(
        "|",
        " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def labels_of(results: Iterable[Mapping[str, Any]]) -> list[str]:
    return [window["label"] for result in results for window in result["windows"]]
