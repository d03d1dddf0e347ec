import os
from pathlib import Path

import datasets
import numpy as np
import pytest
from hypothesis import settings

import chew_hub
from tests.plain_wearer import RATE, plain_chewing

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
