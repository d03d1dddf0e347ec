import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from chew_hub.metrics.cer import CharacterErrorRate
from chew_hub.metrics.event_f1 import EventF1


def events(label, *spans):
    return [{"start": start, "end": end, "label": label} for start, end in spans]


def score(predicted, labelled):
    return EventF1().compute(predictions=[predicted], references=[labelled])


@pytest.mark.parametrize(
    ("label", "late_s", "f1"),
    [("chew", 0.04, 1), ("chew", 0.06, 0), ("swallow", 0.005, 1), ("swallow", 0.02, 0)],
)
def test_the_papers_allowances(label, late_s, f1):
    assert score(events(label, (2 + late_s, 2.02 + late_s)), events(label, (1, 2)))["f1"] == {label: f1}


def test_one_label_takes_one_prediction_and_words_do_not_count():
    word = {"start": 5, "end": 6, "label": "word", "text": "#", "score": 1}
    found = score(
        [*events("chew", (1.1, 1.1), (1.5, 1.5), (3.5, 3.5)), word],
        events("chew", (1, 2)) + events("swallow", (3, 4)),
    )
    assert found["f1"] == {"chew": 0.5, "swallow": 0}
    assert found["any_label_f1"] == 0.8
    assert found["confusion"]["swallow"]["chew"] == found["confusion"]["none"]["chew"] == 1


@given(st.integers(0, 10_000))
def test_matching_finds_as_many_pairs_as_the_hungarian_method(seed):
    rng = np.random.default_rng(seed)
    predicted, labelled = (
        np.cumsum([rng.uniform(0, 8, n), rng.exponential(0.4, n)], 0).T for n in rng.integers(1, 20, 2)
    )
    overlap = (predicted[:, :1] <= labelled[:, 1] + 0.05) & (predicted[:, 1:] >= labelled[:, 0] - 0.05)
    pairs = overlap[linear_sum_assignment(overlap, maximize=True)].sum()
    assert score(events("chew", *predicted), events("chew", *labelled))["recall"]["chew"] == pairs / len(
        labelled
    )


def test_cer_counts_characters_over_all_texts():
    found = CharacterErrorRate().compute(
        predictions=["sitting", "こんにちわ "], references=["kitten", "こんにちは"]
    )
    assert found == {"cer": 4 / 11}
