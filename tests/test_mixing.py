import numpy as np
import pytest

from chew_hub.signal.mixing import summed

RNG = np.random.default_rng(0)
CLICKS = RNG.normal(size=16_000) * (np.arange(16_000) % 4000 < 300)
HISS = RNG.normal(0, 0.01, (4, 16_000))


@pytest.mark.parametrize("gains", [(1, 1), (1, -1), (1, -0.4), (1, -1, -1, 1), (0, 1, -1)])
@pytest.mark.parametrize("hum", [0, 0.5])
def test_no_channel_cancels_another(gains, hum):
    block = np.outer(gains, CLICKS) + HISS[: len(gains)] + hum * np.sin(np.arange(16_000) / 50)
    gain = summed(block)[0] @ CLICKS / (CLICKS @ CLICKS)
    assert abs(gain) == pytest.approx(np.abs(gains).sum(), rel=0.1)


def test_unrelated_channels_are_added_and_a_gap_needs_them_all():
    block = HISS[:2].copy()
    block[0, :100] = block[1, 50:200] = np.nan
    expected = np.nansum(block, 0)
    expected[50:100] = np.nan
    np.testing.assert_array_equal(summed(block)[0], expected)
