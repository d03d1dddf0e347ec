import json
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.signal import butter, sosfiltfilt
from transformers import AutoConfig, AutoFeatureExtractor, AutoModel

import chew_hub
from chew_hub.models import MODELS, ChompConfig, ChompFeatureExtractor, ChompForChewingSide
from chew_hub.simulation import (
    Wearer,
    script_take,
    simulate_earbuds,
    simulate_ocosense,
    simulate_table,
    simulate_watch_and_glasses,
)
from chew_hub.simulation.clips import Clip
from chew_hub.training.speech.examples import collate, example_of
from tests.conftest import TINY_ENCODER

SENSORS = ["mic", "bone", "imu", "pressure", "ppg"]


@pytest.fixture(scope="module")
def earbuds():
    rng = np.random.default_rng(0)
    return simulate_earbuds(rng, Wearer(0), script_take(rng, Wearer(0), "left", "apple", 8), sensors=SENSORS)


def replica_of(module):
    """As DataParallel makes one for each GPU: its weights are plain attributes, so it has no parameters."""
    replica = module._replicate_for_data_parallel()
    for name, child in module._modules.items():
        replica._modules[name] = child if child is None else replica_of(child)
    for name, weight in module._parameters.items():
        if weight is None:
            replica._parameters[name] = None
        else:
            setattr(replica, name, weight.clone())
    return replica


def test_every_model_folder_is_registered():
    folders = {path.parent.name for path in Path(chew_hub.models.__file__).parent.glob("*/modeling_*.py")}
    assert folders == {config.model_type for config, _, _ in MODELS}


@pytest.mark.parametrize(("config_class", "model_class", "extractor_class"), MODELS)
def test_the_contract(config_class, model_class, extractor_class, earbuds, tmp_path):
    rng = np.random.default_rng(0)
    recording = {
        "mic": earbuds,
        "audio": simulate_table(rng, 4),
        "oco": simulate_ocosense(rng, Wearer(0), script_take(rng, Wearer(0), "left", "apple", 12)),
        "watch": simulate_watch_and_glasses(rng, Wearer(0), [("Soup", 28)]),
    }[next(iter(extractor_class.layout))]
    tiny = {"joint_ctc": {}, "frozen_ctc": {"state_width": 32, "event_layers": [0]}}.get(
        config_class.model_type
    )
    config = (
        config_class() if tiny is None else config_class(encoder=TINY_ENCODER | {"vocab_size": 4}, **tiny)
    )
    model, extractor = model_class(config), extractor_class()
    batch = extractor(recording)
    if "audio" in extractor.layout:
        clip = Clip(batch["input_values"][0].numpy(), recording.intervals, ("<chew>", "<chew>"))
        taught = collate([example_of(clip, config)])
    else:
        taught = {**batch, "labels": torch.arange(len(batch["usable"])) % (config.num_labels + 1) - 1}
    replica = replica_of(model)
    assert not list(replica.parameters())
    replica(**taught).loss.backward()
    learning = [weight for weight in model.parameters() if weight.requires_grad]
    assert all(weight.grad is not None and weight.grad.isfinite().all() for weight in learning)

    model.eval().save_pretrained(tmp_path)
    extractor.save_pretrained(tmp_path)
    logits = AutoModel.from_pretrained(tmp_path)(
        **AutoFeatureExtractor.from_pretrained(tmp_path)(recording)
    ).logits
    assert torch.equal(logits, model(**batch).logits)
    probabilities = (logits[..., :-1] if config.model_type == "event_head" else logits).exp().sum(-1)
    torch.testing.assert_close(probabilities, torch.ones_like(probabilities))

    config = json.loads((tmp_path / "config.json").read_text())
    assert config["format_version"] == 1
    (tmp_path / "config.json").write_text(json.dumps(config | {"format_version": 2}))
    with pytest.raises(ValueError, match="upgrade chew_hub"):
        AutoConfig.from_pretrained(tmp_path)


def test_scalograms_have_table_2s_shapes_and_are_standardised(earbuds):
    batch = ChompFeatureExtractor(SENSORS)(earbuds)
    shapes = [(4, 64, 125), (6, 64, 100), (12, 64, 50), (2, 64, 50), (6, 64, 50)]
    for name, shape in zip(SENSORS, shapes, strict=True):
        assert batch[name].shape == (7, *shape)
        np.testing.assert_allclose(batch[name].mean((0, 2, 3)), 0, atol=1e-3)
        np.testing.assert_allclose(batch[name].std((0, 2, 3)), 1, atol=1e-3)


def test_motion_is_band_passed_before_its_scalogram():
    x = np.random.default_rng(0).normal(9.8 / np.sqrt(3), 0.5, (12, 20_000))
    unscaled = ChompFeatureExtractor(["imu"], wearer_statistics={"imu": [[0] * 12, [1] * 12]})
    found = unscaled({"imu": x}, sampling_rate=100)["imu"][100].numpy()
    filtered = sosfiltfilt(butter(4, (0.1, 6), "bandpass", fs=100, output="sos"), x)
    expected = chew_hub.scalogram(filtered[:, 10_000:10_200], sampling_rate=100, hop_length=4)
    assert np.abs(found - expected)[expected > expected.max() - 30].max() < 0.1


@pytest.mark.parametrize(("sensors", "megabytes"), [(["mic"], 2.06), (["mic", "bone", "imu"], 8.00)])
def test_chomp_has_the_papers_size(sensors, megabytes, tmp_path):
    ChompForChewingSide(ChompConfig(sensors=sensors)).save_pretrained(tmp_path)
    assert (tmp_path / "model.safetensors").stat().st_size / 2**20 == pytest.approx(megabytes, rel=0.01)


def test_frozen_backbones_do_not_move_in_training(earbuds):
    model = ChompForChewingSide(ChompConfig())
    model.freeze_backbones(True)
    before = {name: value.clone() for name, value in model.state_dict().items()}
    model.train()(**ChompFeatureExtractor()(earbuds), labels=torch.zeros(7, dtype=torch.long)).loss.backward()
    torch.optim.Adam(model.parameters()).step()
    moved = {
        name.split(".")[0] for name, value in model.state_dict().items() if not value.equal(before[name])
    }
    assert moved == {"head"}
