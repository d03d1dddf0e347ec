"""How often `calibrate` accepts true takes, and takes that do not show what their labels say.

The checks were set on the wearers that `--development` runs: other seeds, and every other real person.
"""

import argparse
import tarfile
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import scipy

import chew_hub
from benchmarks.common import data_folder, row
from chew_hub.readers.studies.wisdm import ACTIVITIES, read_wisdm
from chew_hub.readers.studies.wisdm import FOODS as WISDM_FOODS
from chew_hub.recording import Recording, Stream
from chew_hub.signal.resampling import resample
from chew_hub.simulation import (
    FOODS,
    SoundBank,
    Wearer,
    script_activity,
    script_take,
    simulate_earbuds,
    simulate_ocosense,
    simulate_watch_and_glasses,
)
from chew_hub.simulation.wrist import DISHES

WEARERS, MIC_RATE = 40, 8000
# A row of the table, its takes by label, and whether the wearer's cue is reversed, where that is known.
Trial = tuple[str, dict[str, Any], bool | None]


def seeds(is_development: bool) -> range:
    first = 5000 if is_development else 7000
    return range(first, first + WEARERS)


def every_other(people: list[Any], is_development: bool) -> list[Any]:
    return people[not is_development :: 2]


def held(x: np.ndarray, rate: float, name: str) -> Recording:
    return Recording({name: Stream(x.astype(np.float32), rate)})


def sound(path: Path) -> np.ndarray:
    x = resample(next(iter(chew_hub.read(path).streams.values())), MIC_RATE).data[0]
    return x / x.std()


def sides(left: list[np.ndarray], right: list[np.ndarray]) -> dict[str, list[Recording]]:
    return {side: [held(x, MIC_RATE, "mic") for x in own] for side, own in (("left", left), ("right", right))}


def simulated_earbuds(is_development: bool) -> Iterator[Trial]:
    sounds = SoundBank.load(data_folder() / "open", "validation" if is_development else "test")
    cafe = sound(data_folder() / "open" / "noise" / "coffee-shop.ogg")
    for seed in seeds(is_development):
        yield from one_earbud_wearer(Wearer(seed, reversed_cue=seed % 2 == 1), sounds, cafe)


def one_earbud_wearer(wearer: Wearer, sounds: SoundBank, cafe: np.ndarray) -> Iterator[Trial]:
    """False takes have the microphones alone, which leaves the checks least to go on."""
    rng = np.random.default_rng(wearer.seed)
    foods = rng.choice(list(FOODS), 2, replace=False)

    def mic(script: Any) -> np.ndarray:
        return simulate_earbuds(rng, wearer, script, sounds, sensors=["mic"]).streams["mic"].data

    def at_one_ear(takes: list[np.ndarray], noise: np.ndarray) -> list[np.ndarray]:
        """From 20 dB under the chewing to 5 dB over it, and up to 14 dB less inside the ear."""
        ear, level = 2 * rng.integers(2), 10 ** rng.uniform(-1, 0.25)
        mixing = level * np.roll([[rng.uniform(0.2, 1)], [1], [0], [0]], ear, 0)
        pieces = (np.resize(np.roll(noise, rng.integers(len(noise))), x.shape[1]) for x in takes)
        return [x + mixing * x[ear].std() * piece for x, piece in zip(takes, pieces, strict=True)]

    true = {
        side: [simulate_earbuds(rng, wearer, script_take(rng, wearer, side, f, 25), sounds) for f in foods]
        for side in ("left", "right")
    }
    left, right = ([take.streams["mic"].data for take in group] for group in true.values())
    long = [mic(script_take(rng, wearer, "left", food, 42)) for food in foods]
    again = [x[:, : 25 * MIC_RATE] for x in long]
    yield "true: microphones, bone and motion", true, wearer.reversed_cue
    yield "true: microphones alone", sides(left, right), wearer.reversed_cue
    for name in ("bone", "imu"):
        alone = {side: [Recording({name: take.streams[name]}) for take in own] for side, own in true.items()}
        yield f"true: {name} alone", alone, None
    false = {
        "all left": sides(left, again),
        "all left, another food as right": sides([left[0], again[0]], [left[1], again[1]]),
        "all left, café at one ear as right": sides(left, at_one_ear(again, cafe)),
        "all left, hiss at one ear as right": sides(left, at_one_ear(again, rng.normal(size=60 * MIC_RATE))),
        "all left, one take a label cut in two": sides(*(np.split(x, 2, 1) for x in long)),
        "all left, second takes are trimmed copies": sides(*([x, x[:, MIC_RATE // 10 :]] for x in left)),
    }
    for activity in ("still", "talking", "walking"):
        false[f"{activity} as right"] = sides(left, [mic(script_activity(rng, activity, 21)) for _ in foods])
    yield from ((name, takes, None) for name, takes in false.items())


def real_chewing_sound(is_development: bool) -> Iterator[Trial]:
    """Real chewing, 3 to 7 dB louder at the nearer ear, over each earbud's own hiss and gain."""
    paths = [
        *data_folder().glob("open/dinner-chewing/*.flac"),
        *data_folder().glob("check-only/chewing-sounds/*"),
    ]
    size = 20 * MIC_RATE
    pieces = [
        x[at : at + size] for x in map(sound, sorted(paths)) for at in range(0, len(x) - size + 1, size)
    ]
    for rng in map(np.random.default_rng, seeds(is_development)):
        far, hiss = 10 ** (-rng.uniform(3, 7) / 20), 10 ** (-rng.uniform(10, 25) / 20)
        near = np.array([[1], [0.25], [far], [0.25 * far]])
        chosen = [pieces[index] for index in rng.choice(len(pieces), 4, replace=False)]
        for name, shift in (("true: real chewing sound", 2), ("all left, real chewing sound", 0)):
            takes = [
                (np.roll(near, shift * (number // 2), 0) * x / x.std() + rng.normal(0, hiss, (4, size)))
                * (0.01 * 10 ** (rng.uniform(-3, 3, (2, 1)).repeat(2, 0) / 20))
                for number, x in enumerate(chosen)
            ]
            yield name, sides(takes[:2], takes[2:]), None


def glasses_trials(source: str, chewing: Any, other: Any, talking: Any) -> Iterator[Trial]:
    yield f"true: {source}", {"chewing": chewing, "other": other}, None
    yield f"swapped: {source}", {"chewing": other, "other": chewing}, None
    if talking is not None:
        yield f"talking as chewing: {source}", {"chewing": talking, "other": other}, None


def simulated_glasses(is_development: bool) -> Iterator[Trial]:
    for seed in seeds(is_development):
        rng, wearer = np.random.default_rng(seed), Wearer(seed)
        scripts = [script_take(rng, wearer, "left", rng.choice(list(FOODS)), 60) for _ in range(2)]
        scripts += [script_activity(rng, activity, 60) for activity in ("still", "talking", "walking")]
        ordinary = script_activity(rng, "still", 20)
        for activity in ("talking", "faces"):
            ordinary.add(activity, 20)
        chewing, more, still, talking, walking, other = (
            simulate_ocosense(rng, wearer, script) for script in (*scripts, ordinary)
        )
        yield from glasses_trials("simulated", chewing, other, None)
        yield "talking as chewing: simulated", {"chewing": talking, "other": still}, None
        yield "walking as chewing: simulated", {"chewing": walking, "other": still}, None
        yield "chewing as other: simulated", {"chewing": chewing, "other": more}, None


def real_glasses(is_development: bool) -> Iterator[Trial]:
    """The temple sensor's people were never recorded at rest, so a real wearer's expressions are `other`."""
    checks = data_folder() / "check-only"
    faces = chew_hub.read(checks / "ocosense" / "expressions.csv").streams["oco"]
    expressions = np.nan_to_num(faces.data[:4, -60 * round(faces.sampling_rate) :]).cumsum(1)
    for number, path in enumerate(every_other(sorted(checks.glob("five-chews/bend_*.mat")), is_development)):
        cells = next(cells for name, cells in scipy.io.loadmat(path).items() if not name.startswith("__"))
        chewing = np.concatenate([cell.ravel().astype(float) for cell in cells.flat])[None]
        face = scipy.signal.detrend(expressions[[number % 4]])
        other = held(face * chewing.std() / face.std() + chewing.mean(), faces.sampling_rate, "oco")
        yield from glasses_trials("real temple sensor", held(chewing, 128, "oco"), other, None)
    for path in sorted(checks.glob("glasses-proximity/*.csv")):
        stream = chew_hub.pipeline("oco-chewing").preprocess(path).streams["oco"]
        # All three are at rest for their first 10 s and more, and rhythmic from 20 to 100 s.
        rhythmic, rest = (
            held(stream.read_seconds(*span), stream.sampling_rate, "oco") for span in ((30, 60), (0, 12))
        )
        yield from glasses_trials("real proximity sensor", rhythmic, rest, None)


def dish_trials(source: str, first: np.ndarray, second: np.ndarray, rate: float) -> Iterator[Trial]:
    """From a take of each of two dishes."""
    pairs = {
        "true: two dishes": (first, second),
        "a dish and its trimmed copy": (first, first[:, round(rate / 10) :]),
        "a dish cut in two": np.array_split(first, 2, 1),
    }
    for name, (a, b) in pairs.items():
        yield f"{name}, {source}", {"a": held(a, rate, "watch"), "b": held(b, rate, "watch")}, None


def simulated_watch(is_development: bool) -> Iterator[Trial]:
    for seed in seeds(is_development):
        rng = np.random.default_rng(seed)
        first, second, again = (
            simulate_watch_and_glasses(rng, Wearer(seed), [(dish, 180)]).streams["watch"].data
            for dish in rng.choice(list(DISHES), 2, replace=False)[[0, 1, 0]]
        )
        yield from dish_trials("simulated", first, second, 50)
        yield (
            "two sittings of one dish, simulated",
            {"a": held(first, 50, "watch"), "b": held(again, 50, "watch")},
            None,
        )


def real_watch(is_development: bool) -> Iterator[Trial]:
    people: dict[str, dict[str, Recording]] = defaultdict(dict)
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(data_folder() / "open" / "wisdm-watch.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        for person, code, recording in read_wisdm(Path(folder)):
            people[person][ACTIVITIES[code]] = held(
                recording.streams["watch"].data[:, : 180 * 20], 20, "watch"
            )
    pairs = [(a, b) for a, b in product(WISDM_FOODS.values(), repeat=2) if a != b]
    for number, own in enumerate(every_other([people[name] for name in sorted(people)], is_development)):
        yield "true: five dishes, WISDM", {f"my {food}": own[food] for food in WISDM_FOODS.values()}, None
        for pair in (pairs[number], pairs[(number + 9) % len(pairs)]):
            first, second = (own[food] for food in pair)
            yield from dish_trials("WISDM", first.streams["watch"].data, second.streams["watch"].data, 20)
            if "typing" in own:  # One person has none.
                yield "typing as a dish, WISDM", {"a": first, "b": own["typing"]}, None
        for activity in ("writing", "brushing teeth", "sitting"):
            yield "writing, brushing or sitting as a dish, WISDM", {"a": first, "b": own[activity]}, None


SOURCES: dict[str, list[Callable[[bool], Iterator[Trial]]]] = {
    "chewing-side": [simulated_earbuds, real_chewing_sound],
    "oco-chewing": [simulated_glasses, real_glasses],
    "chinese-cuisine": [simulated_watch, real_watch],
}


def measure(task: str, model: str | None, is_development: bool) -> None:
    pipe, outcomes = chew_hub.pipeline(task, model=model), defaultdict[str, Counter[str]](Counter)
    for name, takes, is_reversed in (trial for source in SOURCES[task] for trial in source(is_development)):
        try:
            calibration = pipe.calibrate(takes).model.config.calibration
        except ValueError as error:
            outcomes[name][cause_of(error)] += 1
            continue
        outcomes[name]["accepted"] += 1
        if is_reversed is not None:
            is_right = calibration.get("reversed_cue") == is_reversed
            outcomes["reversed cue told rightly"]["accepted" if is_right else "wrong"] += 1
    for name, counts in outcomes.items():
        total, accepted = counts.total(), counts.pop("accepted", 0)
        row(
            task,
            name,
            f"{accepted} of {total}",
            "; ".join(f"{n} {cause}" for cause, n in counts.most_common()),
        )


def cause_of(error: ValueError) -> str:
    """The start of a refusal's reason, without the takes' names and figures."""
    words = str(error).rpartition("): ")[2].split()
    return " ".join([word for word in words if word.isalpha() and word not in ("take", "of", "and")][:6])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(SOURCES))
    parser.add_argument("--model", help="a checkpoint other than the bundled one, for one task")
    parser.add_argument("--development", action="store_true")
    options = parser.parse_args()
    row("task", "takes", "accepted", "refusals")
    for chosen in options.tasks:
        measure(chosen, options.model, options.development)
