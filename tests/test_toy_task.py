"""A new task, defined in this one file, works everywhere. docs/architecture.md walks through it."""

import numpy as np
import pandas as pd
import pytest
import torch
from transformers.pipelines import PIPELINE_REGISTRY

import chew_hub
from chew_hub.cli import main
from chew_hub.measures import SHARE, Measure, duration, ratio_of, time_under
from chew_hub.models import register_model
from chew_hub.models.configuration import WindowClassifierConfig
from chew_hub.models.feature_extraction import WindowFeatureExtractor
from chew_hub.models.modeling import WindowClassifier, WindowOutput
from chew_hub.pipelines.base import Option
from chew_hub.pipelines.window_analysis import WindowAnalysis
from chew_hub.pipelines.windows import WindowPipeline
from chew_hub.report import write_report
from chew_hub.report.glossary import glossary
from chew_hub.sensors.layout import Sensor
from chew_hub.task import TASKS, Task, register_task

RATE = 20


class SipConfig(WindowClassifierConfig):
    model_type = "toy_sip"
    default_labels = ("sipping", "other")


class SipExtractor(WindowFeatureExtractor):
    layout = {"cup": Sensor(("tilt",))}  # noqa: RUF012

    def __init__(self, **kwargs):
        super().__init__(**{"sampling_rates": {"cup": RATE}, "window_s": 1.0, "hop_s": 1.0} | kwargs)

    def extract(self, span, device):
        cup = span.excerpts["cup"]
        tilt = torch.as_tensor(cup.samples).view(-1, RATE).mean(1, keepdim=True)
        return {"tilt": tilt.to(device), "usable": torch.as_tensor(cup.present[:, 0])}


class SipModel(WindowClassifier):
    config_class = SipConfig

    def __init__(self, config):
        super().__init__(config)
        self.head = torch.nn.Linear(1, 2)
        self.post_init()

    def forward(self, tilt, usable=None):
        return WindowOutput(logits=self.head(tilt).log_softmax(1))


class SipAnalysis(WindowAnalysis):
    def __init__(self, *args, ml_per_s=10, **kwargs):
        super().__init__(*args, **kwargs)
        self.ml_per_s = ml_per_s

    def summary(self, recording, new):
        sipping_s = self.seconds("sipping")
        return {
            "sipping_s": sipping_s,
            "sipping_share": sipping_s / recording.duration_s,
            "volume_ml": self.ml_per_s * sipping_s,
        }


class SipPipeline(WindowPipeline):
    config_class, analysis_class = SipConfig, SipAnalysis
    own_options = (Option("ml_per_s", "--flow", "millilitres a second", float),)


class Sipping(Task):
    name, pipeline_class, checkpoint = "sipping", SipPipeline, None
    own_measures = (
        time_under("sipping", "Time with the cup tilted.", "Sipping", is_headline=True),
        Measure("sipping_share", SHARE, "Of the recording.", "Share", ratio_of("sipping_s", "duration_s")),
        Measure("volume_ml", "ml", "What was drunk.", "Volume"),
    )

    def answer(self, result):
        return f"{duration(result['summary']['sipping_s'])} of sipping"


@pytest.fixture(scope="module")
def sipping(tmp_path_factory):
    task, model = Sipping(), SipModel(SipConfig())
    task.checkpoint = tmp_path_factory.mktemp("sipping")
    model.head.load_state_dict({"weight": torch.tensor([[20.0], [0]]), "bias": torch.tensor([-10.0, 0])})
    model.save_pretrained(task.checkpoint)
    SipExtractor().save_pretrained(task.checkpoint)
    register_model(SipConfig, SipModel, SipExtractor)
    register_task(task)
    yield chew_hub.pipeline("sipping")
    del TASKS["sipping"], PIPELINE_REGISTRY.to_dict()["sipping"]


def tilt(sipping_s, duration_s):
    time = np.arange(duration_s * RATE) / RATE
    return ((time >= 10) & (time < 10 + sipping_s)) + np.random.default_rng(0).normal(0, 0.01, len(time))


def test_it_runs_offline_and_live_and_has_a_report(sipping, tmp_path):
    result = sipping(tilt(15, 60), sampling_rate=RATE)
    assert [(part["start"], part["end"], part["label"]) for part in result["segments"]] == [
        (10, 25, "sipping")
    ]
    *_, last = sipping.stream(np.split(tilt(15, 60), 12), sampling_rate=RATE)
    assert last["summary"] == result["summary"]
    write_report(result, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "15 s of sipping." in page and "<dt>Share</dt><dd>25%</dd>" in page
    assert "| `volume_ml` | ml | sipping | What was drunk. |" in glossary()
    with pytest.raises(ValueError, match="no calibration"):
        sipping.calibrate({"sipping": tilt(15, 60)}, sampling_rate=RATE)


def test_a_cohorts_tables_and_pages_follow_from_its_measures(sipping, tmp_path):
    (tmp_path / "P1").mkdir()
    for name, start, x in (
        ("a", "2026-05-04 23:59:45", tilt(15, 60)),
        ("b", "2026-05-05 12:00", tilt(5, 20)),
    ):
        times = pd.date_range(start, periods=len(x), freq="50ms", name="time")
        pd.DataFrame({"tilt": x}, times).to_csv(tmp_path / "P1" / f"{name}.csv")
    out = tmp_path / "out"
    assert main(["analyze", "sipping", str(tmp_path), "--out", str(out), "--flow", "2"]) == 0
    recordings, people, days = (pd.read_csv(out / f"{name}.csv") for name in ("recordings", "people", "days"))
    assert recordings["volume_ml"].tolist() == [30, 10] and "volume_ml" not in people
    assert people[["sipping_s", "sipping_share"]].values.tolist() == [[20, 0.25]]
    assert days[["date", "sipping_s"]].values.tolist() == [["2026-05-04", 5], ["2026-05-05", 15]]
    assert days["sipping_share"].tolist() == pytest.approx([5 / 15, 15 / 65], abs=1e-4)
    assert "Sipping (min)" in (out / "index.html").read_text()
    assert "15 s of sipping." in (out / recordings["folder"][0] / "report.html").read_text()
