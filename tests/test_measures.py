"""How measures pool and reach the tables, on written-out values."""

import csv

import pytest

from chew_hub.report.clock import Clock
from chew_hub.task import TASKS
from chew_hub.writing import write_csv


def pooled(task, **columns):
    return TASKS[task].pooled(
        [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    )


def test_ratios_are_those_of_the_totals_and_withheld_sides_count_for_nothing():
    person = pooled(
        "chewing-side",
        chewing_s=(100, 300, 100),
        chew_count=(100, 600, 50),
        chewing_rate_hz=(1, 2, 0.5),
        left_s=(90, 60, None),
        right_s=(10, 240, None),
        left_share=(0.9, 0.2, None),
        preference=("left", "right", None),
    )
    assert (person["chewing_rate_hz"], person["left_s"], person["left_share"]) == (1.5, 150, 0.375)
    assert [person[f"recordings_preferring_{side}"] for side in ("left", "right", "none")] == [1, 1, 0]


def test_a_rate_from_sound_leaves_out_lone_chews_and_an_unknown_ratio_stays_unknown():
    person = pooled(
        "speech-eating",
        chewing_s=(10, 30, 0),
        chew_count=(15, 60, 2),
        chewing_rate_hz=(1, 2, None),
        swallow_count=(1, 2, 0),
        chews_per_swallow=(None, None, None),
    )
    assert (person["chewing_rate_hz"], person["chews_per_swallow"]) == (1.75, None)


def test_a_day_with_a_clock_change_has_its_true_length():
    clock = Clock.of("2026-03-28T22:00:00+00:00", "Europe/Berlin")
    assert clock.show(3 * 3600) == "03:00:00"
    assert [end - start for _, start, end in clock.days(25 * 3600)] == [3600, 23 * 3600, 3600]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1"])
def test_no_text_is_written_as_a_formula(text, tmp_path):
    write_csv(tmp_path / "a.csv", [{text: text, "number": -1}])
    with (tmp_path / "a.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [[f"'{text}", "number"], [f"'{text}", "-1"]]
