"""Walking is not chewing: an IMU in a jaw sensor's place, jaw sensors with offsets, and gait that leaks."""

import tarfile
import tempfile
from collections.abc import Callable, Iterable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import scipy

import chew_hub
from benchmarks.common import data_folder, labels_of, row
from benchmarks.five_chews import at_50_hz, five_chews
from chew_hub.readers.studies.wisdm import ACTIVITIES, read_wisdm
from chew_hub.simulation import Wearer, script_activity, script_take, simulate_ocosense
from chew_hub.simulation.gait import GAITS, simulate_gait
from chew_hub.simulation.glasses import simulate_jaw_sensor

Signals = list[tuple[np.ndarray, float]]
FORMS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "six axes": lambda x: x,
    "six in an odd unit": lambda x: 37 * x,
    "acceleration in g": lambda x: x[:3] / 9.81,
    "in counts": lambda x: x[:3] / 9.81 * 4096,
    "in an odd unit": lambda x: 37 * x[:3],
}


def outcome(pipe: Any, inputs: Iterable[tuple[Any, float | None]]) -> str:
    """How many inputs are refused, and the share of chewing and the meals in the rest."""
    results, count = [], 0
    for x, rate in inputs:
        count += 1
        try:
            results.append(pipe(x, sampling_rate=rate))
        except ValueError as error:
            if "seems to be" not in str(error):
                raise
    meals = sum(part["label"] == "meal" for result in results for part in result["segments"])
    chewing = np.isin(labels_of(results), ["chewing", "left", "right"])
    rest = f"; {chewing.mean():.1%} chewing, {meals} meals" if results else ""
    return f"{count - len(results)} of {count} refused{rest}"


def inertial_sources(folder: Path) -> dict[str, Signals]:
    """WISDM's people are the half that the gravity test was not first fitted on."""
    sources: dict[str, Signals] = {"earbud": [], "OpenEarable": []}
    for stored in map(np.load, folder.glob("check-only/gestures/earbud-*.npz")):
        sources["earbud"].append((stored["x"].astype(float), float(stored["sampling_rate"])))
    for path in sorted(folder.glob("check-only/openearable-app/*")):
        imu = chew_hub.read(path).streams["imu"]
        sources["OpenEarable"].append((imu.data[:6], imu.sampling_rate))
    with (
        tempfile.TemporaryDirectory() as unpacked,
        tarfile.open(folder / "open/wisdm-watch.tar.xz") as archive,
    ):
        archive.extractall(unpacked, filter="data")
        recordings = list(read_wisdm(Path(unpacked)))
    unseen = sorted({person for person, _, _ in recordings})[1::2]
    for person, code, recording in recordings:
        if person in unseen and code in "ABCG":
            sources.setdefault(ACTIVITIES[code], []).append((recording.streams["watch"].data, 20))
    return sources


def inertial(oco: Any, folder: Path, sources: dict[str, Signals]) -> None:
    side = chew_hub.pipeline("chewing-side")
    for name, own in sources.items():
        row(name, "chewing-side", outcome(side, (({"imu": x}, rate) for x, rate in own)))
        for form, convert in FORMS.items():
            row(name, form, outcome(oco, ((convert(x), rate) for x, rate in own)))
    exports = [(path, None) for path in folder.glob("check-only/openearable-app/*")]
    row("OpenEarable exports", outcome(oco, exports), f"chewing-side: {outcome(side, exports)}")
    row("AirPods files", outcome(oco, ((path, None) for path in folder.glob("check-only/airpods/*.csv"))))


def with_offsets(oco: Any, bends: list[np.ndarray]) -> None:
    """Three unnamed channels: one real sensor at three gains, or three people's, which is harder."""
    rng = np.random.default_rng(0)
    for (low, high), is_one in product(((1, 10), (10, 300)), (True, False)):
        inputs = []
        for _ in range(100):
            x = np.array([bends[n][:1250] for n in rng.choice(len(bends), 1 if is_one else 3, replace=False)])
            x = rng.uniform(0.3, 1, (3, 1)) * x / x.std() + rng.normal(0, 0.03, (3, 1250))
            offsets = np.exp(rng.uniform(*np.log([low, high]))) * rng.uniform(0.5, 1.5, (3, 1))
            inputs.append(((x + offsets) * 10 ** rng.uniform(-1, 3), 50))
        row(
            f"offsets {low} to {high} times the movement",
            "one jaw" if is_one else "three",
            outcome(oco, inputs),
        )


def real_leak(oco: Any, bends: list[np.ndarray], earbud: np.ndarray) -> None:
    """Real head motion, mixed at random into real `bend` chewing. The first 20 s put the earbud in."""
    rng, head = np.random.default_rng(0), earbud[:, 1000:]
    cases: dict[tuple[str, bool], list[tuple[Any, float]]] = {}
    for bend in bends:
        bend = np.resize(bend, head.shape[1])
        leak = scipy.signal.sosfilt(
            scipy.signal.butter(2, (0.5, 6), "bandpass", fs=50, output="sos"), rng.normal(size=3) @ head[:3]
        )
        leak, noise = leak / leak.std() * bend.std(), rng.normal(0, 0.05 * bend.std(), len(bend))
        mixes = {"walking": leak, "chewing, leak x1": bend + leak, "chewing, leak x3": bend + 3 * leak}
        for (name, x), has_imu in product(mixes.items(), (True, False)):
            streams = {"oco": x + noise} | ({"imu": head} if has_imu else {})
            cases.setdefault((name, has_imu), []).append((streams, 50))
    for (name, has_imu), inputs in cases.items():
        row("earbud gait in bend", name, "with IMU" if has_imu else "without", outcome(oco, inputs))


def simulated_leak(oco: Any) -> None:
    for render, kind, is_eating in product((simulate_ocosense, simulate_jaw_sensor), GAITS, (False, True)):
        recordings = []
        for seed in range(40):
            rng, wearer = np.random.default_rng(seed), Wearer(seed)
            script = (
                script_take(rng, wearer, "left", "apple", 60)
                if is_eating
                else script_activity(rng, "still", 60)
            )
            recordings.append(render(rng, wearer, script, simulate_gait(rng, kind, np.ones(6000, bool))))
        alone = ((chew_hub.Recording({"oco": own.streams["oco"]}), None) for own in recordings)
        with_imu = outcome(oco, ((own, None) for own in recordings))
        row(render.__name__, kind, "eating" * is_eating, f"with IMU: {with_imu}", outcome(oco, alone))


if __name__ == "__main__":
    bundled, data = chew_hub.pipeline("oco-chewing"), data_folder()
    motion = inertial_sources(data)
    unseen_bends = [at_50_hz(np.concatenate(own)) for own in five_chews(data / "check-only", "bend", False)]
    inertial(bundled, data, motion)
    with_offsets(bundled, unseen_bends)
    real_leak(bundled, unseen_bends, motion["earbud"][0][0])
    simulated_leak(bundled)
