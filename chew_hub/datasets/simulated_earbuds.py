from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from chew_hub.datasets.base import RecordingBuilder
from chew_hub.sensors.devices import EARBUD_LAYOUT
from chew_hub.sensors.rows import to_row
from chew_hub.simulation import CONDITIONS, FOODS, SoundBank
from chew_hub.simulation.study import protocol


class SimulatedEarbuds(RecordingBuilder):
    """A simulated study after CHOMP's protocol: ten foods on each side, eight activities, three noises."""

    def __init__(
        self,
        data_dir: str | Path | None = None,
        subjects: int = 8,
        duration_s: float = 15.0,
        foods: Sequence[str] = tuple(FOODS),
        conditions: Sequence[str] = CONDITIONS,
        sensors: Sequence[str] = tuple(EARBUD_LAYOUT),
        sound_split: str = "train",
        seed: int = 0,
        cache_dir: str | Path | None = None,
    ) -> None:
        """`data_dir` holds the open sounds. Without it every sound is synthetic."""
        for given, known in ((foods, FOODS), (conditions, CONDITIONS), (sensors, EARBUD_LAYOUT)):
            if unknown := set(given) - set(known):
                raise ValueError(f"cannot simulate {min(unknown)!r}; expected some of {', '.join(known)}")
        self.takes = [t for n in range(subjects) for t in protocol(1000 * seed + n, foods, conditions)]
        self.duration_s, self.sensors, self.sound_split = duration_s, sensors, sound_split
        super().__init__(data_dir, (self.takes, duration_s, sensors, sound_split), cache_dir)

    def rows(self) -> Iterator[dict[str, Any]]:
        sounds = SoundBank.load(self.folder, self.sound_split) if self.folder else SoundBank()
        for take in self.takes:
            yield to_row(take.record(self.duration_s, sounds, self.sensors), **take.columns)
