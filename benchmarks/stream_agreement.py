"""How far `stream` agrees with the offline result, in chunks of one second.

python -m benchmarks.stream_agreement
"""

import tarfile
import tempfile
from collections.abc import Iterable
from typing import Any

import numpy as np

import chew_hub
from benchmarks.chinese_cuisine_accuracy import UNTRIED_MEMBER, member_alone
from benchmarks.common import data_folder, labels_of, row
from benchmarks.speech_eating_accuracy import held_out, spliced
from chew_hub.metrics.cer import CharacterErrorRate
from chew_hub.metrics.event_f1 import EventF1
from chew_hub.sensors.devices import SIDES
from chew_hub.sensors.rows import from_row
from chew_hub.simulation import (
    Wearer,
    script_day,
    script_meal,
    script_take,
    simulate_earbuds,
    simulate_ocosense,
)
from chew_hub.tasks.chewing_side.paper_recipe import ChompRecipe
from chew_hub.tasks.chinese_cuisine.bundled_recipe import left_out_people
from chew_hub.training.windows import rows_by_subject


def compare(name: str, pipe: Any, signals: Iterable[np.ndarray], rate: int) -> None:
    offline, live = [], []
    for x in signals:
        offline.append(pipe(x, sampling_rate=rate))
        updates = list(
            pipe.stream((x[:, at : at + rate] for at in range(0, x.shape[1], rate)), sampling_rate=rate)
        )
        live.append(
            {key: [part for update in updates for part in update[key]] for key in ("windows", "events")}
        )
    labels = [np.array(labels_of(results)) for results in (live, offline)]
    found, wanted = ([result["events"] for result in results] for results in (live, offline))
    texts = [
        [" ".join(e["text"] for e in events if "text" in e) for events in own] for own in (found, wanted)
    ]
    middles = [
        [{**e, "start": (e["start"] + e["end"]) / 2, "end": (e["start"] + e["end"]) / 2} for e in events]
        for events in found
    ]
    row(
        name,
        f"{pipe.stream_delay_s():.1f} s",
        float(np.mean(labels[0] == labels[1])) if len(labels[0]) else None,
        EventF1().compute(predictions=middles, references=wanted)["any_label_f1"],
        CharacterErrorRate().compute(predictions=texts[0], references=texts[1])["cer"],
    )


def earbuds() -> None:
    rng, wearer = np.random.default_rng(0), Wearer(50)
    takes = {
        side: [
            simulate_earbuds(rng, wearer, script_take(rng, wearer, side, food, 25), sensors=["mic"])
            for food in ("almonds", "bread")
        ]
        for side in SIDES
    }
    meals = [
        simulate_earbuds(rng, wearer, script_meal(rng, wearer, 300, 0.6), sensors=["mic"]).streams["mic"].data
        for _ in range(2)
    ]
    compare("chewing-side, calibrated", chew_hub.pipeline("chewing-side").calibrate(takes), meals, 8000)
    study = chew_hub.load_dataset(
        "simulated-earbuds", subjects=4, duration_s=8, conditions=["quiet"], sensors=["mic"]
    )["train"]
    model, extractor = ChompRecipe(("mic",), single_epochs=6, batch_size=16).train(study)
    paper = chew_hub.pipeline("chewing-side", model=model, feature_extractor=extractor)
    compare("CHOMP, running statistics", paper, meals, 8000)
    paper.feature_extractor = extractor.for_wearer(
        extractor.prepare(take) for own in takes.values() for take in own
    )
    compare("CHOMP, the calibration takes' statistics", paper, meals, 8000)


def watch() -> None:
    """One member of the bundled checkpoint, on people that it never met.

    A day is one person's 18 real activities in random order, for 1 to 3 minutes each.
    """
    with (
        tempfile.TemporaryDirectory() as folder,
        tarfile.open(data_folder() / "open" / "wisdm-watch.tar.xz") as archive,
    ):
        archive.extractall(folder, filter="data")
        study = chew_hub.load_dataset("wisdm", data_dir=folder, cache_dir=folder + "/cache")["train"]
        test = study.select(
            np.flatnonzero(np.isin(study["subject"][:], left_out_people(study, UNTRIED_MEMBER)))
        )
        pipe = member_alone(chew_hub.pipeline("chinese-cuisine"), UNTRIED_MEMBER)
        rng, days = np.random.default_rng(0), []
        for rows in rows_by_subject(test):
            parts = [
                from_row(row).streams["watch"].data[:, : rng.integers(1200, 3600)] for row in rows.shuffle(0)
            ]
            days.append(np.concatenate(parts, 1))
    compare("chinese-cuisine", pipe, days, 20)


if __name__ == "__main__":
    row("Model", "Delay", "Windows that agree", "Event F1", "CER")
    earbuds()
    rng = np.random.default_rng(0)
    day = simulate_ocosense(rng, Wearer(0), script_day(rng, Wearer(0), 4 * 3600, meals=3)).streams["oco"].data
    compare("oco-chewing", chew_hub.pipeline("oco-chewing"), [day], 50)
    dinner = np.concatenate([clip.samples for clip in spliced(held_out())[:6]])[None]
    compare("speech-eating", chew_hub.pipeline("speech-eating"), [dinner], 16_000)
    watch()
