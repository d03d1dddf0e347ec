"""A simulated study, written as files in the CuisineSense layout."""

from pathlib import Path

import numpy as np
import pandas as pd

from chew_hub.recording import Recording
from chew_hub.sensors.units import GRAVITY
from chew_hub.simulation.wearers import Wearer
from chew_hub.simulation.wrist import DISHES, simulate_watch_and_glasses

# Keeps a model trained on such a folder from claiming real data.
SIMULATED_MARKER = "SIMULATED"
_START, _FRAME_RATE = pd.Timestamp("2026-01-05 12:00"), 30


def write_cuisine_study(folder: Path, subjects: int, duration_s: float, seed: int = 0) -> None:
    """Writes `duration_s` seconds of each dish for each of `subjects` simulated people."""
    (folder / SIMULATED_MARKER).write_text("Every recording here is simulated.\n")
    for person in range(1000 * seed, 1000 * seed + subjects):
        rng = np.random.default_rng(person)
        for number, dish in enumerate(DISHES, 1):
            plan = [
                (label, share * duration_s) for label, share in ((dish, 0.4), ("other", 0.25), (dish, 0.35))
            ]
            recording = simulate_watch_and_glasses(rng, Wearer(person), plan)
            write_take(folder / f"{number:02}_{dish}" / f"wearer-{person}", recording)


def _times(count: int, rate: float, separator: str = " ") -> pd.Index:
    return (_START + pd.to_timedelta(np.arange(count) / rate, unit="s").round("us")).strftime(
        f"%Y-%m-%d{separator}%H:%M:%S.%f"
    )


def write_take(folder: Path, recording: Recording) -> None:
    """Writes one recording in CuisineSense's layout."""
    (folder / "Others").mkdir(parents=True)
    watch, glasses = (recording.streams[name] for name in ("watch", "glasses"))
    for name, values, separator in (
        ("accData", watch.data[:3], "T"),
        ("gyrData", np.degrees(watch.data[3:]), " "),
    ):
        rows = zip(*values, _times(watch.length, watch.sampling_rate, separator), strict=True)
        (folder / "Others" / f"{name}.txt").write_text(
            "".join("{:.4f} {:.4f} {:.4f} {}\n".format(*row) for row in rows)
        )
    columns = [
        f"{name}{axis}({unit})" for name, unit in (("加速度", "g"), ("角速度", "°/s")) for axis in "XYZ"
    ]
    values = np.concatenate([glasses.data[:3] / GRAVITY, np.degrees(glasses.data[3:])]).T
    table = pd.DataFrame(values, _times(glasses.length, glasses.sampling_rate).rename("接收时间"), columns)
    table.to_csv(folder / "sensor.txt", sep="\t", float_format="%10.4f")
    (folder / "time.txt").write_text(
        "\n".join(_times(round(recording.duration_s * _FRAME_RATE) + 1, _FRAME_RATE))
    )
    eating = np.rint(
        np.array([i[:2] for i in recording.intervals if i.label != "other"]) * _FRAME_RATE
    ).astype(int)
    pd.DataFrame(eating, columns=["video_start_frame", "video_end_frame"]).to_csv(
        folder / "data.csv", index=False
    )
