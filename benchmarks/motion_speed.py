"""The glasses and watch pipelines beside their papers' networks in batched eager PyTorch; scaling; memory."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch

import chew_hub
from benchmarks.common import peak_megabytes, row, seconds
from chew_hub.models import CuisineSenseConfig, CuisineSenseForCuisine, OcoNetConfig, OcoNetForChewing
from chew_hub.simulation import Wearer, script_day, simulate_ocosense, simulate_watch_and_glasses

RATE = 50


@torch.inference_mode()
def network_seconds(model: Any, batch_sizes: tuple[int, ...], **shapes: tuple[int, ...]) -> float:
    """For one window, at the batch size that suits the network best, with its features given."""
    batches = ({name: torch.randn(size, *shape) for name, shape in shapes.items()} for size in batch_sizes)
    return min(
        seconds(model.eval(), **batch) / size for size, batch in zip(batch_sizes, batches, strict=True)
    )


def with_gaps(x: np.ndarray, count: int) -> np.ndarray:
    gappy = x.copy()
    for start in np.linspace(0, x.shape[1], count, endpoint=False).astype(int):
        gappy[:, start : start + RATE // 2 * (1 + start % 2)] = np.nan
    return gappy


def compare(task: str, day: np.ndarray, peer_s: float) -> None:
    pipe = chew_hub.pipeline(task)
    inputs = {"30 s": day[:, : 30 * RATE], "a tenth of the day": day[:, : day.shape[1] // 10], "the day": day}
    inputs |= {
        "a tenth, 500 gaps": with_gaps(inputs["a tenth of the day"], 500),
        "the day, 5,000 gaps": with_gaps(day, 5000),
    }
    for name, x in inputs.items():
        elapsed, windows = seconds(pipe, x, sampling_rate=RATE), len(pipe(x, sampling_rate=RATE)["windows"])
        row(task, name, f"{elapsed:.3f} s", f"{peer_s * windows:.2f} s", f"{peer_s * windows / elapsed:.1f}x")
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "day.npy", day)
        row(task, "memory for the day", f"{peak_megabytes(task, path, sampling_rate=RATE)[0]:.0f} MB")


if __name__ == "__main__":
    rng, wearer = np.random.default_rng(0), Wearer(0)
    glasses = simulate_ocosense(rng, wearer, script_day(rng, wearer, 8 * 3600)).streams["oco"].data
    compare(
        "oco-chewing", glasses, network_seconds(OcoNetForChewing(OcoNetConfig()), (32, 256), oco=(4, 200, 4))
    )
    plan = [("other", 3000), ("Soup", 600)] * 16
    watch = simulate_watch_and_glasses(rng, wearer, plan).streams["watch"].data
    paper = CuisineSenseForCuisine(CuisineSenseConfig())
    compare("chinese-cuisine", watch, network_seconds(paper, (4, 16), watch=(6, 512), glasses=(6, 512)))
