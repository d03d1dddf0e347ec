"""What a user does with the Hub. It runs in its own process, as the client reads its address on import."""

import datasets
import numpy as np
import pytest
from transformers import AutoFeatureExtractor, AutoModel

import chew_hub
from chew_hub.cli import main
from tests.conftest import side_takes
from tests.plain_wearer import RATE, plain_chewing

meal = plain_chewing(9, [("left", 10)])[0]
mine = chew_hub.pipeline("chewing-side").calibrate(side_takes(), sampling_rate=RATE)
mine.push_to_hub("ana/mine")
assert chew_hub.pipeline("chewing-side", model="ana/mine")(meal, sampling_rate=RATE) == mine(
    meal, sampling_rate=RATE
)

mine.model.push_to_hub("ana/parts")
mine.feature_extractor.push_to_hub("ana/parts")
batch = AutoFeatureExtractor.from_pretrained("ana/parts")(meal, sampling_rate=RATE)
assert AutoModel.from_pretrained("ana/parts")(**batch).logits.equal(mine.model(**batch).logits)

study = chew_hub.load_dataset("simulated-audio", subjects=2, recordings=1, duration_s=3)
study.push_to_hub("ana/study")
study["train"].filter(lambda row: row["subject"] == "wearer-0").push_to_hub("ana/filtered")
study.push_to_hub("ana/open", private=False)
with pytest.raises(ValueError, match="is public"):
    study.push_to_hub("ana/open")
assert datasets.load_dataset("ana/study")["train"][:] == study["train"][:]
chew_hub.load_dataset("ana/filtered")["train"].push_to_hub("ana/again")

assert main(["publish", "lab"]) == 0
noise = np.random.default_rng(0).normal(size=32_000)
for task, rate in {"chewing-side": 8000, "oco-chewing": 50, "speech-eating": 8000}.items():
    published, bundled = (chew_hub.pipeline(task, model=model) for model in (f"lab/{task}", None))
    assert published(noise, sampling_rate=rate) == bundled(noise, sampling_rate=rate)
