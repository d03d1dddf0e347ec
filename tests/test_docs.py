"""Every code block of the manual runs, in a folder that holds the files it names."""

import re
import shlex
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pandas as pd
import pytest
import soundfile

from chew_hub import hub
from chew_hub.cli import main
from chew_hub.datasets import BUILDERS
from chew_hub.readers.studies.metadata import read_cohort
from chew_hub.report.glossary import glossary
from chew_hub.simulation import Wearer, simulate_watch_and_glasses
from chew_hub.simulation.cuisine_study import write_cuisine_study
from chew_hub.task import TASKS
from tests.cases import CASES
from tests.conftest import side_takes
from tests.plain_wearer import RATE
from tests.test_corrections import edit
from tests.test_oe import write_pair
from tests.test_training import write_study

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCKS = [
    pytest.param(language, code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, (language, code) in enumerate(
        re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)
    )
]
QUICK = {
    "chewing-side": ["--set", "single_epochs=1"],
    "oco-chewing": ["--set", "epochs=1", "--vary", "network=cnn1d"],
    "chinese-cuisine": ["--set", "epochs=1", "--set", "members=1", "--no-scores"],
}
# .ci/run is what runs these.
INSTALLING = ("make test", "pip install")


@pytest.fixture(scope="module")
def files(tmp_path_factory, meal):
    folder = tmp_path_factory.mktemp("manual")
    (folder / "study").mkdir()
    write_study(folder / "study", seconds=4)
    soundfile.write(folder / "meal.wav", meal.T, RATE)
    write_pair(folder, meal, 2.0, name="meal")
    for side, takes in side_takes().items():
        for number, take in enumerate(takes, 1):
            soundfile.write(folder / f"{side[0]}{number}.wav", take.T, RATE)
    CASES["speech-eating"]().write(folder / "dinner")
    for stem in ("glasses", "cohort/P1/monday", "cohort/P2/monday"):
        CASES["oco-chewing"]().write(folder / stem)
    (folder / "cohort" / "metadata.csv").write_text(
        "file,subject,arm\nP1/monday.csv,P1,a\nP2/monday.csv,P2,b\n"
    )
    (folder / "cohort" / "P1" / "monday.txt").write_text("0\t80\tchewing\n")
    assert main(["analyze", "oco-chewing", str(folder / "cohort"), "--out", str(folder / "checked")]) == 0
    edit(folder / "checked" / "P1_monday" / "labels.txt", add=[(60, 80, "other")])
    rng, watch = np.random.default_rng(0), CASES["chinese-cuisine"]().x
    exported = pd.DataFrame(
        (watch * np.repeat([1 / 9.81, 57.3], 3)[:, None]).T, columns=["B1", "B2", "B3", "D1", "D2", "D3"]
    )
    exported.assign(Zeit=exported.index / 50).to_csv(folder / "export.csv", index=False)
    for name, dish in (("a", "Congee"), ("b", "Dumplings")):
        take = simulate_watch_and_glasses(rng, Wearer(0), [(dish, 180)]).streams["watch"].data
        replace(CASES["chinese-cuisine"](), x=take).write(folder / name)
    (folder / "DOWNLOAD").mkdir()
    write_cuisine_study(folder / "DOWNLOAD", subjects=2, duration_s=40)
    return folder


def run_command(line):
    if line.startswith(INSTALLING):
        return
    # test_studies runs torchrun itself.
    words = shlex.split(re.sub(r"^(make|torchrun .* -m chew_hub|chew-hub) ", "", line), comments=True)
    if words[0] == "train" or (words[0] == "evaluate" and "--model" not in words):
        words += (["--set", "epochs=1"] if "--model" in words else QUICK[words[1]]) + ["--jobs", "1"] * (
            words[0] == "evaluate"
        )
    assert main(words) == 0, line


@pytest.mark.parametrize(("language", "code"), BLOCKS)
def test_a_code_block_runs(language, code, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "here"))
    monkeypatch.setattr(hub, "HfApi", MagicMock())  # test_sharing has the real client.
    monkeypatch.setitem(
        BUILDERS, "simulated-ocosense", partial(BUILDERS["simulated-ocosense"], subjects=4, days=0)
    )
    if language == "python":
        exec(code, {})
    elif language == "csv":
        Path("metadata.csv").write_text(code)
        assert len(read_cohort(Path("metadata.csv"))) == len(code.splitlines()) - 1
    else:
        assert language == "sh"
        for line in code.replace("\\\n", "").splitlines():
            run_command(line)


@pytest.mark.parametrize(
    "page", [*PAGES, *ROOT.glob("model_cards/*.md")], ids=lambda page: f"{page.parent.name}/{page.name}"
)
def test_links_lead_somewhere(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)([^)]*)\)", page.read_text())
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            assert anchor in [
                re.sub(r"\W+", "-", title.lower())
                for title in re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            ]


@pytest.mark.parametrize("task", TASKS)
def test_the_glossary_has_every_measure(pipes, task):
    case, page = CASES[task](), (ROOT / "docs" / "outputs.md").read_text()
    assert glossary() in page, "paste in what `python -m chew_hub.report.glossary` prints"
    summary = pipes[task](case.x, sampling_rate=case.rate, **case.options)["summary"]
    assert [name for name in summary if f"`{name}`" not in page] == []
