"""The five-chews recordings, and their model-labelled reference: the dips that plainly show."""

from pathlib import Path

import numpy as np
import scipy

RATE = 128
# The counter and the checkpoint were developed on these people; of the others, person 8 gave one rule.
STUDIED_PEOPLE = ("1", "2", "4", "5", "7")
HALVES = {"studied": True, "unseen": False}


def five_chews(folder: Path, sensor: str, studied: bool) -> list[list[np.ndarray]]:
    """For half of the people, each file's stretches, less the one that was cut wrongly."""
    files = sorted(folder.glob(f"five-chews/{sensor}_*.mat"))
    files = [file for file in files if (file.stem.split("sub")[1] in STUDIED_PEOPLE) == studied]
    cells = (list(scipy.io.loadmat(file).values())[-1] for file in files)
    return [[x.ravel().astype(float) for x in file.flat if x.size < 60 * RATE] for file in cells]


def with_dips(files: list[list[np.ndarray]]) -> list[tuple[np.ndarray, int]]:
    """The stretches in which prominences of 12% and 40% of the range count alike, each with that count."""
    counted = []
    for x in (x for file in files for x in file):
        smooth = scipy.signal.sosfiltfilt(scipy.signal.butter(2, 6, fs=RATE, output="sos"), x)
        counts = {
            len(scipy.signal.find_peaks(-smooth, prominence=p * np.ptp(smooth))[0]) for p in (0.12, 0.4)
        }
        counted += [(x, counts.pop())] if len(counts) == 1 else []
    return counted


def at_50_hz(x: np.ndarray) -> np.ndarray:
    return scipy.signal.resample_poly(x, 50, RATE, padtype="line")


def roughened(rng: np.random.Generator, x: np.ndarray) -> np.ndarray:
    """At 50 Hz with either sign, noise of 5% of the range, and a slope and a sway each up to all of it."""
    x = at_50_hz(x)
    time = np.arange(len(x)) / 50
    sway = np.sin(2 * np.pi * rng.uniform(0.05, 0.2) * time + rng.uniform(0, 7)) / 2
    drift = sway + rng.uniform(-1, 1) * time / time[-1]
    return rng.choice([-1, 1]) * (x + np.ptp(x) * (drift + rng.normal(0, 0.05, len(x))))
