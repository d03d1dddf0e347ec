import json
import runpy
import sys
from pathlib import Path

import datasets
import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    "path",
    sorted({*ROOT.glob("examples/*.py")} - {ROOT / "examples" / "run_onnx.py"}),
    ids=lambda path: path.stem,
)
def test_an_example_runs_and_prints_its_result(path, capsys, monkeypatch, tmp_path):
    """The ONNX example runs in test_export."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(path)])
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out.strip()


def test_a_data_set_script_writes_what_plain_datasets_opens(pipe, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["script", "--subjects", "1", str(tmp_path / "out")])
    runpy.run_path(str(ROOT / "dataset_scripts" / "simulated_earbuds.py"))
    first = next(iter(datasets.load_dataset(str(tmp_path / "out"), split="train", streaming=True)))
    assert (first["format_version"], first["source"], first["label"]) == (1, "simulated", "left")
    assert pipe(first)["summary"]["chewing_s"] > 10


def test_the_notebook_runs_and_saves_a_model(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    cells, names = json.loads((ROOT / "examples" / "getting_started.ipynb").read_text())["cells"], {}
    for code in ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"):
        if not code.startswith("%pip"):  # .ci/run is what installs.
            exec(code, names)
    assert "fine-tuned" in json.loads(Path("my-glasses", "config.json").read_text())["trained_on"]
