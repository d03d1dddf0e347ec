"""A reader for a new kind of file, defined in this one file, works everywhere."""

import json

import pandas as pd
import pytest

import chew_hub
from chew_hub.cli import main
from chew_hub.readers import Reader, register_reader, registry
from chew_hub.recording import Recording, Stream
from chew_hub.sensors.arrays import as_samples
from tests.cases import CASES


class ToyReader(Reader):
    """JSON with a rate, a Unix time and a jaw sensor's channels."""

    suffixes = (".toy",)

    def read(self, path, options):
        saved = json.loads(path.read_text())
        return Recording({"oco": Stream(as_samples(saved["x"]), saved["hz"], start_s=saved["start"])})


def test_a_toy_reader_serves_the_pipeline_the_command_and_the_report(tmp_path, monkeypatch, pipes):
    monkeypatch.setattr(registry, "READERS", list(registry.READERS))
    case, path, out = CASES["oco-chewing"](), tmp_path / "study" / "P1" / "lunch.toy", tmp_path / "out"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps({"hz": case.rate, "start": 1_780_000_000, "x": case.x.tolist()}))
    with pytest.raises(ValueError, match="no known type"):
        chew_hub.read(path)

    register_reader(ToyReader())
    expected = pipes["oco-chewing"](case.x, sampling_rate=case.rate)
    chews = expected["summary"]["chew_count"]
    assert chews > 20 and pipes["oco-chewing"](path) == expected

    assert main(["analyze", "oco-chewing", str(tmp_path / "study"), "--out", str(out)]) == 0
    row = pd.read_csv(out / "recordings.csv").iloc[0]
    assert (row["subject"], row["chew_count"]) == ("P1", chews)
    assert row["start_time"].startswith("2026-05-28T20:26:40")
    assert f"{chews} chews" in (out / row["folder"] / "report.html").read_text()
