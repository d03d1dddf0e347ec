"""The detector that both sound tasks share."""

import joblib
import numpy as np
import pytest
import soundfile
import soxr
import torch

import chew_hub
from chew_hub.cli import main
from chew_hub.models import EarContrastFeatureExtractor
from chew_hub.simulation import simulate_table
from chew_hub.task import TASKS
from chew_hub.tasks.chewing_side import bundled_recipe as sides
from chew_hub.tasks.speech_eating import bundled_recipe as head
from chew_hub.tasks.speech_eating.head_recipe import HeadRecipe
from chew_hub.training.chew_detector import rounds, scenes, student
from chew_hub.training.chew_detector.sources import open_sources
from tests.plain_wearer import RATE, plain_chewing

SOUND_TASKS = ["speech-eating", "chewing-side"]


@pytest.fixture(scope="module")
def summaries(pipes):
    def summaries(task, sounds, **options):
        options |= {"transcribe": False} if task == "speech-eating" else {}
        return [pipes[task](sound, **options)["summary"] for sound in sounds]

    return summaries


@pytest.fixture(scope="module")
def sources(data):
    return open_sources(data / "open")


def share(summaries):
    return sum(s["chewing_s"] for s in summaries) / sum(s["duration_s"] for s in summaries)


def test_the_two_checkpoints_hold_one_detector(pipes):
    head, earbuds = (pipes[task].model for task in SOUND_TASKS)
    for name, weights in earbuds.detector.named_parameters():
        assert torch.equal(weights, head.get_parameter(name))
    for name in ("chewing_offset", "event_threshold", "event_dip", "default_spacing_s"):
        assert getattr(head.config, name) == getattr(earbuds.config, name)


def test_other_peoples_chewing_is_found_and_counted_alike(summaries, data):
    found = [summaries(task, sorted(data.glob("check-only/chewing-sounds/*"))) for task in SOUND_TASKS]
    assert min(map(share, found)) > 0.84
    for ours, theirs in zip(*found, strict=True):
        assert ours["chew_count"] == pytest.approx(theirs["chew_count"], rel=0.1)


@pytest.mark.parametrize("task", SOUND_TASKS)
def test_meetings_and_new_authors_sounds_are_seldom_chewing(summaries, sources, data, task):
    everyday = [s.clip.samples for s in sources if s.split == "test" and s.everyday_class]
    assert share(summaries(task, everyday, sampling_rate=16_000)) < 0.015
    assert share(summaries(task, sorted(data.glob("check-only/meetings/*")))) < 0.01


@pytest.mark.parametrize("task", SOUND_TASKS)
def test_a_chew_alone_or_a_clock_is_not_counted(summaries, task):
    chewing, times = plain_chewing(0, [("left", 30)])
    rng = np.random.default_rng(0)
    alone, clock = rng.normal(0, 0.002, (2, 30 * RATE))
    at = round(times[20] * RATE)
    alone[at - 2000 : at + 2000] = chewing[0, at - 2000 : at + 2000]
    tick = rng.normal(0, 0.1, 200) * np.geomspace(1, 0.01, 200)
    clock.reshape(-1, RATE * 2 // 3 + 667)[:, :200] += tick
    counts = [s["chew_count"] for s in summaries(task, [chewing[0], alone, clock], sampling_rate=RATE)]
    assert counts == [pytest.approx(len(times), abs=1), 0, 0]


def test_windows_heard_together_or_each_alone_score_the_same(pipe, meal):
    features = dict(pipe.feature_extractor(meal[:, 22 * RATE : 46 * RATE], sampling_rate=RATE))
    with torch.no_grad():
        together, alone = pipe.model.score(features), pipe.model.encode(**features)
    assert together[0].gate.min() < -2 < 2 < together[0].gate.max()
    np.testing.assert_allclose(together[0].gate, alone.gate, atol=1e-3)
    np.testing.assert_allclose(together[1], alone.tracks, atol=1e-3)


def test_bone_times_the_chews_once_the_microphones_have_died(pipe):
    sound, times = plain_chewing(2, [("left", 60)], band=(100, 700))
    bone = soxr.resample(sound[[0, 0, 0, 2, 2, 2]].T, RATE, 1600).T
    sound[:, 30 * RATE :] = 0
    result = pipe({"mic": sound, "bone": bone}, sampling_rate={"mic": RATE, "bone": 1600})
    assert result["summary"]["chew_count"] == pytest.approx(len(times), abs=2)


def test_an_extractor_without_the_detectors_spectra_is_refused(pipe, meal):
    with pytest.raises(ValueError, match="feature extractor of its checkpoint"):
        pipe.model(**EarContrastFeatureExtractor()(meal[:, : 3 * RATE], sampling_rate=RATE))


def test_chews_per_swallow_is_earned_by_fine_tuning_on_real_swallows(pipes, audio_study):
    sound = simulate_table(np.random.default_rng(5), 40)
    task, recipe = TASKS["speech-eating"], HeadRecipe(recogniser="", epochs=1, clips=4, learning_rate=1e-6)
    bundled = pipes["speech-eating"](sound, transcribe=False)
    assert bundled["summary"]["swallow_count"] > 0
    assert bundled["summary"]["chews_per_swallow"] is None
    assert task.pooled([task.row(bundled)] * 2)["chews_per_swallow"] is None

    model, extractor = recipe.train(chew_hub.load_dataset("audio", data_dir=audio_study)["train"])
    tuned = chew_hub.pipeline("speech-eating", model=model, feature_extractor=extractor)(sound)
    ratio = tuned["summary"]["chew_count"] / tuned["summary"]["swallow_count"]
    assert tuned["summary"]["chews_per_swallow"] == pytest.approx(ratio, abs=1e-3)
    assert task.pooled([task.row(tuned), task.row(bundled)])["chews_per_swallow"] == pytest.approx(
        ratio, abs=1e-3
    )

    simulated = chew_hub.load_dataset("simulated-audio", subjects=1, recordings=1, duration_s=20)["train"]
    assert not recipe.train(simulated)[0].config.swallows_hold


def test_no_author_is_in_two_splits(sources):
    credited = {(s.author, s.split) for s in sources if s.kind not in ("noise", "music")}
    assert len(credited) == len(dict(credited)) > 600
    assert {s.kind for s in sources if s.split == "test"} == {
        "swallowing",
        "speech",
        "other",
        "noise",
        "music",
    }


def test_the_recipes_run_and_learn_from_no_other_split(sources, data, tmp_path, monkeypatch):
    for voice in ("it_IT_m_Carlo", "ru_RU_f_IvrvoiceRU"):
        (tmp_path / voice).mkdir()
        soundfile.write(tmp_path / voice / "a.wav", plain_chewing(0, [("left", 2)])[0][0], RATE)
    few, learnt = [*sources[::25], *(s for s in sources if s.kind == "chewing" and s.clip.duration_s < 4)], []
    monkeypatch.setattr(head, "open_sources", lambda folder: few)
    monkeypatch.setattr(rounds, "in_one_codec", lambda source: learnt.append(source) or source)
    monkeypatch.setattr(scenes, "SHARD", 20)
    monkeypatch.setattr(student, "SHARD", 20)
    settings = [f"sounds={data / 'open'}", f"prompts={tmp_path}", "scenes=30", "epochs=1"]
    command = ["train", "speech-eating", "--recipe", "bundled", "--without-recogniser"]
    assert main([*command, *(f"--set={s}" for s in settings), "--out", str(tmp_path / "head")]) == 0
    assert {s.split for s in few} == {"train", "validation", "test"}
    assert {(s.kind, s.split) for s in learnt if s.split != "train"} == {("chewing", "validation")}

    monkeypatch.setattr(sides, "_ANCHOR_WEARERS", 1)
    recipe = sides.BundledChewingSide(str(data / "open"), str(tmp_path / "head"), sides="bundled")
    monkeypatch.setattr(sides, "open_sources", lambda folder: few)
    with joblib.parallel_config("sequential"):
        model, _ = recipe.train()
    trained = chew_hub.pipeline("speech-eating", model=tmp_path / "head").model
    assert trained.config.vocabulary[:6] == ["", "", "", "", " ", "E"]
    assert torch.equal(model.detector.chewing.weight, trained.chewing.weight)
    assert not model.encoders["mic"].gate.weight.any()
