"""No split tests on what it trains on, and those that keep the people the same train on them all."""

import json

import datasets
import numpy as np
import pytest

import chew_hub
from chew_hub import Interval, Recording, Stream
from chew_hub.cli import main
from chew_hub.datasets.base import ROW_FEATURES
from chew_hub.models import SpeechEatingFeatureExtractor
from chew_hub.sensors.rows import from_row, to_row
from chew_hub.tasks.chewing_side.paper_recipe import ChompRecipe
from chew_hub.tasks.speech_eating.paper_recipe import JointCtcRecipe
from chew_hub.training.folds import cross_validate
from chew_hub.training.speech.corpus import Corpus
from chew_hub.training.splits import within_person
from tests.cases import CASES
from tests.test_training import write_study


def ramps(stream, rate, marks, **columns):
    """Three people's two recordings of 18 s, in which no two samples are the same."""
    values = np.arange(6 * 18 * rate, dtype=np.float32).reshape(6, 1, -1)
    recordings = (Recording({stream: Stream(x, rate)}, marks) for x in values)
    rows = [
        to_row(own, id=str(n), subject=f"P{n // 2}", source="real", **columns)
        for n, own in enumerate(recordings)
    ]
    return datasets.Dataset.from_list(rows, features=ROW_FEATURES)


@pytest.mark.parametrize(
    ("stream", "rate", "event", "text"),
    [("audio", 8000, "chew", None), ("audio", 8000, None, "hello"), ("watch", 20, "bite", None)],
)
def test_within_a_person_each_sample_and_event_is_on_one_side_only(stream, rate, event, text):
    study = ramps(stream, rate, tuple(Interval(t, t + 0.3, event) for t in range(18) if event), text=text)
    sides = [[from_row(row) for row in part.with_format("numpy")] for part in within_person(study)[1:]]
    values = [np.concatenate([own.streams[stream].data[0] for own in side]) for side in sides]
    train, test = (own[np.isfinite(own)] for own in values)
    assert np.array_equal(np.sort(np.r_[train, test]), np.arange(6 * 18 * rate))
    assert len(test) == (3 * 18 if text else 6 * 2) * rate
    events = [
        [
            own.streams[stream].data[0, round(mark.start * rate)] / rate
            for own in side
            for mark in own.intervals
            if mark.label == event
        ]
        for side in sides
    ]
    assert sorted(events[0] + events[1]) == list(range(6 * 18) if event else [])
    assert len(events[1]) == 12 * bool(event)


@pytest.mark.parametrize(("by", "people"), [("subject", 1), ("food", 3), ("within-person", 3)])
def test_validation_takes_people_out_of_training_only_where_the_test_does(tmp_path, monkeypatch, by, people):
    study = chew_hub.load_dataset("earbuds", data_dir=write_study(tmp_path, seconds=30))["train"]
    study = study.remove_columns("food").add_column("food", ["apple", "gum"] * 4 + ["apple"])

    def fit(model, train, validation, **settings):
        assert len({*train["subject"]}) == people
        apart = (train["row"][:][:, None] - validation["row"][:]).abs().numpy()
        is_same_take = np.equal.outer(*(np.array(own["id"][:], object) for own in (train, validation)))
        assert (apart[is_same_take] >= 2).all()  # Neighbouring windows overlap.
        raise InterruptedError

    monkeypatch.setattr("chew_hub.tasks.chewing_side.paper_recipe.fit", fit)
    with pytest.raises(InterruptedError):
        cross_validate(study, ChompRecipe(("mic",)), by)


def test_the_joint_model_can_validate_within_people():
    corpus = Corpus.of(ramps("audio", 8000, (Interval(1, 2, "chew"),)), SpeechEatingFeatureExtractor())
    train, validation = JointCtcRecipe(validation="within-person", validation_share=0.9).split(corpus)
    assert {corpus.subjects[corpus.clips.index(clip)] for clip, _ in train.starts} == {"P0", "P1", "P2"}
    assert len(train.starts) == len(validation.starts) == 3


def test_the_speech_papers_test_people_are_chosen_by_name(tmp_path, capsys):
    for person in ("MAN01", "MHF01", "FAB01"):
        CASES["speech-eating"]().write(tmp_path / person / "a").with_suffix(".txt").write_text(
            "1\t1.2\tchew\n"
        )
    quick = ["--set", "epochs=1", "--set", "clips=8", "--set", "recogniser=", "--jobs", "1", "--json"]
    assert main(["evaluate", "speech-eating", str(tmp_path), "--test-people", "paper", *quick]) == 0
    printed = capsys.readouterr()
    assert list(json.loads(printed.out)["head"]["folds"]) == ["MAN01+MHF01"] and "has only" in printed.err


def test_fixed_test_people_make_one_fold():
    def method(train, test):
        return test["subject"][:], train["subject"][:] * 2

    scores = cross_validate(ramps("watch", 20, ()), method, test_people=["p0", "P2"])
    assert list(scores["folds"]) == ["P0+P2"]
    assert {name: own["P1"] for name, own in scores["pooled"]["confusion"].items()} == {"P0": 2, "P2": 2}
