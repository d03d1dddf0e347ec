"""One short recording with eating in it for each task."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
import soundfile

from chew_hub.simulation import (
    Wearer,
    script_take,
    simulate_ocosense,
    simulate_table,
    simulate_watch_and_glasses,
)
from tests.plain_wearer import RATE, plain_chewing


@dataclass(frozen=True)
class Case:
    task: str
    builder: str
    x: np.ndarray
    rate: int
    measure: str = "chew_count"
    edge_s: float = 0  # How far `missing` may reach beyond a gap.
    options: dict = field(default_factory=dict)

    @property
    def is_sound(self):
        return self.rate > 1000

    def write(self, stem, start="2026-05-04 12:00:00"):
        """As a WAV file, or a table with local times."""
        stem.parent.mkdir(parents=True, exist_ok=True)
        path = stem.with_name(stem.name + (".wav" if self.is_sound else ".csv"))
        if self.is_sound:
            soundfile.write(path, self.x.T, self.rate, "FLOAT")
        else:
            times = pd.Timestamp(start) + pd.to_timedelta(
                np.arange(self.x.shape[1]) / self.rate, unit="s"
            ).round("ms")
            pd.DataFrame(self.x.T, times.rename("time"), [f"c{row}" for row in range(len(self.x))]).to_csv(
                path
            )
        return path


def _glasses():
    rng = np.random.default_rng(0)
    return (
        simulate_ocosense(rng, Wearer(0), script_take(rng, Wearer(0), "left", "apple", 80))
        .streams["oco"]
        .data
    )


def _watch():
    rng = np.random.default_rng(0)
    return simulate_watch_and_glasses(rng, Wearer(0), [("Congee", 240)]).streams["watch"].data


CASES = {
    "chewing-side": cache(
        lambda: Case("chewing-side", "earbuds", plain_chewing(9, [("left", 40)])[0], RATE, edge_s=2)
    ),
    "oco-chewing": cache(lambda: Case("oco-chewing", "ocosense", _glasses(), 50, edge_s=4)),
    "speech-eating": cache(
        lambda: Case(
            "speech-eating",
            "audio",
            simulate_table(np.random.default_rng(5), 40).streams["audio"].data,
            16_000,
            edge_s=0.1,
            options={"transcribe": False},
        )
    ),
    "chinese-cuisine": cache(lambda: Case("chinese-cuisine", "watch", _watch(), 50, "eating_s", 10)),
}
