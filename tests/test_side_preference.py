import numpy as np
import pytest

from chew_hub import simulate_observed_share
from chew_hub.metrics.side_preference import left_share_interval


@pytest.mark.parametrize("hold_s", [6, 12, 20])
@pytest.mark.parametrize("habit", [0.5, 0.75])
def test_the_interval_covers_the_habit_about_nine_times_in_ten(hold_s, habit):
    rng, covered = np.random.default_rng(0), []
    for _ in range(600):
        is_left = np.repeat(rng.random(200) < habit, rng.integers(hold_s // 2, hold_s * 3 // 2 + 1, 200))[
            :400
        ]
        low, high = left_share_interval(is_left)
        covered.append(low <= habit <= high)
    assert 0.85 <= np.mean(covered) <= 0.95


@pytest.mark.parametrize(("preference", "minutes_needed"), [(0.7, 1), (0.65, 5), (0.6, 15)])
def test_figure_14_gives_the_papers_minutes(preference, minutes_needed):
    enough = [
        minutes for minutes in (1, 5, 15) if simulate_observed_share(preference, minutes).shows_preference
    ]
    assert enough[0] == minutes_needed


def test_misread_windows_pull_the_share_towards_half_as_in_the_paper():
    assert 0.65 - simulate_observed_share(0.65, 15).mean == pytest.approx(0.014, abs=0.002)
