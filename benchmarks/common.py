"""Timing, memory and tables."""

import gc
import os
import re
import statistics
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
    """The median of as many runs as fit in a second, less the first if it was under 10 s."""
    times: list[float] = []
    while not times or (times[0] < 10 and sum(times[1:]) < 1):
        start = time.perf_counter()
        work(*arguments, **options)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:] or times)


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
