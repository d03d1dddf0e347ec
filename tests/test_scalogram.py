import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from chew_hub import scalogram


def direct_sum(x, rate, hop):
    """Equations 1 to 3, term by term, in double precision."""
    offsets = np.arange(len(x)) - np.arange(0, len(x), hop)[:, None]
    every_offset = np.arange(-len(x), len(x))
    rows = []
    for scale in rate * 6 / (2 * np.pi * np.geomspace(0.5, rate / 2, 64)):
        t = every_offset / scale
        wavelet = np.pi**-0.25 * np.exp(6j * t) * np.exp(-(t**2) / 2)
        rows.append(wavelet.conj()[offsets + len(x)] @ x.astype(float) / np.sqrt(scale))
    return 10 * np.log10(np.maximum(np.abs(rows) ** 2, 1e-12))


def assert_matches(x, rate, hop):
    expected, found = direct_sum(x, rate, hop), scalogram(x, sampling_rate=rate, hop_length=hop)
    assert found.shape == expected.shape
    assert np.abs(found - expected)[expected > expected.max() - 60].max() < 0.01


@pytest.mark.parametrize(("rate", "hop"), [(8000, 128), (1600, 32), (100, 4), (50, 2)])
@pytest.mark.parametrize("kind", ["noise", "tone", "click on an offset"])
def test_the_papers_windows_match_the_direct_sum(rate, hop, kind):
    index = np.arange(2 * rate)
    signals = {
        "noise": np.random.default_rng(0).normal(size=len(index)),
        "tone": np.sin(0.31 * index),
        "click on an offset": (index == rate // 3) + 0.01,
    }
    assert_matches(signals[kind].astype(np.float32), rate, hop)


@given(st.integers(1, 1500), st.sampled_from([20, 128, 1600, 48_000]), st.integers(3, 300))
def test_any_length_rate_and_hop_match_the_direct_sum(length, rate, hop):
    assert_matches(np.random.default_rng(length).normal(size=length).astype(np.float32), rate, hop)


def test_leading_axes_are_kept_and_independent():
    x = torch.randn(40, 2, 16_000, generator=torch.Generator().manual_seed(0))
    batch = scalogram(x, sampling_rate=8000, hop_length=128)
    assert batch.shape == (40, 2, 64, 125)
    alone = scalogram(x[37, 1].numpy(), sampling_rate=8000, hop_length=128)
    np.testing.assert_allclose(batch[37, 1].numpy(), alone, atol=0.01)


def test_silence_sits_on_the_floor():
    np.testing.assert_allclose(scalogram(np.zeros(200), sampling_rate=100, hop_length=4), -120, atol=1e-4)


@pytest.mark.parametrize("device", ["meta", "cuda"])
def test_a_tensor_stays_on_its_device(device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    x = torch.randn(4, 16_000)
    found = scalogram(x.to(device), sampling_rate=8000)
    assert (found.device.type, found.shape) == (device, (4, 64, 125))
    if device == "cuda":
        torch.testing.assert_close(found.cpu(), scalogram(x, sampling_rate=8000), atol=0.05, rtol=0)


@pytest.mark.parametrize(("x", "rate", "hop"), [([], 100, 4), ([1.0], 100, 0), ([1.0], 0, 4)])
def test_bad_arguments_are_refused(x, rate, hop):
    with pytest.raises(ValueError, match=r"sample|sampling_rate"):
        scalogram(x, sampling_rate=rate, hop_length=hop)
