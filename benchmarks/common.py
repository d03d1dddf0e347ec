"""Timing, memory and tables."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import transformers

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def data_folder() -> Path:
    if "CHEW_HUB_DATA" not in os.environ:
        sys.exit("set CHEW_HUB_DATA to the folder of real recordings")
    return Path(os.environ["CHEW_HUB_DATA"])


def seconds(work: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    """The median of as many runs as fit in two seconds, and at least three, after one to warm up."""
    work(*arguments, **options)
    times: list[float] = []
    while len(times) < 3 or sum(times) < 2:
        start = time.perf_counter()
        work(*arguments, **options)
        times.append(time.perf_counter() - start)
    return sorted(times)[len(times) // 2]


def peak_megabytes(task: str, *paths: Path, **options: Any) -> tuple[float, float]:
    """Peak memory above the loaded pipeline, and seconds, to analyse files in a new process. Linux only."""
    program = f"""
import re, time, chew_hub
def megabytes(field):
    return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1]) / 1024
pipe = chew_hub.pipeline({task!r})
idle, start = megabytes("VmRSS"), time.perf_counter()
pipe(chew_hub.read(*{[str(path) for path in paths]}, **{options}))
print(megabytes("VmHWM") - idle, time.perf_counter() - start)
"""
    output = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True)
    megabytes, elapsed = output.stdout.split()
    return float(megabytes), float(elapsed)


def row(*cells: Any) -> None:
    print(
        "|",
        " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def labels_of(results: Iterable[dict[str, Any]]) -> list[str]:
    return [window["label"] for result in results for window in result["windows"]]
