import json
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
import soundfile
import torch
from rapidfuzz.distance import Levenshtein
from safetensors.torch import save_file
from transformers import AutoConfig, AutoModel, AutoModelForCTC, Wav2Vec2CTCTokenizer, set_seed

import chew_hub
from chew_hub.cli import main
from chew_hub.decoding.mouth_sounds import find_chew_sounds
from chew_hub.export import export_onnx
from chew_hub.models import FrozenCtcForSpeechEating, JointCtcForSpeechEating
from chew_hub.models.speech import encoder as encoders
from chew_hub.models.speech.integer_encoder import IntegerEncoder
from chew_hub.models.speech.whisper import whisper_words
from chew_hub.task import pipeline_for
from chew_hub.tasks.speech_eating.paper_recipe import JointCtcRecipe
from tests.conftest import TINY_ENCODER

RATE = 16_000
LARGE = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}
FAMILIES = {
    "wavlm": {"model_type": "wavlm"},
    "hubert": {"model_type": "hubert"},
    "xls-r": LARGE,
    "mms": LARGE | {"adapter_attn_dim": 4},
}
TOKENS = {"<pad>": 0, "<s>": 1, "</s>": 2, "<unk>": 3, "|": 4, "C": 5, "O": 6}
SOUND = np.random.default_rng(0).normal(0, 0.1, RATE).astype(np.float32)


def tiny_ctc(folder, tokens=TOKENS, **settings):
    set_seed(0)
    model = AutoModelForCTC.from_config(AutoConfig.for_model(**TINY_ENCODER | settings, vocab_size=7)).eval()
    model.save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps(tokens))
    language = {} if tokens is TOKENS else {"target_lang": "eng"}
    Wav2Vec2CTCTokenizer(folder / "vocab.json", **language).save_pretrained(folder)
    return model


@pytest.fixture(scope="module")
def study(audio_study):
    return chew_hub.load_dataset("audio", data_dir=audio_study)["train"]


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_of_encoder_trains_and_transcribes_as_it_does_alone(family, tmp_path, monkeypatch):
    monkeypatch.setattr(encoders, "has_fast_bfloat16", lambda device: False)
    stock, sound = tiny_ctc(tmp_path / "in", **FAMILIES[family]), torch.from_numpy(SOUND)
    with torch.no_grad():
        expected = stock(encoders.encoder_input(sound[None])).logits[0]
    torch.testing.assert_close(encoders.run_fast(stock, sound), expected, atol=1e-4, rtol=0)

    frozen = FrozenCtcForSpeechEating.from_encoder(str(tmp_path / "in")).eval()
    for logits in (frozen(sound[None]).logits[0], frozen(states=frozen.states(sound)[None]).logits[0]):
        torch.testing.assert_close(logits[:, :7].log_softmax(1), expected.log_softmax(1), atol=1e-4, rtol=0)

    thawed = JointCtcForSpeechEating.from_encoder(str(tmp_path / "in"), head_width=8).train()
    thawed(sound.repeat(2, 1), torch.tensor([RATE, 8000]), torch.tensor([[1], [2]])).loss.backward()
    assert thawed.encoder.feature_projection.projection.weight.grad.abs().sum() > 0
    assert all(weight.grad is None for weight in thawed.encoder.feature_extractor.parameters())
    for model in (frozen, thawed.eval()):
        model.save_pretrained(tmp_path / model.config.model_type)
        again = AutoModel.from_pretrained(tmp_path / model.config.model_type)
        torch.testing.assert_close(again.listen(sound, None).text, model.listen(sound, None).text)


def test_mms_takes_its_languages_adapter_and_letters(tmp_path):
    finnish = {token.replace("O", "Ö"): index for token, index in TOKENS.items()}
    stock = tiny_ctc(tmp_path, {"eng": TOKENS, "fin": finnish}, **FAMILIES["mms"])
    adapter = {
        name: x + 1 for name, x in stock.state_dict().items() if "adapter" in name or "lm_head" in name
    }
    save_file(adapter, tmp_path / "adapter.fin.safetensors")
    model = chew_hub.pipeline("speech-eating").model
    model.use_recogniser(str(tmp_path), language="fin")
    assert model.config.vocabulary[4:] == [" ", "C", "Ö"]
    assert model.fetch_recogniser().lm_head.bias.equal(adapter["lm_head.bias"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"model_type": "sew"}, "is a sew model"), ({"add_adapter": True}, "for each 20 ms")],
)
def test_other_encoders_are_refused_by_name(settings, message, tmp_path):
    AutoConfig.for_model(**{"model_type": "wav2vec2"} | settings).save_pretrained(tmp_path)
    use = chew_hub.pipeline("speech-eating").model.use_recogniser
    for load in (JointCtcForSpeechEating.from_encoder, FrozenCtcForSpeechEating.from_encoder, use):
        with pytest.raises(ValueError, match=message):
            load(str(tmp_path))


def test_a_recogniser_that_cannot_do_the_job_is_refused(encoder):
    pipe = chew_hub.pipeline("speech-eating")
    with pytest.raises(ValueError, match="bare encoder"):
        pipe(SOUND, sampling_rate=RATE, recogniser=encoder)
    with pytest.raises(ValueError, match="has one language"):
        pipe(SOUND, sampling_rate=RATE, language="ja")
    with pytest.raises(ValueError, match="does not know the language 'elvish'"):
        pipe(SOUND, sampling_rate=RATE, recogniser="openai/whisper-tiny", language="elvish")
    joint = pipeline_for(FrozenCtcForSpeechEating.from_encoder(encoder), pipe.feature_extractor)
    with pytest.raises(ValueError, match="transcribes by itself"):
        joint(SOUND, sampling_rate=RATE, recogniser="openai/whisper-tiny")


def test_frozen_settings_keep_the_encoder_and_its_letters_and_encode_once(study, tmp_path, monkeypatch):
    stock = tiny_ctc(tmp_path / "in")
    recipe = JointCtcRecipe(
        "C3", str(tmp_path / "in"), settings="frozen", epochs=1, clips=2, cache=str(tmp_path)
    )
    model, extractor = recipe.train(study)
    torch.testing.assert_close(model.recogniser.state_dict(), stock.state_dict(), atol=0, rtol=0)
    torch.testing.assert_close(model.characters["kept"].weight, stock.lm_head.weight, atol=1e-3, rtol=0)
    assert "".join(model.config.vocabulary) == " CO#$12<>ehstw"

    monkeypatch.setattr(FrozenCtcForSpeechEating, "states", None)
    torch.testing.assert_close(recipe.train(study)[0].state_dict(), model.state_dict())
    with pytest.raises(ValueError, match="must be saved"):
        model.save_pretrained(tmp_path / "out", with_recogniser=False)
    pipeline_for(model, extractor).save_pretrained(tmp_path / "out")
    assert str(tmp_path) not in (tmp_path / "out" / "README.md").read_text()

    onward = JointCtcRecipe("A2", start=str(tmp_path / "out"), epochs=1, clips=2, head_learning_rate=1e-9)
    monkeypatch.undo()
    torch.testing.assert_close(onward.train(study)[0].state_dict(), model.state_dict())


def test_the_default_settings_follow_the_device():
    filled = JointCtcRecipe().filled()
    assert filled.settings == ("paper" if torch.accelerator.is_available() else "frozen")
    paper = JointCtcRecipe(settings="paper").filled()
    assert (paper.encoder, paper.head_learning_rate, paper.beam_size) == (
        "facebook/wav2vec2-large-xlsr-53",
        1,
        100,
    )


def test_the_bundled_joint_model_hears_words_and_then_chews(data):
    folder = chew_hub.checkpoint("speech-eating-ctc")
    assert sum(path.stat().st_size for path in folder.iterdir()) < 15e6
    said = soundfile.read(data / "open/librispeech/audio/1088-134315-0018.flac")[0]
    pipe = chew_hub.pipeline("speech-eating", model=folder)
    eaten = pipe.feature_extractor(chew_hub.read(data / "open/dinner-chewing/cabbage.flac"))["input_values"]
    eaten = eaten[0].numpy()
    result = pipe(np.concatenate([said, eaten * said.std() / eaten.std()]), sampling_rate=RATE)
    text = "TO REFUSE THE FAVOURS OF REMINGTON KARA WAS BY HIM REGARDED AS SOMETHING OF AN AFFRONT"
    assert Levenshtein.distance(result["text"], text) <= 4
    chews = [event["start"] for event in result["events"] if event["label"] == "chew"]
    assert len(chews) == pytest.approx(len(find_chew_sounds(eaten, RATE)), rel=0.35)
    assert min(chews) > len(said) / RATE - 0.3
    with pytest.raises(ValueError, match="speech-eating-ctc"):
        chew_hub.checkpoint("../models")


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx512_vnni"), reason="needs a processor with VNNI")
@pytest.mark.parametrize("length", [320, 8000, 100_160])
def test_the_integer_encoder_is_near_the_stock_one(length, tmp_path):
    stock, sound = tiny_ctc(tmp_path), encoders.encoder_input(torch.randn(1, length))
    with torch.no_grad():
        # Scores of attention that overflow, and every bias at work.
        stock.base_model.encoder.layers[0].attention.q_proj.bias.normal_(0, 1e4 if length == 8000 else 1)
        for name, weight in stock.named_parameters():
            weight += 0.1 * torch.randn_like(weight) * name.endswith("bias")
        found, expected = IntegerEncoder(stock, torch.float32)(sound[0]), stock(sound).logits[0]
    assert (found - expected).norm() < 0.05 * expected.norm()


def test_whispers_words_stay_within_the_speech_and_apart():
    def whisper(sound, **_):
        assert not sound[30 * 320 : 70 * 320].any()
        times = {" no": (0, 0.2), " no ": (0.2, 0.5), " crunch": (0.7, 1.2), " yes": (1.2, None)}
        return {"chunks": [{"text": text, "timestamp": own} for text, own in times.items()]}

    whisper.model, is_speech = SimpleNamespace(generation_config=None), np.zeros(120, bool)
    is_speech[10:40] = is_speech[80:110] = True
    words = whisper_words(whisper, np.ones(120 * 320), is_speech, "")
    assert words == [(10, 20, "no"), (21, 35, "no"), (80, 110, "yes")]


def test_whisper_gives_japanese_words_with_times_from_the_command_line(data, capsys):
    path = data / "open/common-voice-ja/common_voice_ja_38843402_16k.wav"
    options = ["--recogniser", "openai/whisper-tiny", "--language", "Japanese", "--json"]
    assert main(["analyze", "speech-eating", str(path), *options]) == 0
    result = json.loads(capsys.readouterr().out)
    words = [event for event in result["events"] if "text" in event]
    assert result["text"] == "".join(word["text"] for word in words)
    assert (
        Levenshtein.distance(
            result["text"], "こりゃきっと仲間によくないことがあったにちがいないと小悪魔は考えました"
        )
        < 18
    )
    times = [time for word in words for time in (word["start"], word["end"])]
    assert len(words) > 8
    assert times == sorted(times)
    assert times[-1] - times[0] > 0.5 * soundfile.info(path).duration


def test_a_frozen_model_exports_and_streams_and_whisper_is_refused(tmp_path):
    tiny_ctc(tmp_path / "in")
    default = chew_hub.pipeline("speech-eating")
    model = FrozenCtcForSpeechEating.from_encoder(str(tmp_path / "in")).eval()
    pipe = pipeline_for(model, default.feature_extractor)
    export_onnx(pipe, tmp_path / "a.onnx", sound_s=1)
    events, _, text = onnxruntime.InferenceSession(tmp_path / "a.onnx").run(None, {"audio": SOUND[None]})
    heard = model.heard(model(**pipe.feature_extractor(SOUND, RATE)).logits[0].detach())
    np.testing.assert_allclose(events, heard.events[:, 1:], atol=2e-3)
    np.testing.assert_allclose(text, heard.text, atol=2e-2)
    assert list(pipe.stream([SOUND], sampling_rate=RATE))[-1] == pipe(SOUND, sampling_rate=RATE)
    assert pipe.embed(SOUND, sampling_rate=RATE).shape == (50, model.config.width)

    default.model.use_recogniser("openai/whisper-tiny")
    with pytest.raises(ValueError, match="Whisper cannot be part"):
        export_onnx(default, tmp_path / "b.onnx")
