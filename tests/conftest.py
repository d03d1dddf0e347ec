import os
import shutil
from pathlib import Path

import datasets
import numpy as np
import pytest
import soundfile
from hypothesis import settings
from playwright.sync_api import sync_playwright
from transformers import AutoConfig, AutoModel, set_seed

import chew_hub
from chew_hub.task import TASKS
from tests.plain_wearer import RATE, plain_chewing

TINY_ENCODER = {
    "model_type": "wav2vec2",
    "hidden_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "conv_dim": [16] * 7,
    "num_conv_pos_embeddings": 8,
    "num_conv_pos_embedding_groups": 2,
    "mask_time_prob": 0.0,
    "layerdrop": 0.0,
}

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("CHEW_HUB_DATA"):
        pytest.skip("set CHEW_HUB_DATA to the folder of real recordings")
    return Path(os.environ["CHEW_HUB_DATA"])


@pytest.fixture(scope="session", autouse=True)
def cache_dir(tmp_path_factory):
    datasets.config.HF_DATASETS_CACHE = tmp_path_factory.mktemp("datasets")
    return datasets.config.HF_DATASETS_CACHE


@pytest.fixture(scope="session")
def pipe():
    return chew_hub.pipeline("chewing-side")


@pytest.fixture(scope="session")
def pipes():
    return {task: chew_hub.pipeline(task) for task in TASKS}


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    set_seed(0)
    AutoModel.from_config(
        AutoConfig.for_model(**TINY_ENCODER | {"feat_extract_norm": "layer"})
    ).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def audio_study(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("study"), ["file,subject,text"]
    for person in range(3):
        noise = np.random.default_rng(person).normal(0, 0.1, 64_000)
        soundfile.write(folder / f"said{person}.wav", noise[:24_000], 16_000)
        soundfile.write(folder / f"ate{person}.wav", noise, 16_000)
        (folder / f"ate{person}.txt").write_text(
            "0.5\t0.9\tleft\n1.2\t1.6\tchew\n1.9\t2.3\tchew\n2.6\t3\tswallow\n"
        )
        rows += [f"said{person}.wav,P{person},#1 costs $2 <chew>", f"ate{person}.wav,P{person},"]
    (folder / "metadata.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("put chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking", "--disable-component-update"]
        )


def side_takes(**wearer):
    return {
        side: [plain_chewing(seed, [(side, 21)], **wearer)[0] for seed in seeds]
        for side, seeds in (("left", (1, 2)), ("right", (3, 4)))
    }


@pytest.fixture(scope="session")
def calibrated(pipe):
    return pipe.calibrate(side_takes(), sampling_rate=RATE)


@pytest.fixture(scope="session")
def meal():
    """30 s left, 10 s of rest, 20 s right."""
    samples = plain_chewing(9, [("left", 30), (None, 10), ("right", 20)])[0]
    samples.setflags(write=False)
    return samples


def labels(result):
    return np.array([window["label"] for window in result["windows"]])


def chewing_share(result):
    return np.isin(labels(result), ["left", "right", "chewing"]).mean()
