import gc
import tracemalloc

import numpy as np
import pytest

import chew_hub
from chew_hub.models import ChompConfig, ChompFeatureExtractor, ChompForChewingSide
from chew_hub.simulation import Wearer, script_day, script_meal, simulate_earbuds, simulate_ocosense
from chew_hub.task import TASKS
from tests.cases import CASES
from tests.plain_wearer import RATE


def chunks_of(x, size):
    return (x[:, start : start + size] for start in range(0, x.shape[1], size))


def joined(updates):
    updates = list(updates)
    return updates[-1] | {
        name: [part for update in updates for part in update[name]]
        for name in ("windows", "segments", "events")
    }


def agreement(one, other):
    assert [window["start"] for window in one["windows"]] == [window["start"] for window in other["windows"]]
    return np.mean([a["label"] == b["label"] for a, b in zip(one["windows"], other["windows"], strict=True)])


@pytest.mark.parametrize("task", TASKS)
def test_any_chunking_gives_the_offline_result_within_the_stated_delay(pipes, task):
    case, pipe = CASES[task](), pipes[task]
    x = np.insert(case.x, [case.x.shape[1] // 2] * 12 * case.rate, np.nan, axis=1)
    options = {"sampling_rate": case.rate, **case.options}
    offline, size = pipe(x, **options), case.rate // 10
    updates = list(pipe.stream(chunks_of(x, size), **options))
    for update in updates:
        for part in update["windows"] or update["events"]:
            assert update["summary"]["duration_s"] - part["end"] <= pipe.stream_delay_s() + 0.101
    live = joined(updates)
    assert not offline["windows"] or agreement(live, offline) >= 0.97
    assert live["summary"][case.measure] == pytest.approx(offline["summary"][case.measure], rel=0.03)
    assert live["summary"]["missing_s"] == offline["summary"]["missing_s"]
    assert live["summary"].get("chew_count", 0) == sum(event["label"] == "chew" for event in live["events"])
    assert sorted(part["label"] for part in live["segments"]) == sorted(
        part["label"] for part in offline["segments"]
    )
    assert (np.diff([event["start"] for event in live["events"]]) > 0.1).all()
    others = [
        [x],
        (chunk.T for chunk in chunks_of(x, 37 + case.rate)),
        chunks_of(x, 7 if case.is_sound else 1),
    ]
    for chunks in others:
        again = joined(pipe.stream(chunks, **options))
        assert not offline["windows"] or agreement(again, live) == 1
        assert again["summary"][case.measure] == pytest.approx(live["summary"][case.measure], abs=1)


def test_a_calibrated_wearers_sides_from_several_streams(calibrated):
    rng = np.random.default_rng(0)
    meal = simulate_earbuds(rng, Wearer(0), script_meal(rng, Wearer(0), 90, 0.7))
    arrays, rates = (
        {name: getattr(stream, key) for name, stream in meal.streams.items()}
        for key in ("data", "sampling_rate")
    )
    chunks = (
        {
            name: x[:, round(k * rates[name] / 4) : round((k + 1) * rates[name] / 4)]
            for name, x in arrays.items()
        }
        for k in range(360)
    )
    live, offline = joined(calibrated.stream(chunks, sampling_rate=rates)), calibrated(meal)
    assert agreement(live, offline) >= 0.97
    assert live["summary"]["left_share_interval"] == pytest.approx(
        offline["summary"]["left_share_interval"], abs=0.03
    )


def test_a_meal_is_told_once_it_is_over(pipes):
    rng = np.random.default_rng(1)
    x = simulate_ocosense(rng, Wearer(1), script_day(rng, Wearer(1), 3600, meals=1)).streams["oco"].data
    updates = list(pipes["oco-chewing"].stream(chunks_of(x, 3000), sampling_rate=50))
    (live,), (offline,) = joined(updates)["segments"], pipes["oco-chewing"](x, sampling_rate=50)["segments"]
    assert live["chew_count"] == pytest.approx(offline["chew_count"], rel=0.02)
    assert (live["start"], live["end"]) == pytest.approx((offline["start"], offline["end"]), abs=1)
    told_s = next(update for update in updates if update["segments"])["summary"]["duration_s"]
    assert told_s < live["end"] + 300 < 3600


def test_the_papers_model_standardises_as_it_goes(meal):
    model, seen = ChompForChewingSide(ChompConfig(sensors=["mic"])), []
    model.backbones["mic"].register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].numpy()))
    pipe = chew_hub.pipeline("chewing-side", model=model, feature_extractor=ChompFeatureExtractor(["mic"]))
    # 20 dB quieter from halfway, which shows only beside the statistics of what came before.
    x = meal[:, : 24 * RATE] * np.repeat([1, 0.1], 12 * RATE)
    live = joined(pipe.stream(chunks_of(x, RATE), sampling_rate=RATE))
    assert len(live["windows"]) == 23
    assert "stream so far" in live["summary"]["notes"][0]
    assert (seen[0].mean(), seen[0].std()) == pytest.approx((0, 1), abs=0.01)
    assert np.concatenate(seen)[-8:].mean() < -0.4


@pytest.mark.parametrize("task", TASKS)
def test_memory_does_not_grow(pipes, task):
    case, held = CASES[task](), []

    def chunks():
        for _ in range(7):
            yield from chunks_of(case.x, 5 * case.rate)
            yield np.full((len(case.x), (10 if case.is_sound else 240) * case.rate), np.nan, np.float32)
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])

    gc.freeze()  # Or each collection would search all of torch.
    tracemalloc.start()
    try:
        for _ in pipes[task].stream(chunks(), sampling_rate=case.rate, **case.options):
            pass
    finally:
        tracemalloc.stop()
        gc.unfreeze()
    assert held[-1] - held[2] < max(150_000, case.x.nbytes / 2)


def test_a_reused_buffer_and_integer_sound_are_safe(pipe, meal):
    whole, buffer = np.rint(meal[:, : 12 * RATE] * 30_000).astype(np.int16), np.empty((4, 800), np.int16)

    def refilled():
        for chunk in chunks_of(whole, 800):
            buffer[:] = chunk
            yield buffer

    assert (
        joined(pipe.stream(refilled(), sampling_rate=RATE))["windows"]
        == pipe(whole, sampling_rate=RATE)["windows"]
    )


@pytest.mark.parametrize(
    ("chunks", "rate", "message"),
    [
        ([np.ones((8, 500))], None, "sampling_rate="),
        ([], 50, "minimum"),
        ([np.ones((8, 50))], 50, "minimum"),
        ([np.ones((8, 50)), np.ones((7, 50))], 50, "first chunk had 8"),
        ([np.ones((5, 3))], 50, "either way round"),
    ],
)
def test_bad_chunks_are_refused(pipes, chunks, rate, message):
    with pytest.raises(ValueError, match=message):
        list(pipes["oco-chewing"].stream(chunks, sampling_rate=rate))
