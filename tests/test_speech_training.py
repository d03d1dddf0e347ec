from dataclasses import replace

import numpy as np
import pytest
import soundfile
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoConfig, AutoModel, TrainerState, set_seed

import chew_hub
from chew_hub import Interval
from chew_hub.cli import main
from chew_hub.models import (
    FrozenCtcForSpeechEating,
    JointCtcConfig,
    JointCtcForSpeechEating,
    SpeechEatingFeatureExtractor,
)
from chew_hub.simulation.clips import Clip
from chew_hub.tasks.speech_eating.head_recipe import HeadRecipe
from chew_hub.tasks.speech_eating.paper_recipe import METHODS, JointCtcRecipe, stage_examples
from chew_hub.training.folds import cross_validate
from chew_hub.training.speech.corpus import Corpus
from chew_hub.training.speech.examples import collate, example_of
from chew_hub.training.speech.optimiser import Annealing, HeadAndEncoder
from chew_hub.training.speech.segments import Sources, augmented, label_initiated_segment
from tests.conftest import TINY_ENCODER

RATE = 16_000


def tone(hz, seconds):
    return (0.3 * np.sin(2 * np.pi * hz * np.arange(round(seconds * RATE)) / RATE)).astype(np.float32)


def meal_clip(seconds=30):
    """A beep in the middle of each labelled chew."""
    sound, chews = (
        np.zeros(seconds * RATE, np.float32),
        [Interval(t, t + 0.4, "chew") for t in np.arange(0.5, seconds - 1, 0.7)],
    )
    for chew in chews:
        at = round((chew.start + 0.15) * RATE)
        sound[at : at + RATE // 10] = tone(3000, 0.1)
    return Clip(sound, tuple(chews), ("<chew>",) * len(chews))


SOURCES = Sources(
    [
        Clip(tone(300, seconds), (Interval(0, seconds, "speech"),), tuple("ab"))
        for seconds in (1.5, 2, 3, 4, 6, 8, 9.5, 12)
    ],
    [meal_clip()],
)


@pytest.fixture(scope="module")
def study(audio_study):
    return chew_hub.load_dataset("audio", data_dir=audio_study)["train"]


def test_three_chews_are_three_tokens_and_a_transcript_stays_text(study):
    corpus = Corpus.of(study, SpeechEatingFeatureExtractor())
    config = JointCtcConfig(vocabulary=corpus.vocabulary)
    said, eaten = (example_of(clip, config)["labels"].tolist() for clip in corpus.clips[:2])
    chew = len(corpus.vocabulary)
    assert "".join(corpus.vocabulary[token] for token in said) == "#1 costs $2 <chew>"
    assert eaten == [chew, chew, chew, chew + 1]


def test_a_segment_starts_at_its_label_and_cuts_no_event():
    clip = meal_clip()
    for index, chew in enumerate(clip.intervals):
        segment = label_initiated_segment(clip, index)
        first = round(chew.start * RATE)
        np.testing.assert_array_equal(segment.samples, clip.samples[first : first + len(segment.samples)])
        assert segment.intervals[0].start == 0
        assert segment.intervals[-1].end <= segment.duration_s <= 10.001
        assert len(segment.tokens) == min(14, len(clip.intervals) - index)


@given(st.integers(0, 10_000))
def test_concatenation_is_ten_seconds_in_order_with_true_times_through_augmentation(seed):
    rng = np.random.default_rng(seed)
    clip = SOURCES.concatenation(rng, seed)
    assert len(clip.samples) == 10 * RATE
    assert "".join(clip.tokens).replace(" ", "") == "".join(
        "ab" if i.label == "speech" else "<chew>" for i in sorted(clip.intervals)
    )
    for start, end, label in clip.intervals:
        middle = round((start + end) / 2 * RATE)
        assert (
            np.abs(np.fft.rfft(clip.samples[middle - 400 : middle + 400])).argmax() * 20
            == {"chew": 3000, "speech": 300}[label]
        )
    changed = augmented(rng, clip)
    assert changed.intervals[-1].end / changed.duration_s == pytest.approx(clip.intervals[-1].end / 10)
    assert (changed.samples == 0).sum() >= 1000


def test_synthetic_examples_are_balanced_seeded_and_new_each_epoch():
    examples = stage_examples(SOURCES, "synthetic", JointCtcConfig(), 200, augments=False)
    clips = [examples.clip(index) for index in range(200)]
    speech_s = sum(i.end - i.start for clip in clips for i in clip.intervals if i.label == "speech")
    eating_s = 0.7 * sum(clip.tokens.count("<chew>") for clip in clips)
    assert 0.4 < speech_s / (speech_s + eating_s) < 0.6
    assert {(clip.tokens[0], clip.tokens[-1]) for clip in clips} >= {("a", "<chew>"), ("<chew>", "b")}
    np.testing.assert_array_equal(examples.clip(3).samples, clips[3].samples)
    examples.epoch = 1
    assert not np.array_equal(examples.clip(3).samples, clips[3].samples)


def test_the_two_optimisers_match_torchs_own_and_anneal_as_in_the_paper():
    model, twin = (
        JointCtcForSpeechEating(JointCtcConfig(encoder=TINY_ENCODER, head_width=8)).eval() for _ in range(2)
    )
    twin.load_state_dict(model.state_dict())
    ours = HeadAndEncoder(model, 1.0, 1e-4)
    theirs = [
        torch.optim.Adadelta(twin.head.parameters(), 1.0, 0.95, 1e-8),
        torch.optim.Adam(twin.encoder.parameters(), 1e-4),
    ]
    for _ in range(2):
        for network, optimisers in ((model, [ours]), (twin, theirs)):
            network.zero_grad()
            network(torch.tensor(tone(300, 1))[None], labels=torch.tensor([[1, 2]])).loss.backward()
            for optimiser in optimisers:
                optimiser.step()
    torch.testing.assert_close(model.state_dict(), twin.state_dict(), atol=3e-5, rtol=0)
    log = [{"eval_loss": loss} for loss in (2, 1, 0.999, 0.5, 0.6)]
    Annealing(ours).on_epoch_begin(None, TrainerState(log_history=log), None, ours)
    assert [group["lr"] for group in ours.param_groups] == pytest.approx([0.8**2, 1e-4 * 0.9**2])


@pytest.mark.parametrize("method", METHODS)
def test_each_method_trains_all_but_the_feature_extractor(study, encoder, method):
    model, _ = JointCtcRecipe(method, encoder, epochs=1, clips=2, batch_size=2, settings="paper").train(study)
    before, after = AutoModel.from_pretrained(encoder).state_dict(), model.encoder.state_dict()
    assert {name.split(".")[0] for name in after if not after[name].equal(before[name])} == {
        "feature_projection",
        "encoder",
    }


# Of the 12 test events, the paper's settings miss a few, and which depends on the processor's rounding.
@pytest.mark.parametrize(
    ("settings", "epochs", "clips", "least_f1"), [("paper", 3, 300, 0.5), ("frozen", 12, 60, 0.8)]
)
def test_the_joint_model_learns_when_events_happen_from_their_order_alone(
    settings, epochs, clips, least_f1, tmp_path, monkeypatch
):
    def spectra(model, samples):
        """In place of a pretrained encoder's states: a random one that is frozen hides which beep it was."""
        bands = torch.fft.rfft(samples.view(-1, 320)).abs()[:, :160].view(-1, 1, 32, 5).sum(3)
        return (bands / bands.max()).sqrt().expand(-1, 3, -1)

    monkeypatch.setattr(FrozenCtcForSpeechEating, "states", spectra)
    # Untrained, only a group-normalised encoder keeps a beep louder than the noise.
    set_seed(0)
    AutoModel.from_config(AutoConfig.for_model(**TINY_ENCODER)).save_pretrained(
        encoder := str(tmp_path / "encoder")
    )
    for person in range(4):
        rng = np.random.default_rng(person)
        for take in range(3):
            sound, lines = rng.normal(0, 0.003, 3 * RATE), []
            for start in np.cumsum(rng.uniform(0.4, 0.6, 4)):
                label = str(rng.choice(["chew", "swallow"]))
                sound[round((start + 0.1) * RATE) :][: RATE // 20] += tone(
                    {"chew": 3000, "swallow": 400}[label], 0.05
                )
                lines.append(f"{start}\t{start + 0.25}\t{label}\n")
            (tmp_path / f"P{person}").mkdir(exist_ok=True)
            soundfile.write(tmp_path / f"P{person}" / f"{take}.wav", sound, RATE)
            (tmp_path / f"P{person}" / f"{take}.txt").write_text("".join(lines))
    recipe = JointCtcRecipe(
        "A2", encoder, epochs=epochs, clips=clips, batch_size=4, encoder_learning_rate=1e-3, settings=settings
    )
    scores = cross_validate(chew_hub.load_dataset("audio", data_dir=tmp_path)["train"], recipe, first=1)
    assert min(scores["pooled"]["f1"].values()) > least_f1


def test_the_joint_model_decodes_its_own_tokens_in_japanese(data, encoder, tmp_path, monkeypatch):
    folder = data / "open" / "common-voice-ja"
    settings = ["--set", "method=A1", "--set", f"encoder={encoder}", "--set", "epochs=1", "--set", "clips=2"]
    settings += ["--set", "settings=paper"]
    assert (
        main(
            [
                "train",
                "speech-eating",
                f"speech:{folder}",
                "--recipe",
                "paper",
                *settings,
                "--out",
                str(tmp_path / "ja"),
            ]
        )
        == 0
    )
    pipe = chew_hub.pipeline("speech-eating", model=tmp_path / "ja")
    ids = {token: index for index, token in enumerate([*pipe.model.config.vocabulary, "chew", "swallow"])}
    path = torch.zeros(100, dtype=torch.long)
    for frame, token in {
        10: "人",
        11: "人",
        14: "間",
        30: "chew",
        31: "chew",
        40: "chew",
        50: "chew",
        60: "swallow",
        80: "と",
    }.items():
        path[frame] = ids[token]
    monkeypatch.setattr(
        pipe.model.head, "forward", lambda hidden: 20.0 * torch.nn.functional.one_hot(path, len(ids))
    )
    for beam_size in (1, 100):
        result = pipe(tone(300, 2), sampling_rate=RATE, beam_size=beam_size)
        assert result["text"] == "人間と"
        assert [event.get("text", event["label"]) for event in result["events"]] == [
            "人間",
            *["chew"] * 3,
            "swallow",
            "と",
        ]
        assert result["events"][-1]["start"] == 1.6


def test_the_shizuoka_layout_keeps_its_sides_and_its_contact_channels(tmp_path):
    for take, person in (("001_CBG", "MAN01"), ("002_RTZ_1", "FXY02")):
        for channel in range(1, 6):
            soundfile.write(
                tmp_path / f"{take}_22k_{person}_{channel}.wav", np.full(22_050, channel / 8), 22_050
            )
        (tmp_path / f"._{take}_22k_{person}_2.wav").write_text("junk")
        (tmp_path / f"{take}_{person}_01.txt").write_text(
            "0.1 0.2 left\n0.3 0.4 right\n0.5 0.6 noise\n0.7 0.9 swallow\n"
        )
    study = chew_hub.load_dataset("shizuoka", data_dir=tmp_path)["train"]
    assert [(row["subject"], row["food"], row["condition"]) for row in study] == [
        ("MAN01", "cbg", "test"),
        ("FXY02", "rtz", "train"),
    ]
    assert [channel[0] * 8 for channel in study[0]["streams"][0]["samples"]] == [2, 3, 4, 5]
    assert [interval["label"] for interval in study[0]["intervals"]] == ["left", "right", "noise", "swallow"]
    extractor = SpeechEatingFeatureExtractor()
    assert Corpus.of(study, extractor).clips[0].tokens == ("<chew>", "<chew>", "<swallow>")
    assert Corpus.of(study, extractor, ["left", "right", "swallow"]).clips[0].tokens == (
        "<left>",
        "<right>",
        "<swallow>",
    )


def test_sound_without_any_label_is_not_taken_for_silence(tmp_path):
    soundfile.write(tmp_path / "a.wav", tone(300, 1), RATE)
    with pytest.raises(ValueError, match=r"a\.wav: has no transcript and no labels"):
        HeadRecipe().train(chew_hub.load_dataset("audio", data_dir=tmp_path)["train"])


@pytest.mark.parametrize("labels", ["strong", "weak"])
def test_the_head_is_scored_on_new_people_beside_a_metronome(labels, tmp_path):
    study = chew_hub.load_dataset("simulated-audio", subjects=2, recordings=2, duration_s=20)["train"]
    recipe = HeadRecipe(labels=labels, recogniser="", epochs=1, clips=48, learning_rate=1e-4)
    scores = cross_validate(study, recipe, first=1)
    assert scores["pooled"]["f1"]["chew"] > max(0.8, scores["baseline"]["pooled"]["f1"]["chew"])

    # The bundled weights pass that untrained. With chews and swallows swapped, only learning helps.
    start = chew_hub.pipeline("speech-eating")
    start.model.config.update({"id2label": {0: "swallow", 1: "chew"}, "label2id": {"swallow": 0, "chew": 1}})
    start.save_pretrained(tmp_path, with_recogniser=False)
    model, extractor = replace(recipe, start=str(tmp_path), clips=160, learning_rate=5e-3).train(
        study.take(2)
    )
    clips = Corpus.of(study.skip(2), extractor).clips
    before, after = (
        one(**collate([example_of(replace(c, is_timed=labels == "strong"), one.config) for c in clips])).loss
        for one in (start.model, model)
    )
    assert after < 0.7 * before
