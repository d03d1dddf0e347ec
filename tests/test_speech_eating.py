import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
import transformers
from rapidfuzz.distance import Levenshtein

import chew_hub
from chew_hub.metrics.event_f1 import EventF1
from chew_hub.models.speech import encoder
from chew_hub.simulation import simulate_table
from tests.conftest import TINY_ENCODER

RATE = 16_000


@pytest.fixture(scope="module")
def pipe(pipes):
    return pipes["speech-eating"]


@pytest.fixture(scope="module")
def sentences(data):
    folder = data / "open" / "librispeech"
    table = (
        pd.read_csv(folder / "metadata.csv")
        .query("speaker == 1116 or duration < 4")
        .sort_values("duration")[5:9]
    )
    return [
        (soundfile.read(folder / row.file_name, dtype="float32")[0], row.text) for row in table.itertuples()
    ]


@pytest.fixture(scope="module")
def dinner(data, sentences, pipe):
    """Two sentences, real chewing, two more sentences; and where each part begins."""
    chewing = pipe.feature_extractor(chew_hub.read(data / "open" / "dinner-chewing" / "cabbage.flac"))[
        "input_values"
    ][0, : 8 * RATE].numpy()
    parts = [
        sentences[0][0],
        sentences[1][0],
        0.03 * chewing / chewing.std(),
        sentences[2][0],
        sentences[3][0],
    ]
    return np.concatenate(parts), np.cumsum([0, *map(len, parts)]) / RATE


def of(result, *labels):
    return [event for event in result["events"] if event["label"] in labels]


def test_words_and_chews_are_each_where_they_happened(pipe, sentences, dinner):
    sound, starts = dinner
    result = pipe(sound, sampling_rate=RATE)
    said = " ".join(text for _, text in sentences)
    assert Levenshtein.distance(result["text"], said) <= 0.02 * len(said)
    assert " ".join(word["text"] for word in of(result, "word")) == result["text"]
    assert not [word for word in of(result, "word") if starts[2] < word["start"] < starts[3]]
    assert all(starts[2] - 0.3 < chew["start"] < starts[3] + 0.3 for chew in of(result, "chew"))
    assert 1 <= result["summary"]["chew_count"] / 8 <= 2.2
    assert 0.5 < result["summary"]["speech_s"] / (starts[-1] - 8) <= 1
    json.dumps(result, allow_nan=False)


def test_word_times_agree_with_the_stock_pipeline(pipe, sentences):
    stock = transformers.pipeline("automatic-speech-recognition", model=pipe.model.config.recogniser)
    theirs, ours = (
        stock(sentences[3][0], return_timestamps="word")["chunks"],
        of(pipe(sentences[3][0], sampling_rate=RATE), "word"),
    )
    assert [word["text"] for word in ours] == [word["text"] for word in theirs]
    np.testing.assert_allclose(
        [(w["start"], w["end"]) for w in ours], [w["timestamp"] for w in theirs], atol=0.07
    )


@pytest.mark.parametrize("chunk_s", [3.0, 4.3])
def test_nothing_is_doubled_or_lost_at_chunk_edges(pipe, dinner, chunk_s):
    whole, cut = (pipe(dinner[0], sampling_rate=RATE, chunk_s=seconds) for seconds in (60, chunk_s))
    assert len(of(cut, "word")) == len(of(whole, "word"))
    assert Levenshtein.distance(whole["text"], cut["text"]) <= 2
    np.testing.assert_allclose(
        *([chew["start"] for chew in of(result, "chew")] for result in (whole, cut)), atol=0.05
    )


def test_without_transcribing_the_recogniser_is_never_loaded_and_events_are_the_same(pipe, dinner):
    private = chew_hub.pipeline("speech-eating", transcribe=False)
    silent, spoken = private(dinner[0], sampling_rate=RATE), pipe(dinner[0], sampling_rate=RATE)
    assert private.model.recogniser is None
    assert "text" not in json.dumps(silent)
    assert silent["events"] == of(spoken, "chew", "swallow") != []
    assert silent["summary"] == spoken["summary"]


def test_beam_search_and_plain_float32_give_the_greedy_words(pipe, sentences, monkeypatch):
    greedy = pipe(sentences[0][0], sampling_rate=RATE)
    assert pipe(sentences[0][0], sampling_rate=RATE, beam_size=100)["text"] == greedy["text"] != ""
    monkeypatch.setattr(encoder, "has_fast_bfloat16", lambda device: False)
    monkeypatch.setattr(encoder, "runs_in_integers", lambda model: False)
    assert pipe({"array": sentences[0][0], "sampling_rate": RATE})["text"] == greedy["text"]


def test_a_saved_checkpoint_is_whole_without_network_or_cache(pipe, sentences, tmp_path):
    pipe.save_pretrained(tmp_path / "whole")
    soundfile.write(tmp_path / "said.wav", sentences[0][0], RATE)
    program = """
import os, sys
os.environ.update(HF_HUB_OFFLINE="1", HF_HOME="empty", HF_HUB_CACHE="empty")
sys.modules.update(torchaudio=None, speechbrain=None)
import chew_hub
print(chew_hub.pipeline("speech-eating", model="whole")("said.wav")["text"])
"""
    output = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert output.stdout.strip() == pipe(tmp_path / "said.wav")["text"] != ""


def test_the_front_end_sums_channels_and_removes_what_is_under_100_hz(pipe):
    time = np.arange(44_100) / 44_100
    channels = np.stack([np.sin(2 * np.pi * hz * time) for hz in (20, 500, 1000)])
    heard = pipe.feature_extractor(channels, sampling_rate=44_100)["input_values"][0].numpy()
    spectrum = np.abs(np.fft.rfft(heard)) / (RATE / 2)
    assert len(heard) == RATE
    np.testing.assert_allclose(spectrum[[20, 500, 1000]], [0, 1, 1], atol=0.02)


def test_a_synthetic_meal_is_counted_at_any_gain(pipe):
    meal = simulate_table(np.random.default_rng(5), 90)
    sound, truth = meal.streams["audio"].data, [i._asdict() for i in meal.intervals if i.label != "speech"]
    loud, faint = (pipe(sound * gain, sampling_rate=RATE, transcribe=False) for gain in (1e4, 1e-4))
    assert EventF1().compute(predictions=[loud["events"]], references=[truth])["any_label_f1"] > 0.9
    assert [event["start"] for event in loud["events"]] == [event["start"] for event in faint["events"]]


def test_noise_holds_no_events_or_words_and_only_long_flat_stretches_are_missing(pipe):
    sound = np.random.default_rng(0).normal(0, 1e-3, 30 * RATE)
    sound[2 * RATE : 4 * RATE] = sound[15 * RATE : 25 * RATE] = 0
    result = pipe(sound, sampling_rate=RATE)
    assert (result["events"], result["text"], result["summary"]["chews_per_swallow"]) == ([], "", None)
    assert result["summary"]["missing_s"] == pytest.approx(10, abs=0.05)


def test_live_words_are_the_offline_ones(pipe, dinner):
    updates = list(pipe.stream(np.array_split(dinner[0], 100), sampling_rate=RATE))
    assert sum(bool(update["text"]) for update in updates) > 1
    live = " ".join(update["text"] for update in updates if update["text"])
    assert Levenshtein.distance(live, pipe(dinner[0], sampling_rate=RATE)["text"]) <= 2


def test_the_quick_encoder_is_the_stock_one_and_follows_its_weights(monkeypatch):
    monkeypatch.setattr(encoder, "has_fast_bfloat16", lambda device: False)
    stock = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(**TINY_ENCODER)).eval()
    sound = torch.randn(8000)
    for _ in range(2):
        with torch.no_grad():
            stock.feature_extractor.conv_layers[0].layer_norm.bias.normal_()
            torch.testing.assert_close(
                encoder.run_fast(stock, sound),
                stock(encoder.encoder_input(sound[None]))[0][0],
                atol=1e-4,
                rtol=0,
            )
